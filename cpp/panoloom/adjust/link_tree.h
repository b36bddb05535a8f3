// The links that a first placement of the photos rests on.
#pragma once

#include <span>
#include <vector>

#include "panoloom/adjust/model.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// How far each link can be believed: by its ties, by how alike its photos look, and by whether it
// agrees with the other two sides of its triangles.
std::vector<double> LinkStrengths(std::span<const Camera> cameras, std::span<const Link> links,
                                  Motion motion);

// The strongest spanning tree, in the order in which it grows from the strongest link. Throws
// std::invalid_argument if the links do not join all photos.
std::vector<int> SpanningTree(size_t photos, std::span<const Link> links,
                              std::span<const double> strengths);

// Places each camera from its parent in the tree, keeping the lenses.
void ChainPoses(std::vector<Camera>& cameras, std::span<const Link> links,
                std::span<const int> tree, Motion motion);

}  // namespace panoloom
