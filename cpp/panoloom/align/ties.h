// From the rough ties of matching to exact ones all over every overlap.
#pragma once

#include <span>
#include <vector>

#include "panoloom/align/inputs.h"
#include "panoloom/geometry/verify.h"

namespace panoloom {

// Measures the links again, and the overlaps that only the cameras predict. Sorted by their photos.
std::vector<Link> RefineTies(Photos photos, std::span<const Camera> cameras,
                             std::vector<Link> links, const PixelSource& pixels,
                             const Progress& progress, const Context& context);

// Drops the links that fit far worse than the others, unless one is all that holds a photo. They
// tie a sliver of the foreground, or a thing that moved, and would bend the rest.
std::vector<Link> WithoutMisfits(std::span<const Camera> cameras, std::span<const Link> links);

// Whether the photos of each link still meet, roughly.
bool StillMeet(std::span<const Camera> cameras, std::span<const Link> links);

}  // namespace panoloom
