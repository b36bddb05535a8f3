#include "panoloom/geometry/homography.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <Eigen/LU>
#include <limits>

namespace panoloom {
namespace {

using Points = std::span<const Correspondence>;

// Refitting settles within a few rounds. Each looks this many tolerances out for more inliers.
constexpr int kMostRefits = 6;
constexpr double kWiderGate = 2;
// Relative misses of a right match from its seed's similarity, which perspective causes: in its
// place, and in its own scale and angle.
constexpr double kPlaceSlack = 0.45, kShapeSlack = 0.6;
// RANSAC stops at this chance of having missed the best, or after so many trials.
constexpr double kMissChance = 1e-3;
constexpr int kBlindTrials = 20000, kGuidedTrials = 500, kTrialsPerSeed = 4;
// That a sample from an inlier succeeds: if guided; and if blind, given that all are inliers.
constexpr double kGuidedSuccess = 0.33, kBlindSuccess = 0.5;
// Refitting seldom lifts a sample to the best from below this share of its score.
constexpr double kWorthRefitting = 0.7;
// Lambda goes in steps from a fisheye's to strong pincushion, while each gains more than chance
// would, and only with twice the points that a homography needs.
constexpr double kLambdaStep = 0.08, kLeastLambda = -0.7, kMostLambda = 0.2;
constexpr double kChanceFactor = 1.01, kChanceScore = 0.2;
constexpr size_t kFewestForLambda = 8;

Vec2 Undistort(const Vec2& point, double lambda) {
  return point / (1 + lambda * point.squaredNorm());
}

Mat3 Shift(const Vec2& by) { return Eigen::Affine2d(Eigen::Translation2d(by)).matrix(); }

Consensus Score(Points points, const PairMap& map, double slack) {
  Consensus consensus{map, {}, 0};
  for (int i = 0; i < std::ssize(points); ++i) {
    const Correspondence& point = points[i];
    const double miss = (map(point.a) - point.b).squaredNorm() / Square(slack * point.tolerance);
    if (miss < 1) {
      consensus.inliers.push_back(i);
      consensus.score += 1 - miss;
    }
  }
  return consensus;
}

// Refits for as long as that helps. A wider gate lets the inliers grow outwards.
Consensus Improve(Points points, Consensus consensus, double lambda) {
  for (int round = 0; round < kMostRefits && consensus.inliers.size() >= 3; ++round) {
    const PairMap fitted = FitPairMap(points, consensus.inliers, lambda);
    const std::vector<int> near = Score(points, fitted, kWiderGate).inliers;
    Consensus next = Score(points, fitted, 1);
    if (near.size() > next.inliers.size()) {
      Consensus grown = Score(points, FitPairMap(points, near, lambda), 1);
      if (grown.score > next.score) next = std::move(grown);
    }
    const bool settled = next.inliers.size() <= consensus.inliers.size();
    if (round > 0 && next.score <= consensus.score) break;
    consensus = std::move(next);
    if (settled) break;
  }
  return consensus;
}

// A match and up to three more that lie roughly where its own scale and angle put them. Among
// those, far more are right than among all.
std::vector<int> DrawSample(Points points, int first, Random& random) {
  const Correspondence& seed = points[first];
  std::vector<int> fitting;
  for (int k = 0; seed.similarity.isZero() && k < 3; ++k)
    fitting.push_back(random.Below(points.size()));
  for (int i = 0; !seed.similarity.isZero() && i < std::ssize(points); ++i) {
    const Vec2 expected = seed.similarity * (points[i].a - seed.a);
    if ((points[i].b - seed.b - expected).squaredNorm() <
            Square(kPlaceSlack) * expected.squaredNorm() &&
        (points[i].similarity - seed.similarity).squaredNorm() <
            Square(kShapeSlack) * seed.similarity.squaredNorm()) {
      fitting.push_back(i);
    }
  }
  std::vector<int> sample{first};
  while (sample.size() < 4 && !fitting.empty()) {
    std::swap(fitting[random.Below(fitting.size())], fitting.back());
    sample.push_back(fitting.back());
    fitting.pop_back();
  }
  return sample;
}

}  // namespace

Vec2 PairMap::operator()(const Vec2& a) const {
  const Vec3 mapped = b_from_a * Undistort(a, lambda).homogeneous();
  if (!(mapped.z() > 0)) return Vec2::Constant(std::numeric_limits<double>::quiet_NaN());
  const Vec2 b = mapped.hnormalized();
  return lambda == 0 ? b : Vec2(2 * b / (1 + std::sqrt(1 - 4 * lambda * b.squaredNorm())));
}

PairMap PairMap::Inverse() const { return {b_from_a.inverse(), lambda}; }

bool PairMap::IsSoundAt(const Vec2& a) const {
  // SIFT matches nothing across a greater zoom or stretch.
  constexpr double kStep = 1e-4, kMaxZoom = 10, kMaxStretch = 3.5;
  const Vec2 here = (*this)(a);
  Mat2 jacobian;
  jacobian << (*this)(a + Vec2(kStep, 0)) - here, (*this)(a + Vec2(0, kStep)) - here;
  jacobian /= kStep;
  const double area = jacobian.determinant();
  return area > 1 / Square(kMaxZoom) && area < Square(kMaxZoom) &&
         jacobian.squaredNorm() < (kMaxStretch + 1 / kMaxStretch) * area;
}

PairMap FitPairMap(Points points, std::span<const int> chosen, double lambda) {
  using Row = Eigen::Matrix<double, 8, 1>;
  Vec2 mean_a = Vec2::Zero(), mean_b = Vec2::Zero();
  for (const int i : chosen) {
    mean_a += Undistort(points[i].a, lambda) / chosen.size();
    mean_b += Undistort(points[i].b, lambda) / chosen.size();
  }
  Eigen::Matrix<double, 8, 8> normal = Eigen::Matrix<double, 8, 8>::Zero();
  Row right = Row::Zero();
  const auto add = [&](const Row& row, double target) {
    normal.noalias() += row * row.transpose();
    right += target * row;
  };
  for (const int i : chosen) {
    const Vec2 a = Undistort(points[i].a, lambda) - mean_a;
    const Vec2 b = Undistort(points[i].b, lambda) - mean_b;
    add({a.x(), a.y(), 1, 0, 0, 0, -a.x() * b.x(), -a.y() * b.x()}, b.x());
    add({0, 0, 0, a.x(), a.y(), 1, -a.x() * b.y(), -a.y() * b.y()}, b.y());
  }
  constexpr double kPull = 0.005;  // A point's noise over the likely size of these terms.
  add({kPull, 0, 0, 0, -kPull, 0, 0, 0}, 0);
  add({0, kPull, 0, kPull, 0, 0, 0, 0}, 0);
  add(kPull * Row::Unit(6), 0);
  add(kPull * Row::Unit(7), 0);
  const Row h = normal.ldlt().solve(right);
  const Mat3 centred{{h[0], h[1], h[2]}, {h[3], h[4], h[5]}, {h[6], h[7], 1}};
  return {Shift(mean_b) * centred * Shift(-mean_a), lambda};
}

Consensus FindConsensus(Points points) {
  const int count = static_cast<int>(points.size());
  Random random(count);
  Consensus best;
  const bool blind = count > 0 && points[0].similarity.isZero();
  double trials = blind ? kBlindTrials : std::min(kTrialsPerSeed * count, kGuidedTrials);
  for (int trial = 0; trial < trials; ++trial) {
    const std::vector<int> sample = DrawSample(points, trial % count, random);
    if (sample.size() < 3) continue;
    const PairMap map = FitPairMap(points, sample, 0);
    if (!map.IsSoundAt(points[sample[0]].a)) continue;
    Consensus consensus = Score(points, map, 1);
    if (consensus.score <= kWorthRefitting * best.score) continue;
    consensus = Improve(points, std::move(consensus), 0);
    if (consensus.score <= best.score) continue;
    best = std::move(consensus);
    const double share = 1.0 * best.inliers.size() / count;
    const double chance = share * (blind ? kBlindSuccess * std::pow(share, 3) : kGuidedSuccess);
    trials = std::min(trials, std::log(kMissChance) / std::log1p(-chance));
  }
  // Without distortion, the ties along the borders of a wide lens are lost.
  for (const double step : {-kLambdaStep, kLambdaStep}) {
    while (best.inliers.size() >= kFewestForLambda && best.map.lambda + step > kLeastLambda &&
           best.map.lambda + step < kMostLambda) {
      Consensus distorted = Improve(points, best, best.map.lambda + step);
      if (distorted.score < kChanceFactor * best.score + kChanceScore) break;
      best = std::move(distorted);
    }
  }
  return best;
}

}  // namespace panoloom
