// Evens out photos that hold radiance, as warp/radiance.h describes it.
#pragma once

#include "panoloom/compose/exposure.h"

namespace panoloom {

// As SolveExposures or SolveFlatExposures, but all gains are plain factors, and nothing is dodged.
std::vector<Exposure> SolveRadianceExposures(Proxies proxies, std::span<const Camera> cameras,
                                             std::span<const int> lens_groups,
                                             const std::vector<bool>& drawn, bool flat,
                                             const Context& context);

}  // namespace panoloom
