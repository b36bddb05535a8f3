#pragma once

#include <vector>

#include "panoloom/render/plan.h"

namespace panoloom {

// A short piece of a clear edge, in full-size pixels.
struct Edgel {
  Vec2 pixel, along;
  double clearness;  // From 0 to 1.
};

// At most one in each cell of a few pixels of the proxy.
std::vector<Edgel> FindEdgels(const Reduced& proxy, const Lens& lens, const Window& levels);

}  // namespace panoloom
