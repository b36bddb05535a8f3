// What a stage's positions, or only the order of its tiles, say about the shifts between them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/base/maths.h"

namespace panoloom {

// What is known of where the stage stood for one tile. The pixels overrule it.
struct Station {
  int scan = 0;  // Only the stations of one scan can be compared.
  // Along the stage's own axes, which may be swapped, mirrored or turned against the tile's.
  std::optional<Vec2> position;
  bool in_pixels = false;     // Or else in a unit that is not known, such as columns and rows.
  std::optional<int> number;  // Its place in the order in which the tiles were taken.
};

// A shift that was measured: where tile b's first pixel lies in tile a.
struct Step {
  int a = 0, b = 0;
  Vec2 shift = Vec2::Zero();
  bool sure = true;
};

struct StageModel {
  // Where each tile's first pixel should lie, if that is known.
  std::vector<std::optional<Vec2>> places;
  double sigma_px = 0;  // Of a step, along each axis.
  // The steps that bear it out, along whichever of its directions has fewer.
  int support = 0;
  bool stated = false;  // Whether someone gave the positions in pixels.

  bool IsFirm() const { return support >= 3; }  // Any two steps fit some stage.
  Vec2 Expected(int a, int b) const { return *places[b] - *places[a]; }
};

// The linear map from positions to pixels that most steps agree with. Without positions, it finds
// the raster or snake in which the numbers run. Gives nothing if the steps bear out no such thing.
std::optional<StageModel> FitStage(std::span<const Station> stations, std::span<const Step> steps,
                                   const Vec2& tile_size);

// Each tile with its nearest neighbours to the right and below, along the stage's axes.
std::vector<std::pair<int, int>> Neighbours(std::span<const std::optional<Vec2>> places);

}  // namespace panoloom
