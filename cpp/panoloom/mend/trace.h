#pragma once

#include <vector>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

// Corners of nodes, each next to the one before. Corner (x, y) is the top left of node (x, y).
using Path = std::vector<Point>;

// The lines along which what one photo of a pair owns touches what the other owns.
std::vector<Path> TraceSeam(std::span<const WarpedProxy> proxies, const Meeting& pair);

}  // namespace panoloom
