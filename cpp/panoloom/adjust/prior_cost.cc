#include "panoloom/adjust/prior_cost.h"

namespace panoloom {

PriorCost::PriorCost(const PriorStep& step, const Unknowns& from, const Unknowns& to)
    : step_(step), unknowns_{&from, &to} {
  const int pose_size = static_cast<int>(to.pose_free.size());
  *mutable_parameter_block_sizes() = {pose_size, pose_size};
  set_num_residuals(4);
}

bool PriorCost::Evaluate(const double* const* parameters, double* residuals,
                         double** jacobians) const {
  constexpr double kNudge = 1e-7;  // For central differences: far below any sigma.
  const LensVector same_lens = LensVector::Zero();
  std::array<std::array<Mat3, kMaxPoseSize>, 2> generators;
  const Camera from = unknowns_[0]->At(parameters[0], same_lens.data(), generators[0].data());
  const Camera to = unknowns_[1]->At(parameters[1], same_lens.data(), generators[1].data());
  const Mat3 step = to.CameraFromWorld() * from.WorldFromCamera();
  Eigen::Vector4d::Map(residuals) = step_.Residual(step);

  const int pose_size = parameter_block_sizes()[0];
  for (int end = 0; jacobians != nullptr && end < 2; ++end) {
    for (int i = 0; i < pose_size; ++i) {
      const Mat3 generator = kNudge * unknowns_[end]->pose_free[i] * generators[end][i];
      const Mat3 change = end == 0 ? Mat3(-step * generator) : Mat3(generator * step);
      const Eigen::Vector4d slope =
          (step_.Residual(step + change) - step_.Residual(step - change)) / (2 * kNudge);
      for (int row = 0; row < 4; ++row) jacobians[end][row * pose_size + i] = slope[row];
    }
  }
  return true;
}

}  // namespace panoloom
