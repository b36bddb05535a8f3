// The distances between the two rays of each tie of one link, with analytic derivatives.
#pragma once

#include "panoloom/adjust/tie_cost.h"

namespace panoloom {

// For turning cameras. A distance is between unit rays, times the geometric mean of the focal
// lengths, so that a longer lens gains nothing. Unlike a reprojection error, it means the same in
// every direction and at any angle from the axis. The blocks and arguments are those of TieCost.
class RayCost final : public ceres::CostFunction {
 public:
  RayCost(const Link& link, const Unknowns& a, const Unknowns& b, bool same_lens, double huber_px,
          double noise_px);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  const Link& link_;
  std::array<const Unknowns*, 2> unknowns_;
  std::array<int, 2> lens_block_;
  double huber_px_, noise_px_;
};

}  // namespace panoloom
