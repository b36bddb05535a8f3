// Evaluates all links side by side, yet so that no sum depends on the threads.
#pragma once

#include <ceres/evaluation_callback.h>

#include <memory>
#include <vector>

#include "panoloom/adjust/tie_cost.h"
#include "panoloom/base/context.h"

namespace panoloom {

// Ceres runs on one thread, and sees each link only as the triangle of a QR decomposition of its
// Jacobian and residuals. That has the same cost, gradient and normal equations in far fewer rows.
class LinkCosts final : public ceres::EvaluationCallback {
 public:
  explicit LinkCosts(const Context& context) : context_(context) {}

  // The result goes to a ceres::Problem with the same blocks, which then owns it.
  ceres::CostFunction* Add(std::unique_ptr<TieCost> cost, const std::vector<double*>& blocks);
  void PrepareForEvaluation(bool jacobians, bool new_point) override;

 private:
  class Condensed;

  const Context& context_;
  std::vector<Condensed*> links_;
};

}  // namespace panoloom
