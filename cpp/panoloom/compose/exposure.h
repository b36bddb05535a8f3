// Evens out the photos' brightness and colour.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/camera/camera.h"
#include "panoloom/compose/levels.h"

namespace panoloom {

// The correction of one channel of data: (value - dark) * gain + background, in 255ths of the
// format's full scale.
struct Shading {
  Spline<2> field;  // The logarithm of the gain, and the dark level.
  double background = 0;
};

// The correction of one photo. Its stored values are close to a power of linear light, so a gain
// on light is a gain on (value + toe), and the logarithms of all such gains add.
struct Exposure {
  Vec3 log_gain = Vec3::Zero();  // Red, green, blue.
  // The terms in r², r⁴ and r⁶ that undo vignetting, with r from the lens's ViewMiddle, in
  // units of its ViewRadius.
  Vec3 falloff = Vec3::Zero();
  Spline<3> local;
  double toe = 0;
  // From 0 to 1: how far white resists darkening, as it must where the photo is clipped.
  double white = 0;
  // The same for each channel where it is clipped in a colour.
  Vec3 clipped = Vec3::Zero();
  // Whether it was measured on data rather than on photographs.
  bool linear = false;
  // One for each channel, or none. It comes before the other gains.
  std::vector<Shading> shading;

  static Spline<3> NoLocalGain(const Lens& lens);

  Vec3 LogGainAt(const Lens& lens, const Vec2& pixel) const;
};

// Exposure and white balance for each photo, vignetting for each lens group, and smooth local gains
// for what remains. The photos with a true `drawn` entry keep their mean brightness, and are then
// dodged and burnt (see dodging.h).
//
// Data gets gains and vignetting only, and none unless its overlaps call for them.
std::vector<Exposure> SolveExposures(Proxies proxies, std::span<const Camera> cameras,
                                     std::span<const int> lens_groups,
                                     const std::vector<bool>& drawn, const Context& context);

// The same for a flat subject, with one field of any shape in the place of a group's vignetting,
// and with gains that do not drift across the mosaic. Photos that already agree are left alone.
std::vector<Exposure> SolveFlatExposures(Proxies proxies, std::span<const Camera> cameras,
                                         std::span<const int> lens_groups,
                                         const std::vector<bool>& drawn, const Context& context);

}  // namespace panoloom
