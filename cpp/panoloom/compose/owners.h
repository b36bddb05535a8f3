// Where seams were once placed, in a form that serves a grid of any surface and scale.
#pragma once

#include <span>
#include <vector>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

// The grid of this scale. A surface that repeats is taken whole, in a whole number of nodes. That
// costs nothing, as only the photos hold values, and puts a node on each pole.
Canvas GridOn(const Surface& surface, double scale);

// The nodes of a row from `left` up to, but without, `right`.
struct Run {
  int row, left, right;
};

struct Owners {
  Canvas grid;
  // For each photo what is drawn from it, by rising rows.
  std::vector<std::vector<Run>> runs;

  static Owners Of(const Canvas& grid, std::span<const WarpedProxy> proxies,
                   const Context& context);

  bool Holds(int photo, const Vec3& ray) const;
  // Gives the priority kClaimed to the deep nodes that a photo owns here. `onto` is their grid.
  void Claim(int photo, const Canvas& onto, WarpedProxy& proxy) const;
};

}  // namespace panoloom
