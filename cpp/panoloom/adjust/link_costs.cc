#include "panoloom/adjust/link_costs.h"

#include <Eigen/QR>
#include <numeric>

namespace panoloom {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class LinkCosts::Condensed final : public ceres::CostFunction {
 public:
  Condensed(std::unique_ptr<ceres::CostFunction> cost, const std::vector<double*>& blocks)
      : cost_(std::move(cost)), blocks_(blocks) {
    const std::vector<int32_t>& sizes = cost_->parameter_block_sizes();
    *mutable_parameter_block_sizes() = sizes;
    set_num_residuals(std::accumulate(sizes.begin(), sizes.end(), 1));
  }

  void Prepare(bool with_jacobians) {
    const int rows = cost_->num_residuals(), last = num_residuals() - 1;
    Eigen::VectorXd residuals(rows);
    std::vector<double> slopes(with_jacobians ? rows * last : 0);
    std::array<double*, 4> jacobians{};
    for (size_t k = 0, first = 0; with_jacobians && k < blocks_.size(); ++k) {
      jacobians[k] = &slopes[first * rows];
      first += parameter_block_sizes()[k];
    }
    sound_ = cost_->Evaluate(blocks_.data(), residuals.data(),
                             with_jacobians ? jacobians.data() : nullptr);
    triangle_.setZero(last + 1, last + 1);
    sound_ = sound_ && IsTame(residuals) &&
             IsTame(Eigen::VectorXd::Map(slopes.data(), std::ssize(slopes)));
    if (!sound_ || !with_jacobians) {
      triangle_(last, last) = sound_ ? residuals.norm() : 0;
      return;
    }
    Eigen::MatrixXd all = Eigen::MatrixXd::Zero(std::max(rows, last + 1), last + 1);
    int first = 0;
    for (const int size : parameter_block_sizes()) {
      all.block(0, first, rows, size) = RowMatrix::Map(&slopes[first * rows], rows, size);
      first += size;
    }
    all.col(last).head(rows) = residuals;
    const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> in_place(all);
    triangle_ = all.topRows(last + 1).triangularView<Eigen::Upper>();
  }

  bool Evaluate(const double* const* /*parameters*/, double* residuals,
                double** jacobians) const override {
    const int rows = num_residuals();
    Eigen::VectorXd::Map(residuals, rows) = triangle_.rightCols<1>();
    for (int k = 0, first = 0; jacobians != nullptr && k < std::ssize(blocks_); ++k) {
      const int size = parameter_block_sizes()[k];
      RowMatrix::Map(jacobians[k], rows, size) = triangle_.middleCols(first, size);
      first += size;
    }
    return sound_ || jacobians != nullptr;  // A trial step that fails is only shortened.
  }

  bool Sound() const { return sound_; }

 private:
  std::unique_ptr<ceres::CostFunction> cost_;
  std::vector<double*> blocks_;
  Eigen::MatrixXd triangle_;
  bool sound_ = false;
};

ceres::CostFunction* LinkCosts::Add(std::unique_ptr<ceres::CostFunction> cost,
                                    const std::vector<double*>& blocks) {
  return links_.emplace_back(new Condensed(std::move(cost), blocks));
}

void LinkCosts::PrepareForEvaluation(bool jacobians, bool /*new_point*/) {
  context_.ParallelFor(links_.size(), [&](size_t k) { links_[k]->Prepare(jacobians); });
  failed_ |= jacobians && !std::ranges::all_of(links_, &Condensed::Sound);
}

}  // namespace panoloom
