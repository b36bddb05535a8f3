// Draws one photo onto one tile of a canvas.
#pragma once

#include "panoloom/warp/canvas.h"
#include "panoloom/warp/tile.h"

namespace panoloom {

// A photo's pixels at any size. Full-size pixel p lies at (p + 0.5) * scale - 0.5 of them.
struct Source {
  PhotoView pixels;
  Vec2 scale = Vec2::Ones();

  // Pixels that span exactly the photo.
  static Source Of(PhotoView pixels, const Lens& lens) {
    return {pixels, {1.0 * pixels.width / lens.width, 1.0 * pixels.height / lens.height}};
  }
};

// The map from a tile to a photo. It is exact on a mesh and bilinear between, within a few
// hundredths of a pixel, so projection, distortion and local warp cost nothing per pixel.
class TileMap {
 public:
  // (left, top) is the tile's first pixel.
  TileMap(const Canvas& canvas, int left, int top, const Camera& camera, const Source& source);

  // Whether the whole tile lies at least this many full-size pixels inside the photo.
  bool IsInside(double by) const { return least_inset_ >= by; }
  // How many source pixels one canvas pixel spans, about.
  double Reduction() const;

  // Positions in the source.
  const Plane& X() const { return x_; }
  const Plane& Y() const { return y_; }
  // Distances inside the photo's edge, in source pixels.
  void Insets(Plane& out) const;
  // Where the photo is reduced, several samples are averaged so that it does not alias.
  void Sample(Colours& out) const;

 private:
  PhotoView pixels_;
  double least_inset_ = HUGE_VAL;
  Mat2 jacobian_ = Mat2::Identity();
  Plane x_, y_;
};

// The weight of Brown and Lowe: one in the middle of a photo, falling linearly to zero at each
// edge.
inline float Centrality(float x, float y, PhotoView pixels) {
  const auto tent = [](float position, int size) {
    const float height = 1 - std::abs((2 * position + 1) / static_cast<float>(size) - 1);
    return height > 0 ? height : 0;
  };
  return tent(x, pixels.width) * tent(y, pixels.height);
}

// Rounds a tile into `out`, whose top-left pixel lies at (out_x, out_y) of the tile.
void StoreTile(const Colours& colours, int out_x, int out_y, View<Rgb> out);

}  // namespace panoloom
