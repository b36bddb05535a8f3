#include "panoloom/mend/followers.h"

namespace panoloom {
namespace {

// Bumps along a photo's diagonal. With a radius of two steps, their weights add up to π everywhere.
constexpr double kSteps = 14;
constexpr double kLeastShift = 0.3;  // In pixels.

}  // namespace

Repair FollowRepairs(const Plan& plan, const Owners& owners, int photo) {
  const Part& own = plan.parts[photo];
  std::vector<int> repaired;
  for (int i = 0; i < std::ssize(plan.parts); ++i) {
    const Part& part = plan.parts[i];
    if (!part.camera.repair.Empty() && part.cone.Meets(own.cone)) repaired.push_back(i);
  }
  Camera camera = own.camera;
  camera.repair = {};
  const Lens& lens = camera.lens;
  const double step = 2 * lens.Radius() / kSteps;
  std::vector<Bump> bumps;
  for (int row = -1; !repaired.empty() && (row - 1) * step < lens.height; ++row) {
    for (int column = -1; (column - 1) * step < lens.width; ++column) {
      const Vec2 pixel = step * Vec2(column, row);
      const Vec3 ray = camera.ToWorld(pixel);
      // Beyond the photo, a fisheye or a strong distortion may fold back.
      if (!((camera.ToPixel(ray) - pixel).norm() < kLeastShift)) continue;
      const auto owner =
          std::ranges::find_if(repaired, [&](int i) { return owners.Holds(i, ray); });
      if (owner == repaired.end()) continue;
      const Camera& other = plan.parts[*owner].camera;
      const Vec2 shift = pixel - Transfer(other, camera, other.ToUnrepaired(ray));
      if (shift.norm() > kLeastShift)
        bumps.push_back({pixel, {2 * step, 0}, 2 * step, shift / kPi});
    }
  }
  return {std::move(bumps), lens.width, lens.height};
}

}  // namespace panoloom
