#pragma once

#include <optional>
#include <span>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

enum class SeamMethod { kGraphCut, kPath, kNearest, kDetour, kNone };

// One thing that two photos show at different nodes.
struct Double {
  int a, b;
  Point in_a, in_b;
  int size;  // Its longer side, in nodes.
};

// Leaves each node of the grid owned by one proxy. That is the one with the highest priority, and
// for kNearest no more. The other methods then move the seam between each pair to where the two
// agree, away from their edges, and in favour of the sharper and the unclipped. With kNone, proxies
// go on sharing all but what the user wants kept. `sharpness` is each photo's log of fine detail,
// up to a constant.
//
// kDetour is kNearest, but for a graph cut where that goes round things that moved.
//
// The graph cut also keeps things that moved whole, and draws them from one photo if it can. It
// returns those that it has surely seen twice. Outside a `frame`, seams cost little.
std::vector<Double> FindSeams(std::span<WarpedProxy> proxies, std::span<const double> sharpness,
                              SeamMethod method, const Context& context,
                              const std::optional<Rect>& frame = {});

}  // namespace panoloom
