// A point at the angle t from one axis lies at 180° - t from the other, and the rims run opposite
// ways. So one unrolled rim, turned by half a turn, lies over the other. Their offset along the rim
// is the cameras' roll, and that across it is the width of the overlap, which parallax narrows.
#include "panoloom/circles/rims.h"

#include <Eigen/Geometry>
#include <optional>
#include <stdexcept>

#include "panoloom/features/registration.h"
#include "panoloom/geometry/track.h"

namespace panoloom {
namespace {

// A pixel of a rim is about a quarter of a degree each way. The first rows lie in the dark rim, so
// that a patch fits the thinnest overlap.
constexpr int kColumns = 1440, kRows = 112, kRowsBeyond = 4;
constexpr double kRadiiPerRow = 0.0026;
// The search is on the detail, at half that size, in sectors of 5°.
constexpr int kAround = kColumns / 2, kDepth = (kRows - kRowsBeyond) / 2;
constexpr int kSector = 10, kSectors = kAround / kSector;
// In pixels of the detail: the roll beyond a quarter turn, the widths of an overlap, and the most
// rows of it that are compared.
constexpr int kMostRoll = 10, kThinnest = 4, kWidest = 88, kBand = 13;
constexpr int kRolls = 2 * kMostRoll + 1, kWidths = kWidest - kThinnest + 1;
// Detail is what differs from the mean this far each way along the rim, which vignetting does not.
constexpr int kDetailReach = 8;
// In pixels of a rim. Without it, a fine grid would match at a wrong period better than half a
// pixel off.
constexpr double kDetailBlur = 1.2;
// Of the logarithm of the brightness: its offset in grey levels, and the detail that is only noise.
constexpr float kToe = 16, kNoise = 0.008F;
// What a step from sector to sector costs, where a perfect match gains one. Parallax changes only
// the width, so a change of roll is likelier a leap to the next of a row of windows.
constexpr float kRollCost = 0.4F, kWidthCost = 0.05F;
// The right quarter turn matches this many times better than any other.
constexpr float kClearlyBest = 1.4F;
// Patches are half their size apart, in at most this many rows each side of the overlap's middle.
constexpr int kPatchRows = 2;
// Fewer patches may match by chance, and fewer corners cannot hold the cameras alone.
constexpr size_t kFewestPatches = 16, kFewestCorners = 24;
constexpr double kEdgeWeight = 0.3;

using Scores = Eigen::ArrayXXf;  // Indexed (roll, width).

Vec2 PixelOf(const Lens& lens, const Vec2& place) {
  const double angle = 2 * kPi * place.x() / kColumns;
  const double radius = lens.valid.radius * (1 - kRadiiPerRow * (place.y() - kRowsBeyond));
  return lens.valid.centre + radius * Vec2(std::cos(angle), std::sin(angle));
}

// The circle's brightness, about as fine as its rim is unrolled.
Level CircleOf(const Raster& photo, const Lens& lens, std::span<const float> channel_weights) {
  const auto& [top_left, bottom_right, centre, radius] = lens.valid;
  const int factor = std::clamp(Round(kRadiiPerRow * radius), 1, kMaxShrinkFactor);
  const int reach = Ceil(radius * (1 + kRadiiPerRow * kRowsBeyond)) + factor;
  const Rect box =
      Rect{Round(centre.x()), Round(centre.y()), 0, 0}.Grown(reach).Meet(photo.Bounds());
  if (std::min(box.width, box.height) < 2 * factor) return {Grey(2, 2)};
  return {Brightness(Shrink(photo.Crop(box), factor).pixels, channel_weights),
          Vec2(box.x, box.y).array() + 0.5 * (factor - 1), 1.0 * factor};
}

int16_t Interpolated(const Level& level, const Vec2& pixel) {
  const Grey& grey = level.grey;
  const Vec2 p =
      level.FromFull(pixel).cwiseMin(Vec2(grey.Width() - 1.001, grey.Height() - 1.001)).cwiseMax(0);
  const int x = static_cast<int>(p.x()), y = static_cast<int>(p.y());
  const double right = p.x() - x, down = p.y() - y;
  const double above = grey(x, y) + right * (grey(x + 1, y) - grey(x, y));
  const double below = grey(x, y + 1) + right * (grey(x + 1, y + 1) - grey(x, y + 1));
  return static_cast<int16_t>(above + down * (below - above));
}

// Twice round, so that any turn of it is a block.
Eigen::ArrayXXf Twice(const Eigen::ArrayXXf& rows) { return rows.replicate(2, 1); }

// `seen` is one for the pixels that lie in the photo, and zero for the rest.
Eigen::ArrayXXf DetailOf(const Grey& grey, const Eigen::ArrayXXf& seen) {
  Eigen::ArrayXXf light(kAround, kDepth);
  for (int y = 0; y < kDepth; ++y) {
    const int16_t *above = grey.Row(kRowsBeyond + 2 * y),
                  *below = grey.Row(kRowsBeyond + 2 * y + 1);
    for (ptrdiff_t x = 0; x < kAround; ++x) {
      light(x, y) =
          static_cast<float>(above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1]);
    }
  }
  light = (light / (4 * kGreyOne) + kToe).log() * seen;
  const auto nearby = [](const Eigen::ArrayXXf& values) {
    const Eigen::ArrayXXf twice = Twice(values);
    Eigen::ArrayXXf sum = Eigen::ArrayXXf::Zero(kAround, kDepth);
    for (int k = -kDetailReach; k <= kDetailReach; ++k)
      sum += twice.middleRows(Modulo(k, kAround), kAround);
    return sum;
  };
  return (light - nearby(light) / nearby(seen).max(1)) * seen;
}

// The sum over each sector and half of both its neighbours.
Eigen::ArrayXf BySector(const Eigen::ArrayXf& columns) {
  const Eigen::ArrayXf own = columns.reshaped(kSector, kSectors).colwise().sum();
  const Eigen::ArrayXf twice = own.replicate(2, 1);
  return own + 0.5F * (twice.segment(1, kSectors) + twice.segment(kSectors - 1, kSectors));
}

// How well each sector of a matches b, whose columns are reversed and go twice round.
std::vector<Scores> Correlate(const Eigen::ArrayXXf& a, const Eigen::ArrayXXf& b, int turn) {
  std::vector<Scores> scores(kSectors, Scores(kRolls, kWidths));
  Eigen::ArrayXf products(kAround);
  for (int width = kThinnest; width <= kWidest; ++width) {
    const int rows = std::min(kBand - 1 + width % 2, width), first = (width - rows) / 2;
    const float noise = Square(kNoise) * static_cast<float>(2 * kSector * rows);
    const Eigen::ArrayXf of_a =
        BySector(a.middleCols(first, rows).square().rowwise().sum()) + noise;
    const Eigen::ArrayXf of_b = b.middleCols(first, rows).square().rowwise().sum();
    for (int roll = 0; roll < kRolls; ++roll) {
      const int start = Modulo(turn + roll - kMostRoll, kAround);
      products.setZero();
      for (int y = first; y < first + rows; ++y) {
        products += a.col(y) * b.col(width - 1 - y).segment(start, kAround);
      }
      const Eigen::ArrayXf correlation =
          BySector(products) * (of_a * (BySector(of_b.segment(start, kAround)) + noise)).rsqrt();
      // Only a close match tells much, and a thin one tells less.
      const Eigen::ArrayXf score =
          correlation.max(0).cube() * std::sqrt(static_cast<float>(rows) / kBand);
      for (int k = 0; k < kSectors; ++k) scores[k](roll, width - kThinnest) = score[k];
    }
  }
  return scores;
}

// For each state, the best of all states less the cost of the steps from there.
Scores Spread(Scores best) {
  for (int k = 1; k < kWidths; ++k) best.col(k) = best.col(k).max(best.col(k - 1) - kWidthCost);
  for (int k = kWidths - 1; k > 0; --k)
    best.col(k - 1) = best.col(k - 1).max(best.col(k) - kWidthCost);
  for (int k = 1; k < kRolls; ++k) best.row(k) = best.row(k).max(best.row(k - 1) - kRollCost);
  for (int k = kRolls - 1; k > 0; --k)
    best.row(k - 1) = best.row(k - 1).max(best.row(k) - kRollCost);
  return best;
}

struct Path {
  float score = 0;
  std::vector<Eigen::Vector2i> offsets;  // Of each sector: b's first column, and the width.
};

// Viterbi's algorithm. A ring has no start, so it runs on beyond both ends.
Path BestPath(std::span<const Scores> scores, int turn) {
  constexpr int kRunUp = kSectors / 4;
  std::vector<Scores> totals{scores[kSectors - kRunUp]};
  for (int k = 1 - kRunUp; k < kSectors + kRunUp; ++k) {
    totals.emplace_back(Spread(totals.back()) + scores[Modulo(k, kSectors)]);
  }
  Path path{0, std::vector<Eigen::Vector2i>(kSectors)};
  int roll = 0, width = 0;
  path.score = totals.back().maxCoeff(&roll, &width);
  const auto steps = [](int count, int from) {
    return (Eigen::ArrayXf::LinSpaced(count, 0, static_cast<float>(count - 1)) -
            static_cast<float>(from))
        .abs()
        .eval();
  };
  for (int k = kSectors + kRunUp - 2; k >= 0; --k) {
    const Scores reached =
        (totals[k + kRunUp].colwise() - kRollCost * steps(kRolls, roll)).rowwise() -
        kWidthCost * steps(kWidths, width).transpose();
    reached.maxCoeff(&roll, &width);
    if (k < kSectors) path.offsets[k] = {turn + roll - kMostRoll, kThinnest + width};
  }
  return path;
}

// With room for a patch beyond both ends.
Level Wrapped(const Grey& grey) {
  constexpr int kRoom = 4 * kTrackRadius;
  Level level{Grey(kColumns + 2 * kRoom, kRows), Vec2(-kRoom, 0)};
  for (int y = 0; y < kRows; ++y) {
    for (int x = 0; x < level.grey.Width(); ++x)
      level.grey(x, y) = grey(Modulo(x - kRoom, kColumns), y);
  }
  return level;
}

Link TrackAlong(const Path& path, const Rim& a, const Rim& b) {
  const Level in_a = Wrapped(a.grey), in_b = Wrapped(b.grey);
  const auto clear = [](const Lens& lens, const Vec2& place, int rows) {
    return lens.Inset(PixelOf(lens, place)) > rows * kRadiiPerRow * lens.valid.radius;
  };
  Link link{.correlated = true};
  for (int x = 0; x < kColumns; x += kTrackRadius) {
    const Eigen::Vector2i offset = path.offsets[x / (2 * kSector)];
    for (int k = -kPatchRows; k <= kPatchRows; ++k) {
      const double middle = kRowsBeyond + offset.y() - 0.5;
      const Vec2 from(x + 0.5, middle + k * kTrackRadius);
      const Vec2 guess(Modulo(-2 * offset.x() - x - 1, kColumns) - 0.5, middle - k * kTrackRadius);
      const int room = k == 0 ? kTrackRadius - kRowsBeyond - 2 : kTrackRadius - 2;
      if (!clear(a.lens, from, room) || !clear(b.lens, guess, room)) continue;
      const std::optional<Track> track = TrackPatch(in_a, from, in_b, guess, -Mat2::Identity());
      if (!track) continue;
      const Vec2 here = PixelOf(a.lens, from), there = PixelOf(b.lens, track->b);
      if (track->normal.isZero()) {
        link.ties.push_back({here, there});
      } else {
        const Vec2 along = PixelOf(b.lens, track->b + track->normal.unitOrthogonal()) - there;
        link.edges.push_back({here, there, along.unitOrthogonal()});
      }
    }
  }
  return link;
}

// A quick guess at whether two rims show the same, up to 1.
double RimLikeness(const Rim& a, const Rim& b) {
  // Where the outer rows are bright and dark, which hardly depends on the width of the overlap.
  const auto profile = [](const Rim& rim) {
    Eigen::ArrayXf columns = Eigen::ArrayXf::Zero(kColumns);
    for (int y = kRowsBeyond; y < kRows / 3; ++y) {
      columns += Eigen::ArrayX<int16_t>::Map(rim.grey.Row(y), kColumns).cast<float>();
    }
    const Eigen::ArrayXf sectors = columns.reshaped(2 * kSector, kSectors).colwise().sum();
    return Eigen::VectorXf(sectors - sectors.mean()).normalized();
  };
  const Eigen::VectorXf of_a = profile(a), of_b = profile(b).reverse().replicate(2, 1);
  float best = -1;
  for (int turn = 0; turn < kSectors; turn += kSectors / 4) {
    best = std::max(best, of_a.dot(of_b.segment(turn, kSectors)));
  }
  return best;
}

std::optional<Link> LinkRims(const Rim& a, const Rim& b, const Context& context) {
  const Eigen::ArrayXXf reversed = Twice(b.detail.colwise().reverse());
  std::vector<Path> paths(4);
  context.ParallelFor(paths.size(), [&](size_t quarter) {
    const int turn = static_cast<int>(quarter) * kAround / 4;
    paths[quarter] = BestPath(Correlate(a.detail, reversed, turn), turn);
  });
  std::ranges::stable_sort(paths, std::greater(), &Path::score);
  if (!(paths[0].score > kClearlyBest * paths[1].score)) return std::nullopt;
  Link link = TrackAlong(paths[0], a, b);
  if (link.ties.size() + link.edges.size() < kFewestPatches) return std::nullopt;
  if (link.ties.size() < kFewestCorners) {
    for (const EdgeTie& edge : link.edges) link.ties.push_back({edge.a, edge.b, kEdgeWeight});
  }
  return link;
}

}  // namespace

Rim UnrollRim(const Raster& photo, const Lens& lens, std::span<const float> channel_weights) {
  if (!lens.valid.HasCircle()) throw std::invalid_argument("only a circle has a rim");
  const Level circle = CircleOf(photo, lens, channel_weights);
  Grey grey(kColumns, kRows);
  Eigen::ArrayXXf seen(kAround, kDepth);
  for (int x = 0; x < kColumns; ++x) {
    const Vec2 first = PixelOf(lens, Vec2(x, 0)), step = PixelOf(lens, Vec2(x, 1)) - first;
    for (int y = 0; y < kRows; ++y) grey(x, y) = Interpolated(circle, first + y * step);
    for (int y = 0; x % 2 == 0 && y < kDepth; ++y) {
      seen(x / 2, y) = lens.Inset(first + (kRowsBeyond + 2 * y + 0.5) * step) > 0 ? 1 : 0;
    }
  }
  Eigen::ArrayXXf detail = DetailOf(Blur(grey, kDetailBlur), seen);
  return {lens, std::move(grey), std::move(detail)};
}

std::vector<Link> PairRims(std::span<const Rim> rims, const Context& context) {
  constexpr size_t kTriesPerRim = 2;
  std::vector<std::pair<int, int>> pairs;
  std::vector<double> likenesses;
  for (int a = 0; a < std::ssize(rims); ++a) {
    for (int b = a + 1; b < std::ssize(rims); ++b) {
      pairs.emplace_back(a, b);
      likenesses.push_back(RimLikeness(rims[a], rims[b]));
    }
  }
  std::vector<size_t> tries(rims.size());
  std::vector<Link> links;
  for (const int k : OrderBy(pairs.size(), [&](int i) { return -likenesses[i]; })) {
    const auto [a, b] = pairs[k];
    if (std::max(tries[a], tries[b]) >= kTriesPerRim) continue;
    ++tries[a], ++tries[b];
    std::optional<Link> link = LinkRims(rims[a], rims[b], context);
    if (!link) continue;
    link->a = a, link->b = b;
    links.push_back(std::move(*link));
    tries[a] = tries[b] = kTriesPerRim;
  }
  return links;
}

bool AreBackToBack(std::span<const Camera> cameras) {
  constexpr double kOpposedCosine = -0.96;  // Within 16°.
  return cameras.size() == 2 && cameras[0].Axis().dot(cameras[1].Axis()) < kOpposedCosine;
}

}  // namespace panoloom
