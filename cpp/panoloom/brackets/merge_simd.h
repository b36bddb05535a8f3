#pragma once

#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// The entries of a table of light, from black to white: sixteen to a grey level.
inline constexpr int kLights = 255 * 16 + 1;

// Adds the weighted radiance of one shot to the sums, and its weights to the total. `exposure` is a
// factor, from one up. Where `insets` is negative, the shot adds nothing.
void AddShot(ConstPlanes values, float full_scale, const float* lights, float exposure,
             const Plane& trust, const Plane& insets, Planes sums, Plane& total);

// From those sums to the samples of warp/radiance.h.
void EncodeRadiance(const Plane& total, Planes sums);

}  // namespace panoloom::simd
