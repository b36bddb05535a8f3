// A part of a close-up, as two photos are compared on it.
#pragma once

#include "panoloom/mend/close_up.h"

namespace panoloom {

// A squared gradient that is mere noise, in grey levels to a pixel.
inline constexpr float kNoise = 0.05F;
// The share of a window that both photos must show, to be compared in it.
inline constexpr float kLeastSeen = 0.15F;

template <typename Array>
struct Sight {
  Array value, x, y;  // And its gradient.

  static Sight Of(CloseUp& close_up, const Rect& rect) {
    constexpr int kSmoothings =
        2;  // Noise and the finest texture would hide the edges that matter.
    const Eigen::ArrayXXf padded = close_up.Read(rect.Grown(1), kSmoothings);
    const auto at = [&](int dx, int dy) {
      return padded.block(1 + dx, 1 + dy, rect.width, rect.height);
    };
    return {at(0, 0), 0.5F * (at(1, 0) - at(-1, 0)), 0.5F * (at(0, 1) - at(0, -1))};
  }
};

// Sets everything to zero where either photo shows nothing.
template <typename Array>
void ZeroUnseen(Sight<Array>& a, Sight<Array>& b, Array& weights) {
  const Array all = a.x + a.y + b.x + b.y;
  if (!std::isnan(all.sum())) return;
  for (Array* part : {&weights, &a.value, &a.x, &a.y, &b.value, &b.x, &b.y}) {
    *part = all.isNaN().select(0, *part);
  }
}

}  // namespace panoloom
