// What alignment is told, and how it calls back.
#pragma once

#include <functional>
#include <optional>

#include "panoloom/adjust/model.h"
#include "panoloom/base/pixel_source.h"
#include "panoloom/tiles/stage.h"

namespace panoloom {

// What is known of a photo besides its features.
struct PhotoInfo {
  Lens lens;           // Its kind and optics are replaced by what is found; the rest is kept.
  int lens_group = 0;  // Photos of one group share a lens.
  std::optional<double> known_focal;  // In pixels, as EXIF gives it. The ties may overrule it.
  double exposure_quality = 1;        // See ExposureQuality.
  Mask excluded, kept;                // As in Camera.
  Station station;
};

struct AlignOptions {
  // By default both are chosen. With a flat motion, freer flat ones are tried too.
  std::optional<Motion> motion;
  std::optional<LensKind> lens;
  // Each of these can be switched off, to measure what it gains.
  bool distortion = true, refine_ties = true, local_warp = true;
};

enum class Stage { kMatching, kAdjusting, kRefining, kFittingParallax };

// Hears of a stage's finished steps and their total, on the caller's thread only. What it throws
// comes out of the call.
using Progress = std::function<void(Stage, size_t done, size_t total)>;

}  // namespace panoloom
