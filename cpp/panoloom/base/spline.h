// Smooth fields over a photo, and the least squares that fit them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/base/maths.h"

namespace panoloom {

// The nodes of a quadratic B-spline over the unit square. Outside, it keeps its edge's value.
struct SplineGrid {
  struct Tap {
    int node;
    double weight;
  };

  int columns = 0, rows = 0;  // Both 3 or more, or both zero for no field.

  // About `cells` square cells along the longer side of a photo.
  static SplineGrid For(int width, int height, int cells);
  int Nodes() const { return columns * rows; }
  // Where a node has most weight. The outer ones lie half a cell outside the square.
  Vec2 Place(int node) const;
  std::array<Tap, 9> Taps(const Vec2& unit) const;
};

template <int N>
struct Spline {
  using Value = Eigen::Matrix<double, N, 1>;

  SplineGrid grid;
  std::vector<Value> values;  // Row by row; empty means zero everywhere.

  Value At(const Vec2& unit) const {
    Value sum = Value::Zero();
    if (values.empty()) return sum;
    for (const auto& [node, weight] : grid.Taps(unit)) sum += weight * values[node];
    return sum;
  }
};

// Minimises the sum of weight * (row . x - target)² over sparse rows.
class LeastSquares {
 public:
  explicit LeastSquares(int unknowns) : unknowns_(unknowns) {}

  // A row is its Add calls and then End, which returns the row's number.
  void Add(int unknown, double coefficient);
  int End(double target, double weight);

  // Rows that resist the bending of a spline, and pull it towards zero. Node k of the spline is
  // unknown first + k * step.
  void Regularise(const SplineGrid& grid, int first, int step, double bending, double decay);

  void SetWeight(int row, double weight) { weights_[row] = weight; }
  double Residual(int row, const Eigen::VectorXd& x) const { return Dot(row, x) - targets_[row]; }

  // Conjugate gradients from `x`, which is resized to zeros if empty.
  void Solve(int max_iterations, Eigen::VectorXd& x, const Context& context) const;

 private:
  double Dot(int row, const Eigen::VectorXd& x) const;
  void Spread(int row, double amount, Eigen::VectorXd& sums) const;

  int unknowns_;
  std::vector<int> starts_{0}, columns_;
  std::vector<double> coefficients_, targets_, weights_;
};

}  // namespace panoloom
