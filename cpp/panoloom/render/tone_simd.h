// Kernels on tiles that hold radiance, as warp/radiance.h describes it.
#pragma once

#include <utility>

#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// Brightness is counted in stops from 0 to kStops - 1, of which this one is kRadianceWhite.
inline constexpr int kStops = 28, kWhiteStop = 24;

// The brightness of each pixel, no lower than `darkest`. Returns the least and the greatest.
std::pair<float, float> StopsOf(ConstPlanes values, Plane& stops, float darkest = 0);

// Adds the gains of one stop to the pixels that lie within a stop of it, the nearer the more.
void AddGains(const Plane& stops, float stop, const Plane& gains, Plane& sums);

// Through a camera's curve to 16 bits. The gains act on the square root of the light.
void Develop(const Plane& gains, Plane& values);

// To linear light, in which kRadianceWhite becomes `white`.
void DecodeRadiance(float white, Plane& values);

}  // namespace panoloom::simd
