#include "panoloom/mend/edges.h"

#include "panoloom/features/registration.h"

namespace panoloom {
namespace {

// Cells along a photo's diagonal.
constexpr double kCells = 100;
// In grey levels to a pixel of the proxy: an edge with this gradient counts half.
constexpr double kHalfClear = 4;
// Less coherent cells hold texture, which shows no bending.
constexpr double kLeastCoherence = 0.7, kLeastClearness = 0.2;

}  // namespace

std::vector<Edgel> FindEdgels(const Reduced& proxy, const Lens& lens, const Window& levels) {
  const Eigen::ArrayXXf grey = MixChannels(proxy.pixels, levels.gain) / levels.gain.size();
  const Texture texture = Texture::Of(proxy, lens);
  const int cell = std::max(Round(std::hypot(grey.rows(), grey.cols()) / kCells), 3);
  std::vector<Edgel> edgels;
  for (int top = 1; top + cell < grey.cols(); top += cell) {
    for (int left = 1; left + cell < grey.rows(); left += cell) {
      float xx = 0, xy = 0, yy = 0;
      for (int y = top; y < top + cell; ++y) {
        for (int x = left; x < left + cell; ++x) {
          const float dx = grey(x + 1, y) - grey(x - 1, y), dy = grey(x, y + 1) - grey(x, y - 1);
          xx += dx * dx, xy += dx * dy, yy += dy * dy;
        }
      }
      const double edge = std::sqrt(Square(xx - yy) + 4 * Square(xy));
      const double clearness = edge / (edge + Square(2 * kHalfClear * cell));
      if (edge <= kLeastCoherence * (xx + yy) || clearness < kLeastClearness) continue;
      const double across = 0.5 * std::atan2(2 * xy, xx - yy);
      const float middle = 0.5F * static_cast<float>(cell - 1);
      edgels.push_back({texture.ToFull(left + middle, top + middle),
                        {-std::sin(across), std::cos(across)},
                        clearness});
    }
  }
  return edgels;
}

}  // namespace panoloom
