#include "panoloom/geometry/refine_ties.h"

#include <Eigen/LU>
#include <map>
#include <stdexcept>

#include "panoloom/camera/overlaps.h"
#include "panoloom/geometry/track.h"

namespace panoloom {
namespace {

constexpr size_t kFewestTies = 6;  // Fewer may all be chance likenesses.
// Of a tie that only the smooth level, or only its features, could place.
constexpr double kRoughWeight = 0.3;
// A patch that only the smooth level can place must correlate this well, to be no look-alike.
constexpr double kSureCorrelation = 0.97;
// In half diagonals: parallax changes by less from a tie to the next.
constexpr double kStrayMatch = 0.02;
// In half diagonals: a patch nearer to the edge would overhang.
constexpr double kEdgeMargin = 0.01;
// An overlap of this share of a photo gets the cells that were asked for.
constexpr double kUsualOverlap = 0.3;
// In patch radii of the smooth level: smaller cells would measure the same pixels again.
constexpr double kLeastCellSide = 0.6;
// In pixels of the smooth level: a larger blob has no detail within a patch.
constexpr double kLargestSigma = 3;
// If a cell's two best points fail, its others mostly do.
constexpr size_t kTriesPerCell = 2;
// Fine tracking has this many pixels to one of the smooth level.
constexpr double kFineness = 6;
// Past this zoom or this reach in pixels, a patch is too deformed to track and slow to cut out.
constexpr double kMostZoom = 20, kMostReach = 100;

// Whether a patch round the pixel holds nothing that is excluded.
bool IsClear(const Features& photo, const Vec2& pixel) {
  return photo.excluded.Distance(pixel) > kTrackRadius * photo.coarse.step;
}

// A part of photo a that the other photo sees.
struct Cell {
  std::vector<Tie> matched;
  std::vector<Vec2> points;  // To track, the most promising first.
};

std::vector<Cell> Divide(const LinkEnd& a, const LinkEnd& b, const std::vector<Tie>& ties,
                         int count) {
  const Lens& lens = a.camera.lens;
  const double margin = kEdgeMargin * b.camera.lens.Radius();
  const auto seen = [&](const Vec2& pixel) {
    return b.camera.lens.Inset(Transfer(a.camera, b.camera, pixel)) > margin;
  };
  const std::vector<Vec2> grid = PixelGrid(lens, 12);
  const double share = (std::ranges::count_if(grid, seen) + 1.0) / grid.size();
  // Small overlaps get fewer ties, though not in proportion: they may be all that holds a photo.
  const double side =
      std::max(std::sqrt(std::sqrt(kUsualOverlap * share) * lens.width * lens.height / count),
               kLeastCellSide * kTrackRadius * a.features.coarse.step);
  const auto key = [&](const Vec2& p) {
    return std::pair(Floor(p.y() / side), Floor(p.x() / side));
  };

  std::map<std::pair<int, int>, Cell> cells;
  for (const Tie& tie : ties) cells[key(tie.a)].matched.push_back(tie);
  for (const Keypoint& keypoint : a.features.keypoints) {
    if (keypoint.sigma > kLargestSigma * a.features.coarse.step || !seen(keypoint.Position()))
      continue;
    std::vector<Vec2>& points = cells[key(keypoint.Position())].points;
    if (points.size() < kTriesPerCell && (points.empty() || points[0] != keypoint.Position())) {
      points.push_back(keypoint.Position());
    }
  }
  // SIFT shuns edges, but a horizon or a door frame may be all that a cell has.
  const Level& level = a.features.thumbnail;
  const int span = Ceil(side / level.step);
  for (double y = side / 2; y < lens.height; y += side) {
    for (double x = side / 2; x < lens.width; x += side) {
      if (!seen({x, y})) continue;
      const Vec2 corner = level.FromFull({x - side / 2, y - side / 2});
      const Rect rect =
          Rect{Ceil(corner.x()), Ceil(corner.y()), span, span}.Meet(level.grey.Bounds().Grown(-3));
      int steepest = Square(kGreyOne);
      std::optional<Vec2> best;
      for (int j = rect.y; j < rect.Bottom(); ++j) {
        for (int i = rect.x; i < rect.Right(); ++i) {
          const int slope = Square(level.grey(i + 1, j) - level.grey(i - 1, j)) +
                            Square(level.grey(i, j + 1) - level.grey(i, j - 1));
          if (slope > steepest) steepest = slope, best = level.ToFull(Vec2(i, j));
        }
      }
      if (best) cells[key({x, y})].points.push_back(*best);
    }
  }
  std::vector<Cell> divided;
  divided.reserve(cells.size());
  for (auto& [place, cell] : cells) divided.push_back(std::move(cell));
  return divided;
}

// Collects the ties of one pair.
class Refiner {
 public:
  Refiner(const LinkEnd& a, const LinkEnd& b)
      : a_(a), b_(b), step_(std::max(Round(a.features.coarse.step / kFineness), 1)) {}

  bool RefineMatched(const Cell& cell) {
    for (size_t k = 0; k < std::min(cell.matched.size(), kTriesPerCell); ++k) {
      const Tie& tie = cell.matched[k];
      const std::optional<Track> track = TrackFine(tie.a, tie.b);
      if (track && track->normal.isZero()) return Keep(tie.a, *track, 1);
    }
    if (cell.matched.empty()) return false;
    const Tie& tie = cell.matched[0];
    return Keep(tie.a, {tie.b, Vec2::Zero(), 0, 0}, kRoughWeight);
  }

  // Where the true matches lie in a band, their homography bends to take in a chance one from the
  // waves below. The pixels do not bear that one out, and neither does the nearest that they do.
  void DropStrays() {
    std::vector<Tie> tracked = link_.ties;
    std::erase_if(tracked, [](const Tie& tie) { return tie.weight < 1; });
    if (tracked.size() < kFewestTies) return;
    std::erase_if(link_.ties, [&](const Tie& tie) {
      return tie.weight < 1 && (Parallax(tie) - ParallaxNear(tie.a, tracked)).norm() >
                                   kStrayMatch * b_.camera.lens.Radius();
    });
  }

  void TrackFresh(const Cell& cell) {
    for (const Vec2& point : cell.points) {
      const Vec2 guess = Transfer(a_.camera, b_.camera, point) + ParallaxNear(point, link_.ties);
      if (!IsClear(a_.features, point) || !IsClear(b_.features, guess)) continue;
      const std::optional<Track> rough =
          TrackPatch(a_.features.coarse, point, b_.features.coarse, guess, Jacobian(point));
      if (!rough) continue;
      const std::optional<Track> fine = TrackFine(point, rough->b);
      // An edge may slide along itself, so it is no judge of a corner, nor a corner of an edge.
      if (fine && fine->normal.isZero() == rough->normal.isZero() &&
          (fine->b - rough->b).norm() < b_.features.coarse.step) {
        Keep(point, *fine, 1);
        return;
      }
      if (rough->correlation > kSureCorrelation) {
        Keep(point, *rough, kRoughWeight);
        return;
      }
    }
  }

  // How far the nearest tie so far is from a cell.
  double Gap(const Cell& cell) const {
    double gap = HUGE_VAL;
    for (const Tie& tie : link_.ties) gap = std::min(gap, (tie.a - cell.points[0]).squaredNorm());
    return gap;
  }

  Link Finish() {
    link_.sharpness = Median(sharpness_);
    return std::move(link_);
  }

 private:
  Mat2 Jacobian(const Vec2& point) const { return TransferJacobian(a_.camera, b_.camera, point); }

  std::optional<Track> TrackFine(const Vec2& point, const Vec2& guess) const {
    const Mat2 b_from_a = Jacobian(point);
    const double zoom = std::sqrt(std::abs(b_from_a.determinant()));
    if (!(zoom > 1 / kMostZoom && zoom < kMostZoom)) return std::nullopt;
    const int step_a = std::max(Round(step_ / zoom), step_);
    const int step_b = std::max(Round(step_a * zoom), 1);
    // Moved to where its samples are whole pixels, a's patch needs no interpolation.
    const Vec2 centre = point.array().floor() + 0.5;
    const double reach = (kTrackRadius + 3) * b_from_a.cwiseAbs().rowwise().sum().maxCoeff();
    if (reach * step_a / step_b > kMostReach) return std::nullopt;
    std::optional<Track> track = TrackPatch(
        Excerpt(a_.pixels, a_.features.channel_weights, centre, step_a, kTrackRadius), centre,
        Excerpt(b_.pixels, b_.features.channel_weights, guess, step_b,
                Ceil(reach * step_a / step_b)),
        guess + b_from_a * (centre - point), b_from_a);
    if (track) track->b -= b_from_a * (centre - point);
    return track;
  }

  // What the cameras miss.
  Vec2 Parallax(const Tie& tie) const { return tie.b - Transfer(a_.camera, b_.camera, tie.a); }

  Vec2 ParallaxNear(const Vec2& point, std::span<const Tie> ties) const {
    if (ties.empty()) return Vec2::Zero();
    return Parallax(*std::ranges::min_element(
        ties, {}, [&](const Tie& other) { return (other.a - point).squaredNorm(); }));
  }

  bool Keep(const Vec2& point, const Track& track, double weight) {
    if (track.normal.isZero()) {
      link_.ties.push_back({point, track.b, weight});
    } else {
      link_.edges.push_back({point, track.b, track.normal});
    }
    if (weight == 1) sharpness_.push_back(track.sharpness);
    return true;
  }

  const LinkEnd &a_, &b_;
  int step_;  // Pixels finer than this are mostly noise and the lens's blur.
  Link link_;
  std::vector<double> sharpness_;
};

}  // namespace

Link RefineLink(const LinkEnd& a, const LinkEnd& b, const Link& link, int cells) {
  if (cells < 1) throw std::invalid_argument("cells must be 1 or more");
  Refiner refiner(a, b);
  std::vector<Cell> bare;
  for (Cell& cell : Divide(a, b, link.ties, cells)) {
    if (!refiner.RefineMatched(cell) && !cell.points.empty()) bare.push_back(std::move(cell));
  }
  refiner.DropStrays();
  // Outwards from the matches, so that each new tie hands its parallax on to the next.
  std::vector<double> gaps;
  gaps.reserve(bare.size());
  for (const Cell& cell : bare) gaps.push_back(refiner.Gap(cell));
  for (const int i : OrderBy(bare.size(), [&](int k) { return gaps[k]; })) {
    refiner.TrackFresh(bare[i]);
  }
  Link refined = refiner.Finish();
  // Some patches find a likeness by chance, so an overlap without matches needs many that do.
  constexpr size_t kCellsPerTie = 4;
  const size_t needed =
      link.ties.empty() ? std::max(kFewestTies, bare.size() / kCellsPerTie) : kFewestTies;
  if (refined.ties.size() < needed) refined.ties = link.ties;
  refined.a = link.a;
  refined.b = link.b;
  refined.agreement = link.agreement;
  refined.noise = link.noise;
  return refined;
}

}  // namespace panoloom
