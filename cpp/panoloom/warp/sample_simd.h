#pragma once

#include "panoloom/base/raster.h"
#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// The photo's edge repeats for this many pixels. Further out, and at NaN, samples are zero.
inline constexpr int kSampleReach = 3;

// Each channel of the photo at the positions (x, y), in the photo's own units. Beside a pixel
// without data the nearest one is taken, so that holes do not grow. Rows need no slack.
void Sample(const Raster& photo, Interpolation interpolation, const Plane& x, const Plane& y,
            Planes out);

}  // namespace panoloom::simd
