// The proxies, corrected and warped onto a grid that is much coarser than the picture.
#pragma once

#include <span>
#include <vector>

#include "panoloom/compose/exposure.h"
#include "panoloom/compose/patch.h"
#include "panoloom/warp/tile.h"
#include "panoloom/warp/warp.h"

namespace panoloom {

// One node of the grid, as one photo sees it.
struct Site {
  // Claims from this one up are deep: the photo covers all picture pixels around the node. Lower
  // ones lie on its fringe, and only win where no photo is deep.
  static constexpr int kDeep = 256;
  // The claim of what the user wants kept, which no seam may take away.
  static constexpr int kKept = 65535;

  Rgb colour{};
  bool clipped = false;
  uint16_t claim = 0;  // Zero outside; rises towards the middle of the photo.
  uint8_t depth = 0;   // Whole nodes inside the edge, plus one; zero outside the photo.
  bool owned = false;  // The picture is drawn from this photo here.
};

// Smooth values over part of the grid, at every `step`th node from (left, top).
struct Field {
  Image<float> nodes;
  int left = 0, top = 0, step = 1;

  // `on_grid` places the tile on the grid.
  void Enlarge(const Placement& on_grid, Plane& out) const;
  // The value at a point of the grid, in the repeat that is nearest. The edge goes on outside.
  float At(float x, float y, int period) const;
};

using ColourField = std::array<Field, 3>;

struct Layer {
  Patch<Site> sites;
  ColourField gains;
  Tone tone;

  // The smallest rectangle round the owned sites.
  Rect OwnedRect() const;
};

// `rect` is the part of the grid to cover.
Layer MakeLayer(const Canvas& grid, const Rect& rect, const Reduced& proxy, const Camera& camera,
                const Exposure& exposure);

struct LayerPair {
  int a, b;
  Rect rect;  // Where both lie.
};

std::vector<LayerPair> MeetingPairs(std::span<const Rect> rects, int period);

}  // namespace panoloom
