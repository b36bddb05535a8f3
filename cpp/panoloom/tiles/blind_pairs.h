// Which pairs of a scan's tiles to search, while nothing is known of their shifts.
#pragma once

#include <span>
#include <vector>

#include "panoloom/tiles/stage.h"

namespace panoloom {

// The likeliest to overlap and to show it come first. Their number is linear in that of the tiles.
std::vector<std::pair<int, int>> BlindPairs(std::span<const Station> stations,
                                            std::span<const double> richness);

}  // namespace panoloom
