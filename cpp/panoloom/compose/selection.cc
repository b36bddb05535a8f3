#include "panoloom/compose/selection.h"

#include <stdexcept>

#include "panoloom/camera/overlaps.h"

namespace panoloom {

std::vector<bool> ChooseDrawn(std::span<const Camera> cameras, std::span<const double> qualities) {
  constexpr double kSameView = 0.16;     // In half diagonals.
  constexpr double kWorthAdding = 0.04;  // The share of a photo that no other shows.
  constexpr double kFarBetter = 0.6;
  if (qualities.size() != cameras.size()) throw std::invalid_argument("each photo needs a quality");
  std::vector<std::vector<int>> neighbours(cameras.size());
  for (const auto& [a, b, share] : FindOverlaps(cameras, 0)) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  std::vector<bool> drawn(cameras.size());
  const std::vector<int> order = OrderBy(cameras.size(), [&](int i) { return -qualities[i]; });
  for (const int i : order) {
    drawn[i] = !cameras[i].kept.Empty() || std::ranges::none_of(neighbours[i], [&](int other) {
      return cameras[other].excluded.Empty() &&
             (drawn[other] || qualities[other] > qualities[i] + kFarBetter) &&
             ViewDistance(cameras[i], cameras[other]) < kSameView;
    });
  }
  // A frame that is far worse than the best, as the others of a bracket are, has to add more.
  for (const int i : order) {
    if (drawn[i]) continue;
    const std::vector<Vec2> grid = PixelGrid(cameras[i].lens, 40);
    const auto unseen = std::ranges::count_if(grid, [&](const Vec2& pixel) {
      const Vec3 ray = cameras[i].ToWorld(pixel);
      return std::ranges::none_of(neighbours[i],
                                  [&](int k) { return drawn[k] && cameras[k].Sees(ray); });
    });
    double best = qualities[i];
    for (const int other : neighbours[i]) best = std::max(best, qualities[other]);
    drawn[i] = unseen > (kWorthAdding + 0.2 * (best - qualities[i])) * grid.size();
  }
  return drawn;
}

}  // namespace panoloom
