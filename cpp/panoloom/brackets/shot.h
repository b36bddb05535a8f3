// A bracket is several shots of one view at different exposures. They are photographs of one size,
// and are always listed from the darkest up. One, the reference, lends the view its pixel grid.
#pragma once

#include <array>

#include "panoloom/base/maths.h"
#include "panoloom/base/raster.h"
#include "panoloom/warp/tile.h"

namespace panoloom {

// In grey levels. Below the one a camera's curve is lost in noise, and above the other in glare.
inline constexpr float kBlackLevel = 6, kBurntLevel = 244;

// A value for each grey level.
struct Curve : std::array<float, 256> {
  float At(float level) const;
  // The level at which a rising curve has this value, from 0 to 255.
  float LevelOf(float value) const;
};

// From a pixel of the reference to the same point in another shot. A cubic holds any small turn,
// through any lens.
struct Drift {
  using Terms = Eigen::Matrix<double, 10, 1>;
  Eigen::Matrix<double, 2, 10> pixels = Eigen::Matrix<double, 2, 10>::Zero();

  // 1, x, y, x², xy, y², x³, x²y, xy² and y³, in half diagonals from the middle.
  static Terms TermsAt(const Rect& photo, const Vec2& pixel);
  Vec2 operator()(const Rect& photo, const Vec2& pixel) const {
    return pixel + pixels * TermsAt(photo, pixel);
  }
  // The same for a tile at (left, top), in copies that are reduced by `factor`.
  void Map(const Rect& photo, int factor, int left, int top, Plane& x, Plane& y) const;
};

struct Shot {
  Raster pixels;
  Drift drift;
  // Its exposure over that at which radiance is stored: zero or more.
  double stops = 0;
};

// The green of a photograph, or its grey, in grey levels.
inline float GreenAt(const Raster& photo, int x, int y) {
  const int green = photo.format.channels / 2;
  if (photo.format.type == SampleType::kUint8) return photo.At<uint8_t>(x, y)[green];
  return static_cast<float>(photo.At<uint16_t>(x, y)[green]) / 257;
}

// The light of a level, from 0 to 1, if the camera's curve were that of sRGB.
inline double SrgbLight(double level) {
  return level <= 10.3 ? level / 255 / 12.92 : std::pow((level / 255 + 0.055) / 1.055, 2.4);
}

// Throws std::invalid_argument unless they are photographs of one size, and one is the reference.
void CheckShots(std::span<const Raster> shots, int reference);

}  // namespace panoloom
