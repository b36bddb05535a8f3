#pragma once

#include <span>

#include "panoloom/base/context.h"
#include "panoloom/warp/canvas.h"

namespace panoloom {

// The largest rectangle of the canvas that the photos cover wholly. A 360° keeps its full width,
// unless that would leave only a sliver or a polar cap. On a canvas that wraps, the rectangle may
// run on past the right edge.
Rect CleanRectangle(const Canvas& canvas, std::span<const Camera> cameras, const Context& context);

}  // namespace panoloom
