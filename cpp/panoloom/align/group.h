#pragma once

#include <vector>

#include "panoloom/adjust/pose_prior.h"

namespace panoloom {

// Some photos of a pile, and what joins them. Links and priors count by places in `photos`.
struct Group {
  std::vector<int> photos;
  std::vector<Link> links;
  std::vector<PosePrior> priors;

  // The photos 0 to count - 1. Throws std::invalid_argument if a link or a prior is not on them.
  static Group Of(size_t count, std::vector<Link> links, std::vector<PosePrior> priors);

  // The group's own among values for the whole pile.
  template <typename T>
  std::vector<T> Pick(std::span<const T> all) const {
    std::vector<T> picked;
    picked.reserve(photos.size());
    for (const int photo : photos) picked.push_back(all[photo]);
    return picked;
  }
};

// Its connected components, in the order of their first photos.
std::vector<Group> Split(Group group);

}  // namespace panoloom
