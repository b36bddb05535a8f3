// The images that tiles are correlated on: their fine detail, without light, shading or dust.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/base/mask.h"
#include "panoloom/base/reduce.h"

namespace panoloom {

// Indexed (x, y), with a mean of about zero.
using Detail = Eigen::ArrayXXf;

inline Rect BoundsOf(const Detail& detail) {
  return {0, 0, static_cast<int>(detail.rows()), static_cast<int>(detail.cols())};
}
inline auto Block(const Detail& detail, const Rect& rect) {
  return detail.block(rect.x, rect.y, rect.width, rect.height);
}

// The brightness in boxes of step x step pixels, less its noise, its stripes, and all that is over
// a few boxes wide.
Detail BandPass(const Raster& photo, std::span<const float> channel_weights, int step = 1);

// Presses what stands far above the quiet parts down to about one, so that a speck or a strong edge
// cannot outvote a faint texture.
Detail Equalised(const Detail& band);

// Clears what lies on or near marked pixels. The detail's first box starts at `corner` of the
// photo.
void Exclude(const Mask& mask, const Vec2& corner, int step, Detail& detail);

// The pattern that these proxies of one size share: shading, dust and the sensor's own. Empty if
// they are too few to tell it from their subjects.
Detail SharedPattern(std::span<const Reduced* const> proxies,
                     std::span<const float> channel_weights, const Context& context);

}  // namespace panoloom
