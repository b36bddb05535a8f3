#include "panoloom/tiles/exact.h"

#include <cstring>
#include <map>
#include <string_view>
#include <unordered_map>

#include "panoloom/adjust/link_tree.h"
#include "panoloom/tiles/correlator.h"

namespace panoloom {
namespace {

// Ties of a whole shift miss it by less.
constexpr double kWholePx = 0.3;
// Links that are tried before the rest. If none of them is exact, the photos have noise.
constexpr size_t kFirstLinks = 3;
// Of the pixels that are probed, a screen has this share identical in place with the next one.
constexpr int kProbesASide = 48;
constexpr double kLeastIdentical = 0.15;
// A line may differ in this share of its pixels, for a scroll bar or a cursor.
constexpr double kMostDiffering = 0.03;
// Shares of white by which pixels may differ and be the same: at the end of a bar's shadow, or else
// in screenshots that were sent on as JPEG.
constexpr float kShadow = 2.5F / 255, kRinging = 40.0F / 255;
// A line shows the page if it has so many edges, and nearly all of them are in both.
constexpr int kFewestEdges = 4, kFewestLines = 6;
constexpr double kSharedEdges = 0.8;
// An edge must stand so far clear of the tolerance, or noise would pass for a page.
constexpr float kEdgeTolerances = 2;

// Shares of a screen: the most that a bar takes, how far its shadow and its plain part reach beyond
// its last letters, and what may change between two shots, such as a button or an advert.
constexpr double kLargestBar = 0.35, kBarMargin = 0.08, kMostUnexplained = 0.12;
// Shifts with the most identical rows, which are then compared.
constexpr size_t kMostScrolls = 4;

// Two photos that lie whole pixels apart. Positions count in the first.
class Pairing {
 public:
  Pairing(const Raster& a, const Raster& b, const Shift& shift)
      : a_(a), b_(b), shift_(shift), overlap_(OverlapAt(a.Bounds(), b.Bounds(), shift)) {}

  bool IsComparable() const { return !overlap_.Empty() && a_.format == b_.format; }

  double IdenticalShare() const {
    int identical = 0;
    for (int k = 0; k < Square(kProbesASide); ++k) {
      const Shift p(overlap_.x + k % kProbesASide * overlap_.width / kProbesASide,
                    overlap_.y + k / kProbesASide * overlap_.height / kProbesASide);
      identical += Same(a_, p, b_, p - shift_) ? 1 : 0;
    }
    return 1.0 * identical / Square(kProbesASide);
  }

  bool IsIdentical() const {
    for (int y = overlap_.y; y < overlap_.Bottom(); ++y) {
      const Shift p(overlap_.x, y);
      if (!Same(a_, p, b_, p - shift_, overlap_.width)) return false;
    }
    return true;
  }

  // The axis along which a page was scrolled, if it can have been.
  std::optional<int> ScrollAxis() const {
    if (a_.Bounds() != b_.Bounds() || (shift_.array() != 0).count() != 1) return std::nullopt;
    return shift_.x() == 0 ? 1 : 0;
  }

  // The lines across that axis in which both show the same page: the best run from `from` on.
  std::optional<std::pair<int, int>> SharedLines(int axis, int from) const {
    const std::vector<int> scrolling = Scrolling(axis);
    const auto lines = BestRun(axis, from, scrolling, kShadow);
    // Without a bar, photos that are only alike are no screenshots.
    return lines || !HasBar(axis) ? lines : BestRun(axis, from, scrolling, kRinging);
  }

  // The share of a screen's lines that differ, although they lie in no bar.
  double Unexplained(int axis) const {
    const int size = axis == 1 ? a_.height : a_.width, scrolled = shift_[axis];
    const std::vector<int> scrolling = Scrolling(axis);
    int top = 0, bottom = 0;
    for (int depth = 0; depth < kLargestBar * size; ++depth) {
      if (StaysPut(axis, depth)) top = depth;
      if (StaysPut(axis, size - 1 - depth)) bottom = depth;
    }
    const int margin = Round(kBarMargin * size);
    int differing = 0;
    for (int line = std::max(scrolled, 0) + top + margin;
         line < size + std::min(scrolled, 0) - bottom - margin; ++line) {
      differing += Compare(axis, line, scrolling, kRinging) == Line::kDiffers ? 1 : 0;
    }
    return 1.0 * differing / size;
  }

 private:
  enum class Line { kDiffers, kPlain, kShowsPage };

  std::optional<std::pair<int, int>> BestRun(int axis, int from, std::span<const int> scrolling,
                                             float tolerance) const {
    const int first = axis == 1 ? overlap_.y : overlap_.x;
    const int end = axis == 1 ? overlap_.Bottom() : overlap_.Right();
    std::pair<int, int> best, run;
    int most = 0, shown = 0;
    for (int line = std::max(first, from); line < end; ++line) {
      const Line found = Compare(axis, line, scrolling, tolerance);
      if (found == Line::kDiffers) shown = 0;
      if (found != Line::kShowsPage) continue;
      run = {shown == 0 ? line : run.first, line + 1};
      if (++shown > most) most = shown, best = run;
    }
    return most >= kFewestLines ? std::optional(best) : std::nullopt;
  }

  // Whether most of a line's strong edges are in the same place on both screens, as a bar's letters
  // are even if the page shines through it.
  bool StaysPut(int axis, int line) const {
    int edges = 0, fixed = 0;
    for (int place = 2; place < (axis == 1 ? a_.width : a_.height); place += 2) {
      const Shift p = At(axis, line, place), before = At(axis, line, place - 2);
      if (Alike(a_, p, a_, before, kEdgeTolerances * kRinging)) continue;
      ++edges;
      fixed += Alike(a_, p, b_, p, kRinging) && Alike(a_, before, b_, before, kRinging) ? 1 : 0;
    }
    return edges >= kFewestEdges && 2 * fixed > edges;
  }

  // Whether the first or the last lines stay as they are. JPEG's blocks stay with them.
  bool HasBar(int axis) const {
    const Shift size(a_.width, a_.height);
    return std::ranges::any_of(
        std::array{kFewestLines, size[axis] - 1 - kFewestLines}, [&](int line) {
          int changed = 0;
          for (int place = 0; place < size[1 - axis]; ++place) {
            changed += Same(a_, At(axis, line, place), b_, At(axis, line, place)) ? 0 : 1;
          }
          return 2 * changed < size[1 - axis];
        });
  }

  bool Alike(const Raster& a, const Shift& p, const Raster& b, const Shift& q,
             float tolerance) const {
    if (Same(a, p, b, q)) return true;
    const float most = a_.format.linear ? 0 : tolerance * a_.format.FullScale();
    for (int c = 0; c < a_.format.channels; ++c) {
      if (std::abs(a.Value(p.x(), p.y(), c) - b.Value(q.x(), q.y(), c)) > most) return false;
    }
    return true;
  }

  static bool Same(const Raster& a, const Shift& p, const Raster& b, const Shift& q,
                   int count = 1) {
    return std::memcmp(a.Crop({p.x(), p.y(), 1, 1}).data, b.Crop({q.x(), q.y(), 1, 1}).data,
                       static_cast<size_t>(count) * a.format.PixelBytes()) == 0;
  }

  static Shift At(int axis, int line, int place) {
    return axis == 1 ? Shift(place, line) : Shift(line, place);
  }

  // The places along a line that are not in a side bar, which is the same on both screens.
  std::vector<int> Scrolling(int axis) const {
    constexpr int kStep = 3;  // Text is wider.
    constexpr int kLines = 200;
    const Shift size(a_.width, a_.height);
    std::vector<int> places;
    for (int place = kStep; place < size[1 - axis]; place += kStep) {
      int changed = 0;
      for (int k = 0; k < kLines; ++k) {
        const Shift p = At(axis, k * size[axis] / kLines, place);
        changed += Same(a_, p, b_, p) ? 0 : 1;
      }
      if (changed > kMostDiffering * kLines) places.push_back(place);
    }
    return places;
  }

  Line Compare(int axis, int line, std::span<const int> places, float tolerance) const {
    int differing = 0, edges = 0, shared_edges = 0;
    for (size_t k = 1; k < places.size(); ++k) {
      const Shift p = At(axis, line, places[k]), q = p - shift_;
      const int same = Alike(a_, p, b_, q, tolerance) ? 1 : 0;
      differing += 1 - same;
      if (Alike(a_, p, a_, At(axis, line, places[k - 1]), kEdgeTolerances * tolerance)) continue;
      ++edges;
      shared_edges += same;
    }
    if (differing > kMostDiffering * static_cast<double>(places.size())) return Line::kDiffers;
    const bool shows = edges >= kFewestEdges && shared_edges >= kSharedEdges * edges;
    return shows ? Line::kShowsPage : Line::kPlain;
  }

  Raster a_, b_;
  Shift shift_;
  Rect overlap_;
};

Shift WholeShift(const Link& link) { return ShiftOf(link).array().round().cast<int>(); }

enum class Match { kNone, kDoubtful, kScrolled, kIdentical };

Match MatchOf(const Link& link, const PixelSource& pixels) {
  const Shift shift = WholeShift(link);
  if ((ShiftOf(link) - shift.cast<double>()).norm() > kWholePx) return Match::kNone;
  const HeldPixels a = pixels(link.a), b = pixels(link.b);
  const Pairing pairing(a.view, b.view, shift);
  if (!pairing.IsComparable()) return Match::kNone;
  if (pairing.IsIdentical()) return Match::kIdentical;
  const std::optional<int> axis = pairing.ScrollAxis();
  if (!axis || !pairing.SharedLines(*axis, 0)) return Match::kNone;
  return pairing.Unexplained(*axis) > kMostUnexplained ? Match::kDoubtful : Match::kScrolled;
}

// The number of the row that holds each content, or -1 if several do.
std::unordered_map<std::string_view, int> RowsByContent(const Raster& screen) {
  const int margin = screen.width / 16;  // For a scroll bar.
  const auto bytes = static_cast<size_t>(screen.width - margin) * screen.format.PixelBytes();
  std::unordered_map<std::string_view, int> rows;
  for (int y = 0; y < screen.height; ++y) {
    const auto* first = static_cast<const char*>(screen.Crop({0, y, 1, 1}).data);
    if (const auto [row, fresh] = rows.try_emplace({first, bytes}, y); !fresh) row->second = -1;
  }
  return rows;
}

// Ends each screen's valid region where the page that it shares with the next one ends.
bool TrimBars(std::span<const Shift> corners, const PixelSource& pixels,
              std::vector<Lens>& lenses) {
  const auto in_line = [&](int axis) {
    return std::ranges::all_of(corners,
                               [&](const Shift& c) { return c[1 - axis] == corners[0][1 - axis]; });
  };
  const int axis = in_line(1) ? 1 : 0;
  if (!in_line(axis)) return false;
  std::map<int, std::vector<int>> screens;
  for (int i = 0; i < std::ssize(corners); ++i) {
    screens[corners[i][axis]].push_back(i);
    ValidRegion& valid = lenses[i].valid;
    valid.top_left = valid.top_left.cwiseMax(-0.5);
    valid.bottom_right =
        valid.bottom_right.cwiseMin(Vec2(lenses[i].width - 0.5, lenses[i].height - 0.5));
  }
  int from = 0;
  for (auto next = screens.begin(), last = next++; next != screens.end(); last = next++) {
    const int a = last->second[0], b = next->second[0], scrolled = next->first - last->first;
    const HeldPixels held_a = pixels(a), held_b = pixels(b);
    const Pairing pairing(held_a.view, held_b.view, corners[b] - corners[a]);
    const auto lines = pairing.ScrollAxis() ? pairing.SharedLines(axis, from) : std::nullopt;
    if (!lines) return false;
    from = lines->first - scrolled;
    for (const int i : last->second) lenses[i].valid.bottom_right[axis] = lines->second - 0.5;
    for (const int i : next->second) lenses[i].valid.top_left[axis] = from - 0.5;
  }
  return true;
}

}  // namespace

bool MayBeScreens(const Raster& a, const Raster& b) {
  return !a.format.linear && Pairing(a, b, Shift::Zero()).IdenticalShare() > kLeastIdentical;
}

std::optional<Link> FindScroll(int a, int b, const PixelSource& pixels) {
  const HeldPixels held_a = pixels(a), held_b = pixels(b);
  const auto in_b = RowsByContent(held_b.view);
  std::map<int, int> votes;
  for (const auto& [content, row] : RowsByContent(held_a.view)) {
    const auto other = in_b.find(content);
    if (row >= 0 && other != in_b.end() && other->second >= 0 && other->second != row) {
      ++votes[row - other->second];
    }
  }
  std::vector<std::pair<int, int>> ranked(votes.begin(), votes.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<int, int>::second);
  ranked.resize(std::min(ranked.size(), kMostScrolls));
  // A block that the page holds twice may outvote the overlap, but leaves the rest unexplained.
  std::optional<Link> best;
  double least = HUGE_VAL;
  for (const auto& [rows, count] : ranked) {
    const Shift shift(0, rows);
    const Pairing pairing(held_a.view, held_b.view, shift);
    if (count < kFewestLines || !pairing.SharedLines(1, 0)) continue;
    const double unexplained = pairing.Unexplained(1);
    if (unexplained >= least) continue;
    least = unexplained;
    best = ShiftLink(a, b, OverlapAt(held_a.view.Bounds(), held_b.view.Bounds(), shift),
                     shift.cast<double>());
    best->ambiguous = unexplained > kMostUnexplained;
    if (unexplained == 0) break;
  }
  return best;
}

bool IsExact(const Link& link, const PixelSource& pixels) {
  return MatchOf(link, pixels) > Match::kDoubtful;
}

std::optional<ExactMosaic> FindExactMosaic(std::span<const Lens> lenses,
                                           std::span<const Link> links, const PixelSource& pixels,
                                           const Context& context) {
  const std::vector<int> order = OrderBy(links.size(), [&](int k) { return -links[k].agreement; });
  std::vector<Match> matches(links.size());
  const auto match = [&](size_t first, size_t end) {
    context.ParallelFor(end - first, [&](size_t k) {
      matches[order[first + k]] = MatchOf(links[order[first + k]], pixels);
    });
  };
  const size_t tried = std::min(kFirstLinks, links.size());
  match(0, tried);
  if (std::ranges::count(matches, Match::kNone) == std::ssize(matches)) return std::nullopt;
  match(tried, links.size());

  std::vector<Link> exact;
  std::vector<double> strengths;
  for (size_t k = 0; k < links.size(); ++k) {
    if (matches[k] == Match::kNone) continue;
    exact.push_back(links[k]);
    exact.back().ambiguous |= matches[k] == Match::kDoubtful;
    strengths.push_back(exact.back().ambiguous ? 0 : static_cast<double>(links[k].ties.size()));
  }
  const std::vector<int> tree = SpanningForest(lenses.size(), exact, strengths);
  if (tree.size() + 1 < lenses.size()) return std::nullopt;
  std::vector<Shift> corners(lenses.size(), Shift::Zero());
  std::vector<bool> placed(lenses.size());
  placed[exact[tree[0]].a] = true;
  for (const int k : tree) {
    const Link& link = exact[k];
    if (placed[link.a]) {
      corners[link.b] = corners[link.a] + WholeShift(link);
    } else {
      corners[link.a] = corners[link.b] - WholeShift(link);
    }
    placed[link.a] = placed[link.b] = true;
  }

  std::vector<Lens> trimmed(lenses.begin(), lenses.end());
  if (std::ranges::any_of(
          matches, [](Match one) { return one == Match::kDoubtful || one == Match::kScrolled; }) &&
      !TrimBars(corners, pixels, trimmed)) {
    return std::nullopt;
  }
  ExactMosaic mosaic;
  for (int k = 0; k < std::ssize(exact); ++k) {
    Link& link = exact[k];
    const Shift shift = corners[link.b] - corners[link.a];
    if (shift != WholeShift(link) || (link.ambiguous && std::ranges::count(tree, k) == 0)) continue;
    for (Tie& tie : link.ties) tie.b = tie.a - shift.cast<double>();
    mosaic.links.push_back(std::move(link));
  }
  const double unit = lenses[0].Radius();
  for (size_t i = 0; i < lenses.size(); ++i) {
    const Lens lens{.width = trimmed[i].width,
                    .height = trimmed[i].height,
                    .focal = unit,
                    .valid = trimmed[i].valid};
    Mat3 camera_from_world = Mat3::Identity();
    camera_from_world.topRightCorner<2, 1>() = -(corners[i].cast<double>() + lens.Middle()) / unit;
    mosaic.cameras.emplace_back(lens, camera_from_world);
  }
  return mosaic;
}

}  // namespace panoloom
