// Exact ties all over each overlap, once the cameras are roughly known.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/geometry/link.h"
#include "panoloom/geometry/verify.h"

namespace panoloom {

// Divides each link's overlap into about `cells` cells, and gives each a tie that is measured on
// the photos themselves: one of the link's own, or a new one where it had none. A link may come
// without ties, and goes back without any if the photos do not bear its overlap out. Only the
// `pixels` of linked photos are read.
std::vector<Link> RefineLinks(std::span<const PhotoView> pixels, Photos photos,
                              std::span<const Camera> cameras, std::span<const Link> links,
                              int cells, const Context& context);

}  // namespace panoloom
