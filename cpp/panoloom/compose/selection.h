#pragma once

#include <span>
#include <vector>

#include "panoloom/camera/camera.h"

namespace panoloom {

// Which photos to draw. Of copies, bursts, brackets and dense video frames, the one of the highest
// quality stands for the others, unless they show something that it does not.
std::vector<bool> ChooseDrawn(std::span<const Camera> cameras, std::span<const double> qualities);

}  // namespace panoloom
