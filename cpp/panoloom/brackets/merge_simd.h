#pragma once

#include "panoloom/base/raster.h"
#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// The entries of a table of light, from black to white: sixteen to a grey level.
inline constexpr int kLights = 255 * 16 + 1;

// A shot adds nothing where the brighter ones weigh this many times its exposure. It would only
// bring in its grain, and whole tiles of it need not be read.
inline constexpr float kAmple = 3;

// The tile from (left, top) on of a photograph that holds all of it.
void LoadTile(const Raster& photo, int left, int top, Planes out);

// Adds the weighted radiance of the next darker shot to the sums, and its weights to the total.
// `exposure` is a factor, from one up. Where `insets` is negative, the shot adds nothing. Near
// black, `least_rise` of its weight is left.
void AddShot(ConstPlanes values, float full_scale, const float* lights, float exposure,
             float least_rise, const Plane& trust, const Plane& insets, Planes sums, Plane& total);

// From those sums to the samples of warp/radiance.h.
void EncodeRadiance(const Plane& total, Planes sums);

}  // namespace panoloom::simd
