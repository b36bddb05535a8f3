#pragma once

#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// Keys' cubic with a = -0.75 at the positions (x, y). The photo's edge repeats for
// kBicubicReach pixels; further out, and for NaN, the colour is black. Rows need no slack.
inline constexpr int kBicubicReach = 3;
void SampleBicubic(PhotoView photo, const Plane& x, const Plane& y, Colours& out);
// The same for 16 bits, times `unit`.
void SampleDeepBicubic(View<const Rgb16> photo, float unit, const Plane& x, const Plane& y,
                       Colours& out);

}  // namespace panoloom::simd
