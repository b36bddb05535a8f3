// The map between two photos before their cameras are known. Positions count from the middle of
// each photo, in half diagonals.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/maths.h"

namespace panoloom {

struct Correspondence {
  Vec2 a, b;
  Mat2 similarity;   // From a's keypoint to b's; zero for all points if unknown.
  double tolerance;  // How far an inlier may miss, in b.
};

// A homography between two photos that share the division model of distortion, p / (1 + lambda
// |p|²).
struct PairMap {
  Mat3 b_from_a = Mat3::Identity();
  double lambda = 0;

  // NaN beyond the horizon.
  Vec2 operator()(const Vec2& a) const;
  PairMap Inverse() const;
  // Whether it neither mirrors nor collapses the surroundings of a point.
  bool IsSoundAt(const Vec2& a) const;
};

// Least squares over the chosen points, two or more. What they leave open, as a thin overlap does,
// stays near a similarity.
PairMap FitPairMap(std::span<const Correspondence> points, std::span<const int> chosen,
                   double lambda);

struct Consensus {
  PairMap map;
  std::vector<int> inliers;
  double score = 0;  // Each inlier adds up to one, by how well it fits.
};

// RANSAC, on points sorted from the most trusted. The same points always give the same result.
Consensus FindConsensus(std::span<const Correspondence> points);

}  // namespace panoloom
