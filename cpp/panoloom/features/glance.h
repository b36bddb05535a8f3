// The little that is measured of every frame of a video. It reads only a part of the pixels.
#pragma once

#include <Eigen/Core>

#include "panoloom/base/raster.h"

namespace panoloom {

struct Glance {
  // A band-passed thumbnail, indexed (x, y). It lies within ±1, so that faint clouds count nearly
  // as much as a caption or a passer-by.
  Eigen::ArrayXXf detail;
  // The logarithm of the fine detail's strength. It compares frames that show much the same.
  double sharpness = 0;
  bool blank = false;
};

// `luma` is one channel of unsigned samples, which use so many `bits`. Thread-safe.
Glance GlanceAt(const Raster& luma, int bits);

}  // namespace panoloom
