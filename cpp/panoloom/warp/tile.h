// All drawing goes through tiles that are fixed to the canvas, so a pixel comes out the same
// whichever region or thread asked for it.
#pragma once

#include <array>
#include <span>

#include "panoloom/base/image.h"

namespace panoloom {

inline constexpr int kTileWidth = 64, kTileHeight = 32, kTileArea = kTileWidth * kTileHeight;

struct alignas(64) Plane : std::array<float, kTileArea> {};
// One for each channel, in the units of the photos' samples.
using Planes = std::span<Plane>;
using ConstPlanes = std::span<const Plane>;

// kCubic is Keys' with a = -0.75. kNearest makes up no value.
enum class Interpolation { kCubic, kLinear, kNearest };

// Where a tile lies among the nodes of a coarser grid: its first pixel, and one pixel's size.
struct Placement {
  float x, y, step;
};

// How the pixels of a photograph take a gain. Values are in grey levels, from 0 to 255.
struct Tone {
  // A gain in linear light scales a stored value plus this much: 14 for sRGB, 0 for a pure power.
  float toe = 0;
  // From 0 to 1: how far near-white resists darkening, as it must if it is clipped.
  float white = 0;
  // The photo's brightest value. What a gain would push past white is rolled off to end there.
  float peak = 0;
  // As `white`, for each channel where it is clipped in a colour, such as the blue of a sky.
  std::array<float, 3> clipped{};
};

}  // namespace panoloom
