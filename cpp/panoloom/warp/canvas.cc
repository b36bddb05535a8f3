#include "panoloom/warp/canvas.h"

#include <Eigen/Geometry>
#include <limits>

namespace panoloom {

Vec3 SurfaceRay(Projection projection, const Vec2& place) {
  if (projection == Projection::kPlanar) return place.homogeneous();
  const double x = std::sin(place.x()), z = std::cos(place.x());
  if (projection == Projection::kCylindrical) return {x, place.y(), z};
  const double ring = std::cos(place.y());
  return {ring * x, std::sin(place.y()), ring * z};
}

Vec2 SurfacePlace(Projection projection, const Vec3& ray) {
  if (projection == Projection::kPlanar) {
    return ray.z() > 0 ? Vec2(ray.hnormalized())
                       : Vec2::Constant(std::numeric_limits<double>::quiet_NaN());
  }
  const double ring = std::sqrt(Square(ray.x()) + Square(ray.z()));
  return {std::atan2(ray.x(), ray.z()),
          projection == Projection::kCylindrical ? ray.y() / ring : std::atan2(ray.y(), ring)};
}

double SurfacePeriod(Projection projection) {
  return projection == Projection::kPlanar ? 0 : 2 * kPi;
}

Bounds SurfaceBounds(Projection projection, const Camera& camera) {
  const double period = SurfacePeriod(projection);
  const double middle = SurfacePlace(projection, camera.Axis()).x();
  Bounds bounds{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const Vec3& ray : camera.Outline(48)) {
    Vec2 place = SurfacePlace(projection, ray);
    if (place.hasNaN()) return {-HUGE_VAL, -HUGE_VAL, HUGE_VAL, HUGE_VAL};
    if (period > 0) place.x() = middle + std::remainder(place.x() - middle, period);
    bounds = {std::min(bounds.left, place.x()), std::min(bounds.top, place.y()),
              std::max(bounds.right, place.x()), std::max(bounds.bottom, place.y())};
  }
  // The outline does not show that a pole lies inside it.
  for (const double down : {-1.0, 1.0}) {
    if (period == 0 || !camera.Sees({0, down, 0})) continue;
    const double pole = SurfacePlace(projection, {0, down, 0}).y();
    bounds = {-kPi, std::min(bounds.top, pole), kPi, std::max(bounds.bottom, pole)};
  }
  return bounds;
}

Vec2 Canvas::ToPixel(const Vec3& ray) const {
  Vec2 pixel = Pixel(SurfacePlace(projection, ray));
  if (const double period = scale * SurfacePeriod(projection); period > 0) {
    pixel.x() -= period * std::floor((pixel.x() + 0.5 - 0.5 * width) / period + 0.5);
  }
  return pixel;
}

}  // namespace panoloom
