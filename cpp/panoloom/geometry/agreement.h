#pragma once

#include <span>

#include "panoloom/features/features.h"
#include "panoloom/geometry/homography.h"

namespace panoloom {

// Whether two photos look alike all over the overlap that a map claims. A logo, or a window that
// repeats, gives good matches in one place only.
struct Agreement {
  double correlation = 0;  // The mean over small cells, so that exposure does not matter.
  double cells = 0;        // How many cells with contrast that mean rests on.
  // The same mean without each cell's slope, which any two clear skies share.
  double detail = 0;
  // The share of the way from one photo's border to the other's along which, in line with the
  // matches, detail agrees. A shore runs on out of both frames; a logo or a letterhead ends.
  double span = 0;
};

// `matched` holds the matches' positions in a, as the map takes them. Only the span needs them.
Agreement MeasureAgreement(const Features& a, const Features& b, const PairMap& map,
                           std::span<const Vec2> matched = {});

}  // namespace panoloom
