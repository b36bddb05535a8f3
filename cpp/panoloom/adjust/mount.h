// Flat cameras that share one mount, as on a stage or a rail.
#pragma once

#include <complex>

#include "panoloom/adjust/model.h"

namespace panoloom {

// The homography of a mount that is tipped against its subject.
inline Mat3 Keystone(const Vec2& tilt) {
  return Mat3{{1, 0, 0}, {0, 1, 0}, {tilt.x(), tilt.y(), 1}};
}

// The tilt that would give a camera its keystone.
Vec2 TiltOf(const Camera& camera);

// The scale and angle of a camera's pixels against those of another.
std::complex<double> Departure(const Camera& camera, const Camera& anchor);

// The pose nearest to a camera's that has this tilt and the anchor's scale; for a shift, also its
// angle.
Mat3 OnMount(const Camera& camera, const Camera& anchor, const Vec2& tilt, Motion motion);

}  // namespace panoloom
