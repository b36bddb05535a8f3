#pragma once

#include <span>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

enum class SeamMethod { kGraphCut, kPath, kNearest, kNone };

// Leaves each node of the grid owned by one proxy. That is the one with the highest priority, and
// for kNearest no more. The other methods then move the seam between each pair to where the two
// agree, away from their edges, and in favour of the sharper and the unclipped. With kNone, proxies
// go on sharing all but what the user wants kept. `sharpness` is each photo's log of fine detail,
// up to a constant.
void FindSeams(std::span<WarpedProxy> proxies, std::span<const double> sharpness, SeamMethod method,
               const Context& context);

}  // namespace panoloom
