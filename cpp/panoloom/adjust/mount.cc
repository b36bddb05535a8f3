#include "panoloom/adjust/mount.h"

#include <Eigen/Geometry>

namespace panoloom {
namespace {

// From the subject to the camera's pixels.
std::complex<double> FactorOf(const Camera& camera) {
  const Mat3 near = NearestSimilarity(Keystone(-TiltOf(camera)) * camera.CameraFromWorld());
  return camera.lens.focal * std::complex(near(0, 0), near(1, 0));
}

}  // namespace

Vec2 TiltOf(const Camera& camera) {
  const Mat3& pose = camera.CameraFromWorld();
  return pose.block<1, 2>(2, 0) * pose.topLeftCorner<2, 2>().inverse();
}

std::complex<double> Departure(const Camera& camera, const Camera& anchor) {
  return FactorOf(camera) / FactorOf(anchor);
}

Mat3 OnMount(const Camera& camera, const Camera& anchor, const Vec2& tilt, Motion motion) {
  const double angle = motion == Motion::kShift ? 0 : std::arg(Departure(camera, anchor));
  const std::complex<double> factor = FactorOf(anchor) * std::polar(1 / camera.lens.focal, angle);
  const Mat2 linear{{factor.real(), -factor.imag()}, {factor.imag(), factor.real()}};
  Mat3 pose = Mat3::Identity();
  pose.topRows<2>() << linear, -linear * camera.WorldFromCamera().col(2).hnormalized();
  return Keystone(tilt) * pose;
}

}  // namespace panoloom
