// Aligns the shots of a bracket that was taken by hand.
#pragma once

#include <span>
#include <vector>

#include "panoloom/brackets/response.h"

namespace panoloom {

struct Steadied {
  std::vector<Drift> drifts;        // For each shot.
  std::vector<ExposureStep> steps;  // From each shot to the next.
};

// Each shot is aligned to its neighbour on the way to the reference, since the ends of a bracket
// may have nothing in common. One with nothing to go by lies as that neighbour does.
Steadied SteadyBracket(std::span<const Raster> shots, int reference);

}  // namespace panoloom
