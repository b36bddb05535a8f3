// Exact ties all over an overlap, once the cameras are roughly known.
#pragma once

#include "panoloom/features/features.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

struct LinkEnd {
  Raster pixels;
  const Features& features;
  const Camera& camera;
};

// Few links get many ties each, which a local warp needs; many links hold each other in place.
inline int CellsFor(size_t links) {
  constexpr size_t kInAll = 5000, kFewest = 28, kMost = 220;
  return static_cast<int>(std::clamp(kInAll / std::max<size_t>(links, 1), kFewest, kMost));
}

// Divides the overlap into about `cells` cells, and gives each a tie that is measured on the photos
// themselves: one of the link's own, or a new one where it had none. The link may come without
// ties, and goes back without any if the photos do not bear its overlap out. Thread-safe.
Link RefineLink(const LinkEnd& a, const LinkEnd& b, const Link& link, int cells);

}  // namespace panoloom
