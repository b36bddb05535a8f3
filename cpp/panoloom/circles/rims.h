// Two circles that look opposite ways, and share only their rims.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/features/features.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// The outer part of a circle, unrolled: columns go round it, and rows from its edge inwards.
struct Rim {
  Lens lens;
  Grey grey;
  Eigen::ArrayXXf detail;  // At half that size, indexed (column, row). Zero outside the photo.
};

// The lens must have a circle.
Rim UnrollRim(const Raster& photo, const Lens& lens, std::span<const float> channel_weights);

// The pairs of rims that show the same, with ties all round. Circles may span about 182° to 225°,
// and their frames must be square to each other within a few degrees. A rim is in one link at most.
std::vector<Link> PairRims(std::span<const Rim> rims, const Context& context);

// Whether these are two cameras that look opposite ways.
bool AreBackToBack(std::span<const Camera> cameras);

}  // namespace panoloom
