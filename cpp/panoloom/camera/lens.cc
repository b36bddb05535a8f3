#include "panoloom/camera/lens.h"

namespace panoloom {
namespace {

// A rectilinear lens sees up to the angle with this cotangent, about 88°.
constexpr double kLeastDepth = 0.03;
constexpr double kWidestFisheyeAngle = 0.9 * kPi;

// The distorted radius for an ideal one, both in half diagonals, and its derivatives.
struct Radial {
  double radius, slope, by_k1, by_k2;
};

// The polynomial holds up to p = 1.5, or to where its slope has fallen to a quarter.
double LastSquaredRadius(double k1, double k2) {
  constexpr double kFarthest = 2.25, kFall = 0.75;
  const double discriminant = 9 * k1 * k1 - 20 * k2 * kFall;
  if (discriminant < 0) return kFarthest;
  const double divisor = std::sqrt(discriminant) - 3 * k1;
  return divisor * kFarthest > 2 * kFall ? 2 * kFall / divisor : kFarthest;
}

Radial Distort(double p, double k1, double k2) {
  // The first test spares the root for every ordinary lens and pixel.
  const bool safe = p < 1.5 && 3 * std::abs(k1) * p * p + 5 * std::abs(k2) * Square(p * p) < 0.75;
  const double held = safe ? p : std::min(p, std::sqrt(LastSquaredRadius(k1, k2)));
  const double s = held * held, beyond = p - held;
  const double by_k1 = s * (held + 3 * beyond), by_k2 = s * s * (held + 5 * beyond);
  return {p + k1 * by_k1 + k2 * by_k2, 1 + s * (3 * k1 + 5 * k2 * s), by_k1, by_k2};
}

}  // namespace

bool Lens::Faces(const Vec3& ray) const {
  if (kind == LensKind::kFisheye) return ray.z() > std::cos(kWidestFisheyeAngle) * ray.norm();
  return ray.z() > 0 && Square(ray.z()) > Square(kLeastDepth) * ray.head<2>().squaredNorm();
}

Vec2 Lens::Project(const Vec3& ray, Jacobians* jacobians) const {
  const double off_axis = std::max(ray.head<2>().norm(), 1e-100);
  const Vec2 outward = off_axis > 1e-100 ? Vec2(ray.head<2>() / off_axis) : Vec2::UnitX();
  // The ideal radius in focal lengths, and its derivatives by off_axis and z.
  double ideal = 0, by_off_axis = 0, by_z = 0;
  if (kind == LensKind::kFisheye) {
    ideal = std::atan2(off_axis, ray.z());
    by_off_axis = ray.z() / ray.squaredNorm();
    by_z = -off_axis / ray.squaredNorm();
  } else {
    by_off_axis = 1 / std::max(ray.z(), kLeastDepth * off_axis);
    ideal = off_axis * by_off_axis;
    by_z = -ideal * by_off_axis;
  }
  const double radius = Radius();
  const Radial radial = Distort(focal * ideal / radius, k1, k2);
  if (jacobians != nullptr) {
    const Vec2 by_ideal = focal * radial.slope * outward;
    const Mat2 sideways = Mat2::Identity() - outward * outward.transpose();
    jacobians->ray << by_off_axis * by_ideal * outward.transpose() +
                          radius * radial.radius / off_axis * sideways,
        by_z * by_ideal;
    jacobians->lens << ideal * by_ideal, radius * radial.by_k1 * outward,
        radius * radial.by_k2 * outward, Mat2::Identity();
  }
  return Middle() + shift + radius * radial.radius * outward;
}

Vec3 Lens::Unproject(const Vec2& pixel) const {
  const Vec2 offset = pixel - Middle() - shift;
  const double length = offset.norm();
  if (length == 0) return Vec3::UnitZ();
  const double radius = Radius(), distorted = length / radius;
  double p = distorted;
  for (int step = 0; step < 20; ++step) {
    const Radial radial = Distort(p, k1, k2);
    const double change = (radial.radius - distorted) / radial.slope;
    p = std::max(p - change, 0.5 * p);
    if (std::abs(change) < 1e-6) break;  // Newton's next change would be near 1e-12.
  }
  const double ideal = p * radius / focal;
  const bool fisheye = kind == LensKind::kFisheye;
  const Vec2 sideways = (fisheye ? std::sin(ideal) : ideal) / length * offset;
  return {sideways.x(), sideways.y(), fisheye ? std::cos(ideal) : 1};
}

}  // namespace panoloom
