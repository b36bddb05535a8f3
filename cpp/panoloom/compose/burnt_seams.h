// Where a sky that one photo has burnt meets one with clouds, no seam can hide that the clouds end.
// So the burnt photo gets a share of its neighbour's side, and they fade into the glare.
#pragma once

#include <span>
#include <vector>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

struct Fade {
  int burnt, other;
  // From 0 to 1: how much of the other's nodes goes to the burnt photo.
  Patch<float> share;
};

// For the meetings of a blend with that many coarse bands. A fade reaches 2^bands nodes beyond what
// the burnt photo owns.
std::vector<Fade> FindFades(std::span<const WarpedProxy> proxies, std::span<const Meeting> meetings,
                            int bands, const Context& context);

}  // namespace panoloom
