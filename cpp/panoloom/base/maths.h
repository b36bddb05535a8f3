#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

namespace panoloom {

using Vec2 = Eigen::Vector2d;
using Vec3 = Eigen::Vector3d;
using Mat2 = Eigen::Matrix2d;
using Mat3 = Eigen::Matrix3d;

inline constexpr double kPi = std::numbers::pi;

template <typename T>
constexpr T Square(T value) {
  return value * value;
}

inline int Floor(double value) { return static_cast<int>(std::floor(value)); }
inline int Ceil(double value) { return static_cast<int>(std::ceil(value)); }
inline int Round(double value) { return Floor(value + 0.5); }

// The value that `share` of the others lie below; zero if there are none.
template <typename T>
T Quantile(std::vector<T> values, double share) {
  if (values.empty()) return T{};
  const auto nth = values.begin() + std::min<size_t>(share * values.size(), values.size() - 1);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

template <typename T>
T Median(std::vector<T> values) {
  return Quantile(std::move(values), 0.5);
}

// The indices 0 to count - 1 by rising key; equal keys keep their order.
template <typename Key>
std::vector<int> OrderBy(size_t count, const Key& key) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int i, int j) { return key(i) < key(j); });
  return order;
}

// A generator whose draws are the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  size_t Below(size_t count) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ >> 32) * count >> 32;
  }

 private:
  uint64_t state_;
};

}  // namespace panoloom
