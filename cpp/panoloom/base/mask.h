#pragma once

#include <cmath>
#include <memory>

#include "panoloom/base/image.h"
#include "panoloom/base/maths.h"

namespace panoloom {

// A marked part of a photo, kept as the distance to it. Copies share their pixels.
class Mask {
 public:
  // Marks nothing.
  Mask() = default;
  // Each cell of `marked` stands for factor x factor pixels, and is not zero if any is marked.
  Mask(View<const uint8_t> marked, int factor);

  bool Empty() const { return !halves_; }
  // In full-size pixels, and never more than the true distance. Negative on marked pixels.
  double Distance(const Vec2& pixel) const { return Empty() ? HUGE_VAL : Interpolate(pixel); }

  int Factor() const { return factor_; }
  // What it was made from.
  Image<uint8_t> Marked() const;

 private:
  double Interpolate(const Vec2& pixel) const;

  std::shared_ptr<const Image<int16_t>> halves_;  // From each cell's middle, in half cells.
  int factor_ = 1;
};

}  // namespace panoloom
