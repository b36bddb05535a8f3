#include "panoloom/base/spline.h"

namespace panoloom {
namespace {

struct Span {
  int first;
  std::array<double, 3> weights;
};

Span SpanAt(double unit, int nodes) {
  const double position = unit > 0 ? std::min(unit, 1.0) * (nodes - 2) : 0;  // NaN too.
  const int first = std::min(static_cast<int>(position), nodes - 3);
  const double t = position - first;
  return {first, {0.5 * Square(1 - t), 0.5 + t - t * t, 0.5 * t * t}};
}

}  // namespace

SplineGrid SplineGrid::For(int width, int height, int cells) {
  const double cell = 1.0 * std::max(width, height) / cells;
  return {std::max(Round(width / cell), 1) + 2, std::max(Round(height / cell), 1) + 2};
}

Vec2 SplineGrid::Place(int node) const {
  const int column = node % columns, row = node / columns;
  return {(column - 0.5) / (columns - 2), (row - 0.5) / (rows - 2)};
}

std::array<SplineGrid::Tap, 9> SplineGrid::Taps(const Vec2& unit) const {
  const Span across = SpanAt(unit.x(), columns), down = SpanAt(unit.y(), rows);
  std::array<Tap, 9> taps{};
  for (int j = 0; j < 3; ++j) {
    for (int i = 0; i < 3; ++i) {
      taps[3 * j + i] = {(down.first + j) * columns + across.first + i,
                         down.weights[j] * across.weights[i]};
    }
  }
  return taps;
}

void LeastSquares::Add(int unknown, double coefficient) {
  columns_.push_back(unknown);
  coefficients_.push_back(coefficient);
}

int LeastSquares::End(double target, double weight) {
  starts_.push_back(static_cast<int>(columns_.size()));
  targets_.push_back(target);
  weights_.push_back(weight);
  return static_cast<int>(targets_.size()) - 1;
}

void LeastSquares::Regularise(const SplineGrid& grid, int first, int step, double bending,
                              double decay) {
  const auto add = [&](int x, int y, double coefficient) {
    Add(first + (y * grid.columns + x) * step, coefficient);
  };
  for (int y = 0; y < grid.rows; ++y) {
    for (int x = 0; x < grid.columns; ++x) {
      add(x, y, 1);
      End(0, decay);
      if (x + 2 < grid.columns) {
        add(x, y, 1), add(x + 1, y, -2), add(x + 2, y, 1);
        End(0, bending);
      }
      if (y + 2 < grid.rows) {
        add(x, y, 1), add(x, y + 1, -2), add(x, y + 2, 1);
        End(0, bending);
      }
      if (x + 1 < grid.columns && y + 1 < grid.rows) {
        add(x, y, 1), add(x + 1, y, -1), add(x, y + 1, -1), add(x + 1, y + 1, 1);
        End(0, 2 * bending);
      }
    }
  }
}

double LeastSquares::Dot(int row, const Eigen::VectorXd& x) const {
  double sum = 0;
  for (int k = starts_[row]; k < starts_[row + 1]; ++k) sum += coefficients_[k] * x[columns_[k]];
  return sum;
}

void LeastSquares::Spread(int row, double amount, Eigen::VectorXd& sums) const {
  for (int k = starts_[row]; k < starts_[row + 1]; ++k) {
    sums[columns_[k]] += coefficients_[k] * amount;
  }
}

void LeastSquares::Solve(int max_iterations, Eigen::VectorXd& x, const Context& context) const {
  using Eigen::VectorXd;
  if (x.size() == 0) x.setZero(unknowns_);
  const int rows = static_cast<int>(targets_.size());
  VectorXd diagonal = VectorXd::Constant(unknowns_, 1e-12);
  VectorXd residual = VectorXd::Zero(unknowns_);
  double scale = 0;
  for (int row = 0; row < rows; ++row) {
    for (int k = starts_[row]; k < starts_[row + 1]; ++k) {
      diagonal[columns_[k]] += weights_[row] * Square(coefficients_[k]);
    }
    Spread(row, -weights_[row] * Residual(row, x), residual);
    scale += weights_[row] * Square(targets_[row]);
  }
  VectorXd direction = residual.cwiseQuotient(diagonal), image(unknowns_);
  double progress = residual.dot(direction);
  for (int iteration = 0; iteration < max_iterations && progress > 1e-7 * scale; ++iteration) {
    context.Poll(iteration, max_iterations);
    image.setZero();
    for (int row = 0; row < rows; ++row) Spread(row, weights_[row] * Dot(row, direction), image);
    const double curvature = direction.dot(image);
    if (!(curvature > 0)) break;
    x += progress / curvature * direction;
    residual -= progress / curvature * image;
    const double before = progress;
    progress = residual.dot(residual.cwiseQuotient(diagonal));
    direction = residual.cwiseQuotient(diagonal) + progress / before * direction;
  }
}

}  // namespace panoloom
