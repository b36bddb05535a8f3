#pragma once

#include <span>

#include "panoloom/base/image.h"
#include "panoloom/camera/camera.h"

namespace panoloom {

enum class Projection { kPlanar, kCylindrical, kSpherical };

// A place on a projection's surface is in radians at its middle, x to the right and y down, with
// the origin on the world's z axis.
Vec3 SurfaceRay(Projection projection, const Vec2& place);
// NaN if the surface does not hold that ray.
Vec2 SurfacePlace(Projection projection, const Vec3& ray);

// The span of x after which the surface repeats; zero if it does not.
double SurfacePeriod(Projection projection);

struct Bounds {
  double left, top, right, bottom;
};

// The part of a surface that a photo covers; infinite if it has no end. On a surface that repeats,
// left and right may lie past ±π, and a photo that holds a pole spans all of it.
Bounds SurfaceBounds(Projection projection, const Camera& camera);

// A grid of pixels on a surface. Pixel p has its centre at the place (p + corner + 0.5) / scale.
struct Canvas {
  Projection projection = Projection::kPlanar;
  double scale = 1;
  Vec2 corner = Vec2::Zero();
  int width = 0, height = 0;

  Rect Area() const { return {0, 0, width, height}; }
  // Whether its right edge joins its left.
  bool Wraps() const { return std::abs(width - scale * SurfacePeriod(projection)) < 0.01; }
  Vec2 Place(const Vec2& pixel) const { return (pixel + corner + Vec2(0.5, 0.5)) / scale; }
  Vec2 Pixel(const Vec2& place) const { return scale * place - corner - Vec2(0.5, 0.5); }
  Vec3 ToWorld(const Vec2& pixel) const { return SurfaceRay(projection, Place(pixel)); }
  // Of the repeats, the one nearest to the canvas's middle.
  Vec2 ToPixel(const Vec3& ray) const;
};

}  // namespace panoloom
