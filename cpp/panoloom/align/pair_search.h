// Finds which photos of a pile overlap.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/align/inputs.h"
#include "panoloom/geometry/verify.h"

namespace panoloom {

using PhotoPair = std::pair<int, int>;

// Gives DetectFineFeatures of these photos, which the host keeps, and passes on to AlignGroup in
// place of the first. It is called on the caller's thread, and once at most for a photo.
using FineFeatureSource = std::function<std::vector<const Features*>(const std::vector<int>&)>;

// The photo that another came nearest to being linked with.
struct NearMiss {
  int other = 0;
  Outcome outcome = Outcome::kTooFewMatches;
};

struct FoundLinks {
  std::vector<Link> links;
  // For each photo, unless it had no more matches than chance gives.
  std::vector<std::optional<NearMiss>> near_misses;
};

// Matches the proposed pairs and those that the features vote for, and then works on what is still
// apart with more and more effort.
FoundLinks FindLinks(Photos photos, std::span<const PhotoPair> proposed,
                     const FineFeatureSource& fine_features, const Progress& progress,
                     const Context& context);

}  // namespace panoloom
