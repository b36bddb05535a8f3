#include "panoloom/base/mask.h"

#include <stdexcept>

namespace panoloom {
namespace {

constexpr int16_t kFar = 16001;

// One sweep of the chessboard distance to the nearest cell of the other sign.
void Sweep(Image<int16_t>& halves, int step) {
  const Rect bounds = halves.Bounds();
  for (int j = 0; j < bounds.height; ++j) {
    for (int i = 0; i < bounds.width; ++i) {
      const int x = step > 0 ? i : bounds.width - 1 - i, y = step > 0 ? j : bounds.height - 1 - j;
      const int sign = halves(x, y) > 0 ? 1 : -1;
      int nearest = sign * halves(x, y);
      for (const auto& [dx, dy] : {std::pair(-step, 0), {-1, -step}, {0, -step}, {1, -step}}) {
        if (bounds.Meet({x + dx, y + dy, 1, 1}).Empty()) continue;
        nearest = std::min(nearest, std::max(sign * halves(x + dx, y + dy) + 2, 1));
      }
      halves(x, y) = static_cast<int16_t>(sign * nearest);
    }
  }
}

}  // namespace

Mask::Mask(View<const uint8_t> marked, int factor) : factor_(factor) {
  if (marked.Bounds().Empty() || factor < 1) throw std::invalid_argument("a mask has no cells");
  Image<int16_t> halves(marked.width, marked.height);
  for (int y = 0; y < marked.height; ++y) {
    for (int x = 0; x < marked.width; ++x) halves(x, y) = marked(x, y) != 0 ? -kFar : kFar;
  }
  // The third carries on from borders that only the second could see.
  for (const int step : {1, -1, 1}) Sweep(halves, step);
  halves_ = std::make_shared<const Image<int16_t>>(std::move(halves));
}

double Mask::Interpolate(const Vec2& pixel) const {
  if (pixel.hasNaN()) return HUGE_VAL;
  const Image<int16_t>& halves = *halves_;
  const Eigen::Array2d last(halves.Width() - 1, halves.Height() - 1);
  const Eigen::Array2d at = ((pixel.array() + 0.5) / factor_ - 0.5).max(0).min(last);
  const int x = static_cast<int>(at.x()), y = static_cast<int>(at.y());
  const int right = std::min(x + 1, halves.Width() - 1),
            below = std::min(y + 1, halves.Height() - 1);
  const auto along = [&](int row) {
    return halves(x, row) + (at.x() - x) * (halves(right, row) - halves(x, row));
  };
  // Interpolation rounds the corners of a marked cell off by a quarter of it.
  return (0.5 * (along(y) + (at.y() - y) * (along(below) - along(y))) - 0.25) * factor_;
}

Image<uint8_t> Mask::Marked() const {
  if (Empty()) return {};
  Image<uint8_t> marked(halves_->Width(), halves_->Height());
  for (int y = 0; y < marked.Height(); ++y) {
    for (int x = 0; x < marked.Width(); ++x) marked(x, y) = (*halves_)(x, y) < 0 ? 1 : 0;
  }
  return marked;
}

}  // namespace panoloom
