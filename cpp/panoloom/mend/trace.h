#pragma once

#include <vector>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

// Corners of nodes, each next to the one before. Corner (x, y) is the top left of node (x, y).
using Path = std::vector<Point>;

// The lines in a rectangle of the grid along which what a owns touches what b owns.
std::vector<Path> TraceSeam(const WarpedProxy& a, const WarpedProxy& b, const Rect& rect);

}  // namespace panoloom
