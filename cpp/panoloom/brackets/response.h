// The curve with which a camera turned light into grey levels, from what its brackets show.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/brackets/shot.h"

namespace panoloom {

// What two neighbouring shots of a bracket make of the same light.
struct ExposureStep {
  // Each row: a level of the darker, the level of the brighter, and how many samples show that.
  Eigen::Matrix<double, Eigen::Dynamic, 3> levels;
  // The stops between them by their tags. These are passed over if the levels belie them.
  std::optional<double> stated;
};

struct Response {
  Curve light;                // Rises from 0 to 1.
  std::vector<double> stops;  // For each step.
};

// Levels alone fix the curve only up to a power. That comes from the stated stops, or else is the
// one nearest to sRGB. Without any steps, the curve is that of sRGB.
Response FitResponse(std::span<const ExposureStep> steps);

}  // namespace panoloom
