// The links that a first placement of the photos rests on.
#pragma once

#include <span>
#include <vector>

#include "panoloom/adjust/model.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// How far each link can be trusted: by its ties, by how alike its photos look, and by whether it
// agrees with the other two sides of its triangles.
std::vector<double> LinkStrengths(std::span<const Camera> cameras, std::span<const Link> links,
                                  Motion motion);

// The strongest spanning tree of each patch of linked photos, in the order in which it grows from
// its strongest link.
std::vector<int> SpanningForest(size_t photos, std::span<const Link> links,
                                std::span<const double> strengths);

// Places each camera from its parent in its tree, keeping the lenses. Each tree has its own world.
void ChainPoses(std::vector<Camera>& cameras, std::span<const Link> links,
                std::span<const int> tree, Motion motion);

}  // namespace panoloom
