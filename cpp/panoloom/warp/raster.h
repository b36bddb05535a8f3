// The pixels that are drawn from, and those that are drawn into.
#pragma once

#include "panoloom/warp/tile.h"

namespace panoloom {

// A photo at any size, in one of two depths.
struct Raster {
  PhotoView bytes;
  View<const Rgb16> words;
  int white = 65535;  // Of the words.

  Rect Bounds() const { return words.data != nullptr ? words.Bounds() : bytes.Bounds(); }
};

struct Target {
  void* data = nullptr;
  int width = 0, height = 0;
  ptrdiff_t stride = 0;  // In bytes.
  // Grey, grey and alpha, RGB or RGBA. Alpha is full where something was shot.
  int channels = 3;
  // Samples are 16-bit, up to this value, if it is not zero.
  int deep_white = 0;

  static Target Of(View<Rgb> view) { return {view.data, view.width, view.height, 3 * view.stride}; }
  Rect Bounds() const { return {0, 0, width, height}; }
};

// Rounds a tile into `out`, whose top-left pixel lies at (out_x, out_y) of the tile. `cover` is
// above zero where something was shot, or null if that is everywhere.
void StoreTile(const Colours& colours, const Plane* cover, int out_x, int out_y, const Target& out);

}  // namespace panoloom
