#pragma once

#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// Bilinear enlargement of a grid whose rows have slack; its edge repeats.
void Enlarge(View<const float> nodes, const Placement& placement, Plane& out);

// out = tone(colours * gains) + offsets, in place.
void Correct(const Colours& gains, const Tone& tone, const Colours& offsets, Colours& colours);

// How far each position lies inside a photo of that size, as Lens::Inset.
void Insets(const Plane& x, const Plane& y, int width, int height, Plane& out);

// Adds colours * weights to the sums, and the weights to the total.
void Accumulate(const Colours& colours, const Plane& weights, Colours& sums, Plane& total);

// Divides by the total; black where that is zero.
void Normalise(const Plane& total, Colours& sums);

// Rounds to bytes, with a dither of under half a step against banding. `out` is a whole tile.
void Store(const Colours& colours, View<Rgb> out);

}  // namespace panoloom::simd
