// Links the tiles of one scan where their features could not, or were misled.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "panoloom/adjust/pose_prior.h"
#include "panoloom/tiles/correlator.h"
#include "panoloom/tiles/stage.h"

namespace panoloom {

// Photos of one size and format that a stage may have stepped across. Links and priors count by
// places in `tiles`.
struct Scan {
  std::vector<Tile> tiles;
  std::vector<Station> stations;
  // Whether they were shot through a lens of known focal length, as a turning camera's are.
  bool has_focal = false;
  // Whether these links show a turning camera. Through a long lens they look much like shifts.
  std::function<bool(const std::vector<Link>&)> turned;
  std::vector<Link> links;
  std::vector<PosePrior> priors;
};

// Checks the links that the scan comes with, adds those that correlation finds, and ties the tiles
// that are still apart to their neighbours by the steps of the stage. Gives nothing if the links
// are no mere shifts, or need no help.
std::optional<Scan> LinkScan(Scan scan, const PixelSource& pixels, const Context& context);

}  // namespace panoloom
