// The last step for photos that hold radiance (warp/radiance.h): to linear light, or to a picture.
//
// Each place has a tone curve of its own, which leads the levels that are common round it towards
// the middle. Things of very different brightness have no say in each other's part of the curve,
// so there is no halo; and what is near is told by rays, so there is no seam or pole.
#pragma once

#include <vector>

#include "panoloom/render/plan.h"

namespace panoloom {

struct ToneMap {
  // The stops from the white of a well-exposed shot up to kRadianceWhite.
  float headroom = 0;
  // A gain for each stop of radiance from `darkest` on, as simd::StopsOf counts them, over the
  // grid.
  int darkest = 0;
  std::vector<Field> gains;

  // The proxies are those of the plan. `footroom` is the stops from the well-exposed shot to the
  // brightest, which limit how far the shade is lifted.
  static ToneMap Of(const Plan& plan, Proxies proxies, float headroom, float footroom,
                    const Context& context);

  // Both leave samples in which 65535 is white: that of the well-exposed shot, and the picture's.
  void ToLight(Planes tile) const;
  void ToPicture(const Plan& plan, const Canvas& canvas, const Rect& rect, Planes tile) const;
};

}  // namespace panoloom
