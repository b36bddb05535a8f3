#include "panoloom/compose/zones.h"

namespace panoloom {
namespace {

// In spacings: neighbouring centres lie one to two apart, and a Gaussian this wide hides them.
constexpr double kTouching = 2, kBlur = 0.8;

}  // namespace

// Farthest-point sampling: each zone starts at the place that is farthest from all earlier ones.
Zones::Zones(std::span<const Vec3> places, double spacing, int most)
    : zones_(places.size()), spacing_(spacing) {
  std::vector<double> squares(places.size(), HUGE_VAL);
  int count = 0;
  auto farthest = squares.begin();
  for (; count < most && *farthest > Square(spacing); ++count) {
    const Vec3& seed = places[farthest - squares.begin()];
    for (size_t k = 0; k < places.size(); ++k) {
      const double square = (places[k] - seed).squaredNorm();
      if (square < squares[k]) squares[k] = square, zones_[k] = count;
    }
    farthest = std::ranges::max_element(squares);
  }
  spacing_ = std::max(spacing_, std::sqrt(*farthest));

  centres_.assign(count, Vec3::Zero());
  std::vector<double> sizes(count);
  for (size_t k = 0; k < places.size(); ++k) centres_[zones_[k]] += places[k], ++sizes[zones_[k]];
  for (int zone = 0; zone < count; ++zone) centres_[zone] /= sizes[zone];
}

bool Zones::Touch(int a, int b) const {
  return (centres_[a] - centres_[b]).squaredNorm() < Square(kTouching * spacing_);
}

double Zones::Interpolate(const Eigen::VectorXd& values, const Vec3& place) const {
  Eigen::ArrayXd squares(Count());
  for (int zone = 0; zone < Count(); ++zone) squares[zone] = (centres_[zone] - place).squaredNorm();
  // Relative to the nearest, so that the weights do not vanish far from all zones.
  const Eigen::ArrayXd weights =
      ((squares.minCoeff() - squares) / (2 * Square(kBlur * spacing_))).exp();
  return (weights * values.array()).sum() / weights.sum();
}

}  // namespace panoloom
