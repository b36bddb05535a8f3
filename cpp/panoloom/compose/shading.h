// Flat-field correction from the tiles of a mosaic themselves.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/camera/overlaps.h"
#include "panoloom/compose/exposure.h"

namespace panoloom {

// For each channel, one shading field for each lens group and a gain for each photo. Data may also
// get a dark level that varies over the tile, as stray light does. Nothing, if the overlaps agree
// about as well without. `tonal` photos have a tone curve, and clip at both ends of their range.
std::optional<std::vector<Exposure>> SolveShading(Proxies proxies, std::span<const Camera> cameras,
                                                  std::span<const int> lens_groups,
                                                  const std::vector<bool>& drawn,
                                                  std::span<const Overlap> overlaps, bool tonal,
                                                  const Context& context);

}  // namespace panoloom
