// Which photos overlap, by their cameras alone.
#pragma once

#include <span>
#include <vector>

#include "panoloom/camera/camera.h"

namespace panoloom {

struct Overlap {
  int a, b;      // a < b.
  double share;  // Of the photo that is more covered by the other.
};

// A cone round a bundle of rays.
struct Cone {
  Vec3 axis = Vec3::UnitZ();
  double angle = kPi;

  // Round everything that a camera sees.
  static Cone Of(const Camera& camera);
  bool Meets(const Cone& other) const {
    return angle + other.angle >= kPi || axis.dot(other.axis) >= std::cos(angle + other.angle);
  }
};

inline double AngleBetween(const Vec3& a, const Vec3& b) {
  return 2 * std::asin(std::min(0.5 * (a.normalized() - b.normalized()).norm(), 1.0));
}

// The pixels in the middle of each of side x side cells of a photo.
std::vector<Vec2> PixelGrid(const Lens& lens, int side);

// All overlapping pairs, with each photo enlarged by `margin` half diagonals.
std::vector<Overlap> FindOverlaps(std::span<const Camera> cameras, double margin);

// The overlaps worth measuring: a photo needs only one of several partners that show nearly the
// same. They join all that overlaps, and are few for each photo, however densely those were shot.
std::vector<Overlap> DistinctOverlaps(std::span<const Camera> cameras, double margin);

// How unlike two views are: the farthest that a corner of a moves in b, in half diagonals, taking
// the nearest quarter turn. Large if the views are far apart.
double ViewDistance(const Camera& a, const Camera& b);

}  // namespace panoloom
