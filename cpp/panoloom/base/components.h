#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace panoloom {

// Union-find over the numbers below `count`. A component goes by its lowest number.
class Components {
 public:
  explicit Components(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int Of(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  // Returns whether the two were apart.
  bool Join(int a, int b) {
    a = Of(a), b = Of(b);
    parents_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace panoloom
