#pragma once

#include "panoloom/base/raster.h"
#include "panoloom/warp/tile.h"

namespace panoloom::simd {

// Bilinear enlargement of a grid whose rows have slack; its edge repeats.
void Enlarge(View<const float> nodes, const Placement& placement, Plane& out);

// values = tone(values * gains) + offsets, for the one or three channels of a photograph in which
// a grey level is `unit`.
void CorrectTones(ConstPlanes gains, const Tone& tone, float unit, ConstPlanes offsets,
                  Planes values);

// values = values * gains + offsets, for one channel of data. The gain also acts on up to `black`
// of a positive value a second time, as Tone::toe does.
void CorrectLinear(const Plane& gains, float black, const Plane& offsets, Plane& values);

// How far each position lies inside a photo of that size, as Lens::Inset.
void Insets(const Plane& x, const Plane& y, int width, int height, Plane& out);

// Adds values * weights to the sums, and the weights to the total. NaN of no weight adds nothing.
void Accumulate(ConstPlanes values, const Plane& weights, Planes sums, Plane& total);

// Divides by the total; zero where that is zero.
void Normalise(const Plane& total, Planes sums);

// Rounds to the nearest sample of the format's type, and NaN to zero unless that is float. The
// bytes of a photograph get a dither of under half a step, against banding.
void Quantise(const Plane& values, const PixelFormat& format, void* out);

// The same for all of an 8-bit RGB photograph. `out` is a whole tile.
void Store(ConstPlanes values, View<Rgb> out);

}  // namespace panoloom::simd
