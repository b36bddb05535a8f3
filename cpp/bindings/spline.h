// A spline is an array of rows x columns x N in Python, or None.
#pragma once

#include "bindings/bindings.h"
#include "panoloom/base/spline.h"

namespace panoloom::bindings {

template <int N>
std::optional<Array<double>> ToArray(const Spline<N>& spline) {
  if (spline.values.empty()) return std::nullopt;
  return Array<double>({spline.grid.rows, spline.grid.columns, N}, spline.values[0].data());
}

template <int N>
Spline<N> ToSpline(const std::optional<Array<double>>& array) {
  if (!array) return {};
  if (array->ndim() != 3 || array->shape(0) < 3 || array->shape(1) < 3 || array->shape(2) != N) {
    throw std::invalid_argument("a grid of nodes has the wrong shape");
  }
  Spline<N> spline{{static_cast<int>(array->shape(1)), static_cast<int>(array->shape(0))}, {}};
  for (int k = 0; k < spline.grid.Nodes(); ++k) spline.values.emplace_back(array->data() + N * k);
  return spline;
}

}  // namespace panoloom::bindings
