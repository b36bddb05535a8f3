// The last step for photos that hold radiance (warp/radiance.h): to linear light, or to a picture.
//
// Each place has a tone curve of its own, which leads the levels that are common round it towards
// the middle. Things of very different brightness have no say in each other's part of the curve,
// so there is no halo; and what is near is told by rays, so there is no seam or pole.
#pragma once

#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/compose/field.h"
#include "panoloom/compose/levels.h"
#include "panoloom/warp/canvas.h"

namespace panoloom {

struct Plan;

// What brackets hold beyond their middle shot, in stops.
struct Latitude {
  // From its white up to kRadianceWhite.
  float headroom = 0;
  // To the brightest shot. This limits how far the shade is lifted.
  float footroom = 0;
};

struct ToneMap {
  Latitude latitude;
  // A gain over the grid for each stop from `darkest` on, as simd::StopsOf counts them.
  int darkest = 0;
  std::vector<Field> gains;

  // The proxies are those of the plan.
  static ToneMap Of(const Plan& plan, Proxies proxies, const Latitude& latitude,
                    const Context& context);

  // Photos that hold no radiance have an empty one.
  bool Empty() const { return gains.empty(); }
  // Both leave samples in which 65535 is white: that of the middle shot, and the picture's.
  void ToLight(Planes tile) const;
  // The tile starts at (left, top) of the canvas.
  void ToPicture(const Plan& plan, const Canvas& canvas, int left, int top, Planes tile) const;
};

}  // namespace panoloom
