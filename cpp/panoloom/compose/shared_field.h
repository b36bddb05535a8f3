// One smooth field for all tiles of a lens group, and one constant for each tile, that together
// make up for the differences in the overlaps. For logarithms, these are shading and gains.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/spline.h"

namespace panoloom {

// One point in two tiles.
struct Difference {
  Eigen::Vector2f in_a, in_b;  // In the unit square.
  float gap;                   // What b shows, less what a shows.
  float trust;                 // Up to 1, for a well-lit and flat point.
};

struct PairDifferences {
  int a, b;
  std::vector<Difference> points;
};

// The mean of each cell of a tile, by column and row. NaN if it is unknown.
inline constexpr int kTileCells = 16;
using Cells = Eigen::Array<float, kTileCells, kTileCells>;

struct Tiles {
  std::vector<int> groups;        // Of each tile, numbered from 0.
  std::vector<SplineGrid> grids;  // Of each group.
};

struct SharedField {
  std::vector<Spline<1>> fields;  // Of each group.
  std::vector<double> constants;  // Of each tile.
};

// The overlaps cannot tell a tilt of the field from a ramp in the constants, and do not see the
// middle of a tile. So the constants are held as near to each other as their scatter allows, and
// the rest follows the robust mean of the tiles' cells.
SharedField FitSharedField(const Tiles& tiles, std::span<const PairDifferences> pairs,
                           std::span<const Cells> cells);

}  // namespace panoloom
