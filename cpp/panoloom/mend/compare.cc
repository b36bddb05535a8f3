#include "panoloom/mend/compare.h"

#include <Eigen/LU>

namespace panoloom {
namespace {

// The window spans about what the blend mixes across a seam, and a little more.
constexpr int kReach = 10, kSide = 2 * kReach;
// Sites lie so far apart that their middles just touch.
constexpr int kMiddle = 8;
// Haze and tone curves change the contrast by up to this factor.
constexpr double kFreeContrast = 1.3;
// Of the gradients' energy. It keeps a step from running along an edge.
constexpr double kDamping = 0.02;

using Square2d = Eigen::Array<float, kSide, kSide>;

// The symmetric part of the weighted sum of ∇p ∇qᵀ.
Mat2 Tensor(const Sight<Square2d>& p, const Sight<Square2d>& q, const Square2d& weights) {
  const double xy = 0.5 * (weights * (p.x * q.y + p.y * q.x)).sum();
  return Mat2{{(weights * p.x * q.x).sum(), xy}, {xy, (weights * p.y * q.y).sum()}};
}

// The difference of its eigenvalues.
double Anisotropy(const Mat2& tensor) {
  return std::sqrt(Square(tensor(0, 0) - tensor(1, 1)) + 4 * Square(tensor(0, 1)));
}

}  // namespace

Eigen::ArrayXf HannWindow(int side) {
  const Eigen::ArrayXf angles = Eigen::ArrayXf::LinSpaced(side, 1, side) * kPi / (side + 1);
  return angles.sin().square() * 2 / (side + 1);
}

double Comparison::Glare() const {
  // From where each measure begins to count, to where it counts in full.
  constexpr std::pair kMisfit{3.0, 10.0}, kAgreement{0.9, 0.6}, kCoherence{0.0, 0.45};
  // In grey levels, of a clear line; and what a texture counts against a line.
  constexpr double kClear = 15, kTexture = 0.3;
  const auto ramp = [](double value, const std::pair<double, double>& ends) {
    return std::clamp((value - ends.first) / (ends.second - ends.first), 0.0, 1.0);
  };
  return std::sqrt(misfit / kClear) * ramp(misfit, kMisfit) * ramp(agreement, kAgreement) *
         std::lerp(kTexture, 1.0, ramp(coherence, kCoherence));
}

Comparison Compare(CloseUp& in_a, CloseUp& in_b, const Point& place, const Point& shift) {
  static const Square2d kWindow =
      HannWindow(kSide).matrix() * HannWindow(kSide).matrix().transpose();
  auto a = Sight<Square2d>::Of(in_a, Around(place, kReach));
  auto b = Sight<Square2d>::Of(in_b, Around(place + shift, kReach));
  Square2d weights = kWindow;
  ZeroUnseen(a, b, weights);
  if (weights.sum() < kLeastSeen) return {};
  weights /= weights.sum();
  const auto mean = [&](const auto& values) { return (weights * values).sum(); };
  const float mean_a = mean(a.value), mean_b = mean(b.value);
  a.value -= mean_a;
  b.value -= mean_b;
  const double spread_a = std::sqrt(mean(a.value.square())) + kNoise;
  const double spread_b = std::sqrt(mean(b.value.square())) + kNoise;
  const auto gain = static_cast<float>(
      std::sqrt(std::clamp(spread_a / spread_b, 1 / kFreeContrast, kFreeContrast)));
  const Square2d difference = a.value / gain - b.value * gain;

  const Mat2 own_a = Tensor(a, a, weights), own_b = Tensor(b, b, weights);
  const Mat2 shared = Tensor(a, b, weights), mixed = 0.25 * (own_a + own_b + 2 * shared);
  const Mat2& edgier = Anisotropy(own_a) > Anisotropy(own_b) ? own_a : own_b;
  const Vec2 pull(0.5 * mean((a.x + b.x) * difference), 0.5 * mean((a.y + b.y) * difference));
  const double damping = kNoise + kDamping * mixed.trace();
  return {
      .misfit = std::sqrt(mean(difference.square())),
      .agreement = shared.trace() / std::sqrt((own_a.trace() + kNoise) * (own_b.trace() + kNoise)),
      .coherence = Anisotropy(edgier) / (edgier.trace() + kNoise),
      .tone = mean_a - mean_b,
      .texture = std::min(spread_a, spread_b),
      .central =
          std::sqrt(difference.block<kMiddle, kMiddle>(kReach - kMiddle / 2, kReach - kMiddle / 2)
                        .square()
                        .mean()),
      .shared = shared,
      .step = (mixed + damping * Mat2::Identity()).inverse() * pull};
}

}  // namespace panoloom
