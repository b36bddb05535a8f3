// Closed-form poses from one link at a time, to start the adjustment from.
#pragma once

#include <span>

#include "panoloom/adjust/model.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// The rotation, or for a flat subject the similarity, that takes a's rays to b's.
Mat3 RelativePose(const Lens& a, const Lens& b, const Link& link, Motion motion);

// TypicalError::Cost of the link under its best rotation.
double RotationCost(const Lens& a, const Lens& b, const Link& link);

// The factor from `least` to `most` with the lowest cost, to about a percent.
template <typename Cost>
double BestFactor(double least, double most, const Cost& cost) {
  double best = 1, lowest = cost(1.0);
  const auto attempt = [&](double factor) {
    const double value = factor >= least && factor <= most ? cost(factor) : HUGE_VAL;
    if (value < lowest) lowest = value, best = factor;
  };
  for (int k = Ceil(4 * std::log2(least)); k <= 4 * std::log2(most); ++k)
    attempt(std::exp2(k / 4.0));
  for (int parts = 8; parts <= 128; parts *= 2) {
    const double centre = best;
    attempt(centre * std::exp2(1.0 / parts));
    attempt(centre / std::exp2(1.0 / parts));
  }
  return best;
}

inline Lens Zoomed(Lens lens, double factor) {
  lens.focal *= factor;
  return lens;
}

}  // namespace panoloom
