#pragma once

#include "panoloom/features/features.h"
#include "panoloom/geometry/homography.h"

namespace panoloom {

// Whether two photos look alike all over the overlap that a map claims. A logo, or a window that
// repeats, gives good matches in one place only.
struct Agreement {
  double correlation = 0;  // The mean over small cells, so that exposure does not matter.
  double cells = 0;        // How many cells with contrast that mean rests on.
};

Agreement MeasureAgreement(const Features& a, const Features& b, const PairMap& map);

}  // namespace panoloom
