#include "panoloom/compose/field.h"

#include <cmath>

#include "panoloom/warp/tile_simd.h"

namespace panoloom {

void Field::Enlarge(const Placement& on_grid, Plane& out) const {
  const auto size = static_cast<float>(step);
  simd::Enlarge(nodes,
                {(on_grid.x - static_cast<float>(left)) / size,
                 (on_grid.y - static_cast<float>(top)) / size, on_grid.step / size},
                out);
}

float Field::At(float x, float y, int period) const {
  const auto size = static_cast<float>(step), lap = static_cast<float>(period) / size;
  const auto last_x = static_cast<float>(nodes.Width() - 1),
             last_y = static_cast<float>(nodes.Height() - 1);
  x = (x - static_cast<float>(left)) / size;
  if (period > 0) x -= lap * std::floor((x - 0.5F * last_x) / lap + 0.5F);
  x = std::min(std::max(0.0F, x), last_x);  // In this order, NaN becomes zero.
  y = std::min(std::max(0.0F, (y - static_cast<float>(top)) / size), last_y);
  const int column = static_cast<int>(x), row = static_cast<int>(y);
  const auto along = [&](int at) {
    const float* pair = &nodes(column, at);
    return pair[0] + (x - static_cast<float>(column)) * (pair[1] - pair[0]);
  };
  const float above = along(row), below = along(std::min(row + 1, nodes.Height() - 1));
  return above + (y - static_cast<float>(row)) * (below - above);
}

}  // namespace panoloom
