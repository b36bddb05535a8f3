// Compares thumbnails, whatever their exposures.
#pragma once

#include <optional>
#include <vector>

#include "panoloom/base/mask.h"
#include "panoloom/base/reduce.h"
#include "panoloom/brackets/shot.h"

namespace panoloom {

// The green of a photo in a few cells.
struct Glance {
  Eigen::ArrayXXf levels;  // Indexed (x, y).
  Eigen::ArrayXXf usable;  // One, or zero near what is masked.
  std::vector<float> sorted;
  std::vector<int> ranks;  // Each cell's place in `sorted`; of equal ones, the first.
  float mean = 0;
  int cell = 1;  // In full-size pixels.

  // With about `side` cells along the longer side.
  static Glance Of(const Reduced& photo, int side, const Mask& masked = {});
};

// Sides at which a hand's shake is less than a cell, and at which it can be measured.
inline constexpr int kRoughGlance = 12, kFineGlance = 60;

// The rest take glances of one size, the darker first.

// The correlation of their levels, once those of the brighter are matched to the other's by rank.
float Resemblance(const Glance& dark, const Glance& bright);

// Their difference in exposure under the curve of sRGB, if any cells are well exposed in both.
std::optional<double> StopsBetween(const Glance& dark, const Glance& bright);

struct Shake {
  Vec2 shift;  // From the darker to the brighter, in full-size pixels.
  float correlation;
};

// Nothing unless their detail agrees, at one shift as small as a hand's between two shots.
std::optional<Shake> FindShake(const Glance& dark, const Glance& bright);

}  // namespace panoloom
