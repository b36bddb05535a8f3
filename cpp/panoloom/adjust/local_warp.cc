#include "panoloom/adjust/local_warp.h"

#include <stdexcept>

#include "panoloom/base/sample.h"
#include "panoloom/features/lines.h"

namespace panoloom {
namespace {

constexpr int kCells = 10;  // Along the longer side. More would follow single ties.
// Errors in half diagonals: below the first nobody sees them, and the second is no parallax.
constexpr double kInvisible = 2e-4, kFarthest = 0.08;
constexpr double kInvisiblePx = 0.25;
// The most that a warp may stretch or shear, far from the 1 at which it would fold.
constexpr double kSteepest = 0.3;
// Against a tie's 1: a point of a straight edge, and the pull that fades a warp where no tie is.
constexpr double kLineWeight = 2, kDecay = 1e-3;
constexpr double kLinePointsPerCell = 1.5;     // So that no cell along an edge goes without.
constexpr std::array kStiffnesses{1.0, 0.06};  // For a lens that swung, and for near things.
// A tie's weight halves at this many typical misses.
constexpr double kOutlierMisses = 4, kTypicalOfRim = 0.9;
// Of reweighting, and of conjugate gradients in each. Later ones change nothing that shows.
constexpr int kRounds = 3, kIterations = 40;
// A warp has no fixed number of parameters, so ties that it has not seen judge it: one in four.
// Fewer than kFewestUnseen would judge by chance.
constexpr size_t kUnseenEvery = 4, kFewestUnseen = 8;
// In invisible errors: what is worth the time of a fit, and the least that a warp must gain.
constexpr double kWorthFitting = 1.5, kLeastGain = 0.4;
// A warp bends the picture, so it must leave at most this share of the error; a softer one, that.
constexpr double kMostLeft = 0.85, kMostLeftBySofter = 0.92;
// The most ties that a fit takes. Each holds two photos, so a node of a warp gets two or three, and
// the memory does not grow with the overlap.
constexpr size_t kTiesOfAnyGroup = 10000, kTiesPerPhoto = 120;
// A fit takes about 2 kB for each tie. With more ties, two at once would break a memory budget.
constexpr size_t kMostTiesSideBySide = 20000;

// A circle gets as many cells as a whole frame would.
int CellsOf(const Lens& lens) {
  constexpr double kMostFiner = 2.5;
  const double sides = std::max(lens.width, lens.height) / (2 * lens.ViewRadius());
  return Round(kCells * std::clamp(sides, 1.0, kMostFiner));
}

// One tie, as what the warps of its two photos must make up for along one or two directions of b.
struct Constraint {
  int a, b;
  Vec2 unit_a, unit_b;
  Mat2 b_from_a;
  Vec2 gap;
  Vec2 normal;  // Zero for a corner.
  double weight;
};

std::vector<Constraint> Constraints(std::span<const Camera> cameras, std::span<const Link> links) {
  std::vector<Constraint> constraints;
  for (const Link& link : links) {
    const Camera &a = cameras[link.a], &b = cameras[link.b];
    const auto add = [&](const Vec2& in_a, const Vec2& in_b, const Vec2& normal, double weight) {
      const Vec2 gap = Transfer(a, b, in_a) - in_b;
      const Mat2 b_from_a = TransferJacobian(a, b, in_a);
      if (!(gap.norm() < kFarthest * b.lens.Radius()) || b_from_a.hasNaN()) return;
      constraints.push_back({link.a, link.b, a.lens.Unit(in_a), b.lens.Unit(in_b), b_from_a, gap,
                             normal, weight / std::max(b_from_a.squaredNorm() / 2, 1.0)});
    };
    for (const Tie& tie : link.ties) add(tie.a, tie.b, Vec2::Zero(), tie.weight);
    for (const EdgeTie& edge : link.edges) add(edge.a, edge.b, edge.normal, 1);
  }
  return EvenSample(constraints, kTiesOfAnyGroup + kTiesPerPhoto * cameras.size());
}

double Miss(const Constraint& constraint, std::span<const Camera> cameras) {
  const Vec2 miss = constraint.gap +
                    constraint.b_from_a * cameras[constraint.a].warp.At(constraint.unit_a) -
                    cameras[constraint.b].warp.At(constraint.unit_b);
  return constraint.normal.isZero() ? miss.norm() : std::abs(miss.dot(constraint.normal));
}

std::vector<double> Misses(std::span<const Constraint> constraints,
                           std::span<const Camera> cameras) {
  std::vector<double> misses;
  for (const Constraint& constraint : constraints) misses.push_back(Miss(constraint, cameras));
  return misses;
}

// Counts the worst ties too, which are the ones that show, but not as much as they are wrong.
double Badness(const std::vector<double>& misses) {
  constexpr double kWorst = 0.85, kWorstWeight = 0.5;
  return Median(misses) + kWorstWeight * Quantile(misses, kWorst);
}

bool IsTooSteep(const Camera& camera) {
  const auto& [grid, values] = camera.warp;
  const double most = kSteepest * camera.lens.width / (grid.columns - 2);
  for (int k = 0; k < grid.Nodes(); ++k) {
    if (k % grid.columns > 0 && !((values[k] - values[k - 1]).norm() < most)) return true;
    if (k >= grid.columns && !((values[k] - values[k - grid.columns]).norm() < most)) return true;
  }
  return false;
}

class WarpFit {
 public:
  WarpFit(std::span<const Camera> cameras, std::span<const std::vector<Segment>> segments,
          double stiffness, double typical)
      : cameras_(cameras.begin(), cameras.end()),
        segments_(segments),
        stiffness_(stiffness),
        typical_(typical) {
    for (Camera& camera : cameras_) {
      const SplineGrid grid =
          SplineGrid::For(camera.lens.width, camera.lens.height, CellsOf(camera.lens));
      camera.warp = {grid, std::vector<Vec2>(grid.Nodes(), Vec2::Zero())};
      firsts_.push_back(firsts_.back() + 2 * grid.Nodes());
    }
  }

  const std::vector<Camera>& Cameras() const { return cameras_; }

  // Goes on from the last fit. Each round trusts the ties less that the one before could not meet.
  void Fit(std::span<const Constraint> constraints, int rounds, const Context& context) {
    LeastSquares system(firsts_.back());
    for (int i = 0; i < std::ssize(cameras_); ++i) Regularise(system, i);
    std::vector<std::pair<int, size_t>> rows;
    for (size_t k = 0; k < constraints.size(); ++k) {
      const Constraint& constraint = constraints[k];
      const auto add = [&](const Vec2& direction) {
        AddPoint(system, constraint.b, constraint.unit_b, direction);
        AddPoint(system, constraint.a, constraint.unit_a,
                 -constraint.b_from_a.transpose() * direction);
        rows.emplace_back(system.End(direction.dot(constraint.gap), 0), k);
      };
      if (constraint.normal.isZero()) add(Vec2::UnitY());
      add(constraint.normal.isZero() ? Vec2::UnitX() : constraint.normal);
    }
    for (int round = 0; round < rounds; ++round) {
      const std::vector<double> misses = Misses(constraints, cameras_);
      const double scale = std::max(kOutlierMisses * Quantile(misses, typical_), 2 * kInvisiblePx);
      for (const auto& [row, k] : rows) {
        system.SetWeight(row, constraints[k].weight / (1 + Square(misses[k] / scale)));
      }
      system.Solve(kIterations, unknowns_, context);
      for (size_t i = 0; i < cameras_.size(); ++i) {
        std::vector<Vec2>& values = cameras_[i].warp.values;
        for (int k = 0; k < std::ssize(values); ++k) {
          values[k] = unknowns_.segment<2>(firsts_[i] + 2 * k);
        }
      }
    }
  }

 private:
  // Adds direction . warp(unit) of a photo to the current row.
  void AddPoint(LeastSquares& system, int photo, const Vec2& unit, const Vec2& direction) const {
    for (const auto& [node, weight] : cameras_[photo].warp.grid.Taps(unit)) {
      for (int axis = 0; axis < 2; ++axis) {
        if (direction[axis] != 0)
          system.Add(firsts_[photo] + 2 * node + axis, weight * direction[axis]);
      }
    }
  }

  void Regularise(LeastSquares& system, int photo) const {
    const Lens& lens = cameras_[photo].lens;
    for (int axis = 0; axis < 2; ++axis) {
      system.Regularise(cameras_[photo].warp.grid, firsts_[photo] + axis, 2, stiffness_, kDecay);
    }
    const double cell = 1.0 * std::max(lens.width, lens.height) / CellsOf(lens);
    for (const auto& [from, to] : segments_[photo]) {
      const int parts = Round(kLinePointsPerCell * (to - from).norm() / cell);
      const Vec2 normal = Vec2(to.y() - from.y(), from.x() - to.x()).normalized();
      // Each point along the segment stays on the line between its ends.
      for (int k = 1; k < parts; ++k) {
        const double t = 1.0 * k / parts;
        AddPoint(system, photo, lens.Unit(from + t * (to - from)), normal);
        AddPoint(system, photo, lens.Unit(from), (t - 1) * normal);
        AddPoint(system, photo, lens.Unit(to), -t * normal);
        system.End(0, kLineWeight);
      }
    }
  }

  std::vector<Camera> cameras_;
  std::span<const std::vector<Segment>> segments_;
  double stiffness_;
  double typical_;              // The quantile of the misses that is typical.
  std::vector<int> firsts_{0};  // Each photo's first unknown.
  Eigen::VectorXd unknowns_;
};

}  // namespace

std::vector<Camera> FitLocalWarps(Photos photos, std::span<const Camera> cameras,
                                  std::span<const Link> links, const Context& context) {
  if (cameras.size() != photos.size()) throw std::invalid_argument("each photo needs a camera");
  CheckLinks(links, cameras.size());
  std::vector<Camera> best(cameras.begin(), cameras.end());
  const std::vector<Constraint> constraints = Constraints(cameras, links);
  std::vector<Constraint> seen, unseen;
  for (size_t k = 0; k < constraints.size(); ++k)
    (k % kUnseenEvery == 0 ? unseen : seen).push_back(constraints[k]);
  if (unseen.size() < kFewestUnseen) return best;
  const double invisible = std::max(kInvisiblePx, kInvisible * cameras[0].lens.Radius());
  const double before = Badness(Misses(unseen, cameras));
  if (before < kWorthFitting * invisible) return best;

  std::vector<std::vector<Segment>> segments(photos.size());
  context.ParallelFor(photos.size(), [&](size_t i) { segments[i] = FindSegments(*photos[i]); });
  std::vector<WarpFit> fits;
  fits.reserve(std::size(kStiffnesses));
  // Ties along a rim were sought in one sweep, so a large miss is a near thing and no mistake.
  const bool rim = links.size() == 1 && links[0].correlated && cameras[0].lens.IsCircular();
  for (const double stiffness : kStiffnesses)
    fits.emplace_back(cameras, segments, stiffness, rim ? kTypicalOfRim : 0.5);
  std::vector<double> after(fits.size());
  const auto fit = [&](size_t k) {
    fits[k].Fit(seen, kRounds, context);
    after[k] = Badness(Misses(unseen, fits[k].Cameras()));
    fits[k].Fit(constraints, 1, context);
  };
  if (constraints.size() <= kMostTiesSideBySide) {
    context.ParallelFor(fits.size(), fit);
  } else {
    for (size_t k = 0; k < fits.size(); ++k) fit(k);
  }
  // Each softer warp has to earn its freedom.
  double to_beat = std::min(kMostLeft * before, before - kLeastGain * invisible);
  for (size_t k = 0; k < fits.size(); ++k) {
    if (after[k] >= to_beat || std::ranges::any_of(fits[k].Cameras(), IsTooSteep)) continue;
    best = fits[k].Cameras();
    to_beat = kMostLeftBySofter * after[k];
  }
  return best;
}

}  // namespace panoloom
