// Seams, exposures and the blend judge differences in grey levels, from 0 to 255. This says what
// those are for photos of any format. No value of a picture passes through them.
#pragma once

#include <span>

#include "panoloom/base/reduce.h"
#include "panoloom/warp/target.h"

namespace panoloom {

using Proxies = std::span<const Reduced* const>;

struct Levels {
  // From samples to grey levels.
  Window window;
  // Whether that is the format's own range, rather than the little of it that the photos use.
  bool whole_range = true;
  // Whether some values lie well below zero, so that they are no amounts of light.
  bool negative = false;

  // The proxies share one format.
  static Levels Of(Proxies proxies);
};

// The highest value of a photograph, in grey levels of its format's range.
float PeakOf(const Raster& photograph);

}  // namespace panoloom
