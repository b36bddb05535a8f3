#pragma once

#include <array>
#include <vector>

#include "panoloom/base/image.h"

namespace panoloom {

inline constexpr int kScalesPerOctave = 3;
inline constexpr double kBaseSigma = 1.6;

// Image k is blurred by kBaseSigma * 2^(k / kScalesPerOctave). Pixel x of an octave is pixel 2x of
// the one before.
using Octave = std::array<Grey, kScalesPerOctave + 3>;

// With `doubled`, pixel 2x of the first octave is pixel x of `image`.
std::vector<Octave> BuildScaleSpace(const Grey& image, bool doubled);

// An extremum of the differences of Gaussians, in pixels of its octave.
struct Blob {
  int octave;
  float x, y;
  float scale;     // The fractional index of its image in the octave.
  float contrast;  // In grey levels.
};

// Blobs that are well placed: those along edges are left out.
std::vector<Blob> FindBlobs(const std::vector<Octave>& octaves, double min_contrast);

}  // namespace panoloom
