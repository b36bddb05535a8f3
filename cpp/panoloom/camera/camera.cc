#include "panoloom/camera/camera.h"

#include <Eigen/LU>
#include <limits>

namespace panoloom {
namespace {

// The pixel p for which p + shift(p) is `shifted`. The slope of a shift is far below one, so this
// converges quickly.
template <typename Shift>
Vec2 Unshifted(const Vec2& shifted, const Shift& shift) {
  Vec2 pixel = shifted;
  for (int step = 0; step < 20; ++step) {
    const Vec2 before = pixel;
    pixel = shifted - shift(pixel);
    if (!((pixel - before).squaredNorm() >= Square(1e-3))) break;
  }
  return pixel;
}

}  // namespace

Camera::Camera(const Lens& lens, const Mat3& camera_from_world) : lens(lens) {
  SetCameraFromWorld(camera_from_world);
}

void Camera::SetCameraFromWorld(const Mat3& camera_from_world) {
  camera_from_world_ = camera_from_world;
  world_from_camera_ = camera_from_world.inverse();
}

Vec3 Camera::ToWorld(const Vec2& pixel) const {
  const Vec2 unrepaired = Unshifted(pixel, [&](const Vec2& at) { return repair.At(at); });
  return world_from_camera_ * lens.Unproject(unrepaired + warp.At(lens.Unit(unrepaired)));
}

Vec2 Camera::ToUnrepaired(const Vec3& world) const {
  const Vec3 ray = camera_from_world_ * world;
  if (!lens.Faces(ray)) return Vec2::Constant(std::numeric_limits<double>::quiet_NaN());
  return Unshifted(lens.Project(ray), [&](const Vec2& at) { return warp.At(lens.Unit(at)); });
}

std::vector<Vec3> Camera::Outline(int per_side) const {
  const double right = lens.width - 0.5, bottom = lens.height - 0.5;
  const std::array<Vec2, 4> corners{{{-0.5, -0.5}, {right, -0.5}, {right, bottom}, {-0.5, bottom}}};
  std::vector<Vec3> rays;
  for (int side = 0; side < 4; ++side) {
    const Vec2 step = (corners[(side + 1) % 4] - corners[side]) / per_side;
    for (int k = 0; k < per_side; ++k) {
      rays.push_back(ToWorld(lens.valid.Clamp(corners[side] + k * step)));
    }
  }
  return rays;
}

Mat2 TransferJacobian(const Camera& a, const Camera& b, const Vec2& pixel) {
  const Vec2 here = Transfer(a, b, pixel);
  Mat2 jacobian;
  jacobian << Transfer(a, b, pixel + Vec2::UnitX()) - here,
      Transfer(a, b, pixel + Vec2::UnitY()) - here;
  return jacobian;
}

}  // namespace panoloom
