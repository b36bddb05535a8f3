// The pixels that are drawn into, and how a tile's values become theirs.
#pragma once

#include <optional>
#include <vector>

#include "panoloom/base/raster.h"
#include "panoloom/warp/tile.h"

namespace panoloom {

// A linear map for each channel: (value - black) * gain.
struct Window {
  std::vector<float> black, gain;

  static Window Scaling(int channels, float gain) {
    return {std::vector<float>(channels), std::vector<float>(channels, gain)};
  }
  // Too few channels are repeated in turn, and too many are averaged in turn.
  void Apply(ConstPlanes in, Planes out) const;
};

struct Target {
  void* data = nullptr;
  int width = 0, height = 0;
  ptrdiff_t stride = 0;  // In bytes.
  PixelFormat format;
  // Whether each pixel ends in one more sample, which is full where something was shot.
  bool alpha = false;
  // Without one, the target has the photos' channels, and takes their values as they are.
  std::optional<Window> window;
  // For what was not shot: a value for each of the photos' channels, or none for zero.
  std::vector<float> background;

  static Target Of(View<Rgb> view) { return {view.data, view.width, view.height, 3 * view.stride}; }
  Rect Bounds() const { return {0, 0, width, height}; }
};

// Rounds a tile, which has the target's channels, into `out`, whose top-left pixel lies at
// (out_x, out_y) of the tile. `cover` is above zero where something was shot, or null if that is
// everywhere. Elsewhere float data is NaN, and other samples are zero unless `out` has a
// background, which the tile must already hold.
void StoreTile(Planes tile, const Plane* cover, int out_x, int out_y, const Target& out);

}  // namespace panoloom
