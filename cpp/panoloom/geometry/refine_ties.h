// Exact ties all over an overlap, once the cameras are roughly known.
#pragma once

#include "panoloom/features/features.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// One end of a link.
struct Shot {
  Raster pixels;
  const Features& features;
  const Camera& camera;
};

// Few links get many ties each, which a local warp needs; many links hold each other in place.
inline int CellsFor(size_t links) {
  return static_cast<int>(std::clamp<size_t>(5000 / std::max<size_t>(links, 1), 28, 220));
}

// Divides the overlap into about `cells` cells, and gives each a tie that is measured on the photos
// themselves: one of the link's own, or a new one where it had none. The link may come without
// ties, and goes back without any if the photos do not bear its overlap out. Thread-safe.
Link RefineLink(const Shot& a, const Shot& b, const Link& link, int cells);

}  // namespace panoloom
