// Exact ties all over an overlap, once the cameras are roughly known.
#pragma once

#include "panoloom/features/features.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// One end of a link.
struct Shot {
  PhotoView pixels;
  const Features& features;
  const Camera& camera;
};

// Divides the overlap into about `cells` cells, and gives each a tie that is measured on the photos
// themselves: one of the link's own, or a new one where it had none. The link may come without
// ties, and goes back without any if the photos do not bear its overlap out. Thread-safe.
Link RefineLink(const Shot& a, const Shot& b, const Link& link, int cells);

}  // namespace panoloom
