// Which photos add something to a panorama.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/reduce.h"
#include "panoloom/camera/camera.h"

namespace panoloom {

// Up to 1 for a photo of mid-tones, and about 0 for one that is black or clipped.
double ExposureQuality(const Reduced& proxy);

// What ChooseDrawn ranks a photo by, from its ExposureQuality and its Sharpness.
double Quality(double exposure_quality, double sharpness);

// Which photos to draw. Of copies, bursts, brackets and dense video frames, the one of the highest
// quality stands for the others, unless they show something that it does not.
std::vector<bool> ChooseDrawn(std::span<const Camera> cameras, std::span<const double> qualities);

// Whether all are copies, a burst or a bracket, so that there is nothing to stitch.
bool ShowOneView(std::span<const Camera> cameras, bool flat);

}  // namespace panoloom
