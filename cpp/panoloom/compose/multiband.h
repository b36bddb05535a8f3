// The coarse bands of the multi-band blend, as a smooth offset for each photo.
//
// Blending band by band is the same as adding to each photo, at every level, the band of its
// difference from each neighbour times that neighbour's weight. Written so, only differences are
// ever filtered, and only where both photos are: no black is smeared in to make a dark rim, and
// photos that agree are left exactly as they are.
#pragma once

#include <span>
#include <vector>

#include "panoloom/compose/layer.h"

namespace panoloom {

// `levels` counts the bands besides the finest, which the renderer feathers. A grid that wraps must
// have a width that 2^levels divides. `poles` says that its first and last rows are the poles.
std::vector<ColourField> BlendBands(std::span<const Layer> layers, int levels, bool poles,
                                    const Context& context);

}  // namespace panoloom
