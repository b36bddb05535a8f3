// Merges the shots of a bracket to radiance.
#pragma once

#include <span>

#include "panoloom/brackets/shot.h"
#include "panoloom/warp/target.h"

namespace panoloom {

// Fills `out`, which has 16 bits and the size and channels of the shots, as warp/radiance.h
// describes. Each shot counts by the light that it gathered, unless it is nearly burnt or black
// there, or shows something that moved. One shot alone is only converted.
void MergeBracket(std::span<const Shot> shots, int reference, const Curve& response,
                  const Target& out);

}  // namespace panoloom
