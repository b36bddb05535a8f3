#include "panoloom/adjust/local_warp.h"

#include <stdexcept>

#include "panoloom/base/sample.h"
#include "panoloom/features/lines.h"

namespace panoloom {
namespace {

constexpr int kCells = 10;
// Errors in half diagonals: below the first nobody sees them, and the second is no parallax.
constexpr double kInvisible = 2e-4, kFarthest = 0.08;
constexpr double kInvisiblePx = 0.25;
// The most that a warp may stretch or shear, far from the 1 at which it would fold.
constexpr double kSteepest = 0.3;
constexpr double kLineWeight = 2, kDecay = 1e-3;
constexpr std::array kStiffnesses{1.0, 0.06};
// The most ties that a fit takes. Each holds two photos, so a node of a warp gets two or three, and
// the memory does not grow with the overlap.
constexpr size_t kTiesOfAnyGroup = 10000, kTiesPerPhoto = 120;

// One tie, as what the warps of its two photos must make up for along one or two directions of b.
struct Demand {
  int a, b;
  Vec2 unit_a, unit_b;
  Mat2 b_from_a;
  Vec2 gap;
  Vec2 normal;  // Zero for a corner.
  double weight;
};

std::vector<Demand> Demands(std::span<const Camera> cameras, std::span<const Link> links) {
  std::vector<Demand> demands;
  for (const Link& link : links) {
    const Camera &a = cameras[link.a], &b = cameras[link.b];
    const auto add = [&](const Vec2& in_a, const Vec2& in_b, const Vec2& normal, double weight) {
      const Vec2 gap = Transfer(a, b, in_a) - in_b;
      const Mat2 b_from_a = TransferJacobian(a, b, in_a);
      if (!(gap.norm() < kFarthest * b.lens.Radius()) || b_from_a.hasNaN()) return;
      demands.push_back({link.a, link.b, a.lens.Unit(in_a), b.lens.Unit(in_b), b_from_a, gap,
                         normal, weight / std::max(b_from_a.squaredNorm() / 2, 1.0)});
    };
    for (const Tie& tie : link.ties) add(tie.a, tie.b, Vec2::Zero(), tie.weight);
    for (const EdgeTie& edge : link.edges) add(edge.a, edge.b, edge.normal, 1);
  }
  return EvenSample(demands, kTiesOfAnyGroup + kTiesPerPhoto * cameras.size());
}

double Miss(const Demand& demand, std::span<const Camera> cameras) {
  const Vec2 miss = demand.gap + demand.b_from_a * cameras[demand.a].warp.At(demand.unit_a) -
                    cameras[demand.b].warp.At(demand.unit_b);
  return demand.normal.isZero() ? miss.norm() : std::abs(miss.dot(demand.normal));
}

std::vector<double> Misses(std::span<const Demand> demands, std::span<const Camera> cameras) {
  std::vector<double> misses;
  for (const Demand& demand : demands) misses.push_back(Miss(demand, cameras));
  return misses;
}

// Counts the worst ties too, which are the ones that show, but not as much as they are wrong.
double Badness(const std::vector<double>& misses) {
  return Median(misses) + 0.5 * Quantile(misses, 0.85);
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
          double stiffness)
      : cameras_(cameras.begin(), cameras.end()), segments_(segments), stiffness_(stiffness) {
    for (Camera& camera : cameras_) {
      const SplineGrid grid = SplineGrid::For(camera.lens.width, camera.lens.height, kCells);
      camera.warp = {grid, std::vector<Vec2>(grid.Nodes(), Vec2::Zero())};
      firsts_.push_back(firsts_.back() + 2 * grid.Nodes());
    }
  }

  const std::vector<Camera>& Cameras() const { return cameras_; }

  // Goes on from the last fit. Each round trusts the ties less that the one before could not meet.
  void Fit(std::span<const Demand> demands, int rounds, const Context& context) {
    LeastSquares system(firsts_.back());
    for (int i = 0; i < std::ssize(cameras_); ++i) Regularise(system, i);
    std::vector<std::pair<int, size_t>> rows;
    for (size_t k = 0; k < demands.size(); ++k) {
      const Demand& demand = demands[k];
      const auto add = [&](const Vec2& direction) {
        AddPoint(system, demand.b, demand.unit_b, direction);
        AddPoint(system, demand.a, demand.unit_a, -demand.b_from_a.transpose() * direction);
        rows.emplace_back(system.End(direction.dot(demand.gap), 0), k);
      };
      if (demand.normal.isZero()) add(Vec2::UnitY());
      add(demand.normal.isZero() ? Vec2::UnitX() : demand.normal);
    }
    for (int round = 0; round < rounds; ++round) {
      const std::vector<double> misses = Misses(demands, cameras_);
      const double scale = std::max(4 * Median(misses), 2 * kInvisiblePx);
      for (const auto& [row, k] : rows) {
        system.SetWeight(row, demands[k].weight / (1 + Square(misses[k] / scale)));
      }
      system.Solve(40, unknowns_, context);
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
    const double cell = 1.0 * std::max(lens.width, lens.height) / kCells;
    for (const auto& [from, to] : segments_[photo]) {
      const int parts = Round(1.5 * (to - from).norm() / cell);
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
  std::vector<int> firsts_{0};  // Each photo's first unknown.
  Eigen::VectorXd unknowns_;
};

}  // namespace

std::vector<Camera> FitLocalWarps(Photos photos, std::span<const Camera> cameras,
                                  std::span<const Link> links, const Context& context) {
  if (cameras.size() != photos.size()) throw std::invalid_argument("each photo needs a camera");
  CheckLinks(links, cameras.size());
  std::vector<Camera> best(cameras.begin(), cameras.end());
  const std::vector<Demand> demands = Demands(cameras, links);
  std::vector<Demand> seen, unseen;
  for (size_t k = 0; k < demands.size(); ++k) (k % 4 == 0 ? unseen : seen).push_back(demands[k]);
  if (unseen.size() < 8) return best;
  const double invisible = std::max(kInvisiblePx, kInvisible * cameras[0].lens.Radius());
  const double before = Badness(Misses(unseen, cameras));
  if (before < 1.5 * invisible) return best;

  std::vector<std::vector<Segment>> segments(photos.size());
  context.ParallelFor(photos.size(), [&](size_t i) { segments[i] = FindSegments(*photos[i]); });
  std::vector<WarpFit> fits;
  fits.reserve(std::size(kStiffnesses));
  for (const double stiffness : kStiffnesses) fits.emplace_back(cameras, segments, stiffness);
  std::vector<double> after(fits.size());
  context.ParallelFor(fits.size(), [&](size_t k) {
    fits[k].Fit(seen, 3, context);
    after[k] = Badness(Misses(unseen, fits[k].Cameras()));
    fits[k].Fit(demands, 1, context);
  });
  // Each softer warp has to earn its freedom.
  double to_beat = std::min(0.85 * before, before - 0.4 * invisible);
  for (size_t k = 0; k < fits.size(); ++k) {
    if (after[k] >= to_beat || std::ranges::any_of(fits[k].Cameras(), IsTooSteep)) continue;
    best = fits[k].Cameras();
    to_beat = 0.92 * after[k];
  }
  return best;
}

}  // namespace panoloom
