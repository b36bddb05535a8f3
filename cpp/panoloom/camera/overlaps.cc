#include "panoloom/camera/overlaps.h"

namespace panoloom {
namespace {

// A cone round everything that a camera sees, with a grid of its rays.
struct Cone {
  Vec3 axis;
  double angle = 0;
  std::vector<Vec3> rays;
};

Cone ConeOf(const Camera& camera, double margin) {
  Cone cone{camera.Axis(), 0, camera.Outline(6)};
  for (const Vec3& ray : cone.rays) {
    cone.angle = std::max(cone.angle, std::acos(std::min(ray.normalized().dot(cone.axis), 1.0)));
  }
  cone.angle *= 1 + margin;
  for (const Vec2& pixel : PixelGrid(camera.lens, 10)) cone.rays.push_back(camera.ToWorld(pixel));
  return cone;
}

double SeenShare(const Cone& cone, const Camera& by, double margin) {
  const double least = -margin * by.lens.Radius();
  const auto seen = [&](const Vec3& ray) { return by.lens.Inset(by.ToPixel(ray)) >= least; };
  return 1.0 * std::ranges::count_if(cone.rays, seen) / cone.rays.size();
}

}  // namespace

std::vector<Vec2> PixelGrid(const Lens& lens, int side) {
  std::vector<Vec2> pixels;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      pixels.emplace_back((x + 0.5) * lens.width / side - 0.5,
                          (y + 0.5) * lens.height / side - 0.5);
    }
  }
  return pixels;
}

std::vector<Overlap> FindOverlaps(std::span<const Camera> cameras, double margin) {
  std::vector<Cone> cones;
  for (const Camera& camera : cameras) cones.push_back(ConeOf(camera, margin));
  std::vector<Overlap> overlaps;
  const int count = static_cast<int>(cameras.size());
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) {
      const double reach = std::min(cones[a].angle + cones[b].angle, kPi);
      if (cones[a].axis.dot(cones[b].axis) < std::cos(reach)) continue;
      const double share = std::max(SeenShare(cones[a], cameras[b], margin),
                                    SeenShare(cones[b], cameras[a], margin));
      if (share > 0) overlaps.push_back({a, b, share});
    }
  }
  return overlaps;
}

std::vector<Overlap> DistinctOverlaps(std::span<const Camera> cameras, double margin) {
  constexpr double kAlike = 0.35;
  const std::vector<Overlap> all = FindOverlaps(cameras, margin);
  std::vector<std::vector<int>> partners(cameras.size());
  const auto has_one_like = [&](int photo, int other) {
    return std::ranges::any_of(partners[photo], [&](int partner) {
      return ViewDistance(cameras[other], cameras[partner]) < kAlike;
    });
  };
  std::vector<Overlap> distinct;
  for (const int k : OrderBy(all.size(), [&](int i) { return -all[i].share; })) {
    const auto [a, b, share] = all[k];
    if (has_one_like(a, b) && has_one_like(b, a)) continue;
    partners[a].push_back(b);
    partners[b].push_back(a);
    distinct.push_back(all[k]);
  }
  return distinct;
}

double ViewDistance(const Camera& a, const Camera& b) {
  const double right = b.lens.width - 0.5, bottom = b.lens.height - 0.5;
  double farthest = 0;
  for (const Vec3& corner : a.Outline(1)) {
    const Vec2 pixel = b.ToPixel(corner);
    if (pixel.hasNaN()) return HUGE_VAL;
    const Vec2 gap(std::min(std::abs(pixel.x() + 0.5), std::abs(pixel.x() - right)),
                   std::min(std::abs(pixel.y() + 0.5), std::abs(pixel.y() - bottom)));
    farthest = std::max(farthest, gap.norm());
  }
  const double shift = (b.ToPixel(a.Axis()) - b.lens.Middle()).norm();
  return std::max(farthest, shift) / b.lens.Radius();
}

}  // namespace panoloom
