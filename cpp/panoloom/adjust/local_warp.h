// A smooth warp for each photo that takes up the parallax of a hand-held set.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/geometry/link.h"
#include "panoloom/geometry/verify.h"

namespace panoloom {

// Returns the cameras with warps if those bring ties together that the fit has not seen, and
// unchanged if not. The warps resist bending, most along the photos' straight edges, never fold,
// and fade away from the overlaps.
std::vector<Camera> FitLocalWarps(Photos photos, std::span<const Camera> cameras,
                                  std::span<const Link> links, const Context& context);

}  // namespace panoloom
