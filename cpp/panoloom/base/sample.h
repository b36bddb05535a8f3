#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace panoloom {

// At most `count` of the values, evenly spaced and in their order, in no more room than they need.
template <typename T>
std::vector<T> EvenSample(const std::vector<T>& values, size_t count) {
  std::vector<T> sample(std::min(values.size(), count));
  for (size_t k = 0; k < sample.size(); ++k) sample[k] = values[k * values.size() / sample.size()];
  return sample;
}

}  // namespace panoloom
