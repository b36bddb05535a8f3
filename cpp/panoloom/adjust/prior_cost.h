#pragma once

#include <ceres/cost_function.h>

#include "panoloom/adjust/pose_prior.h"
#include "panoloom/adjust/tie_cost.h"

namespace panoloom {

// The residual of a pose prior. Parameter blocks: the poses at the step's From() and To().
class PriorCost final : public ceres::CostFunction {
 public:
  // Keeps references to the unknowns.
  PriorCost(const PriorStep& step, const Unknowns& from, const Unknowns& to);

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override;

 private:
  PriorStep step_;
  std::array<const Unknowns*, 2> unknowns_;
};

}  // namespace panoloom
