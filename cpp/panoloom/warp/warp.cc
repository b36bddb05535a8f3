#include "panoloom/warp/warp.h"

#include "panoloom/warp/bicubic_simd.h"
#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

// Bicubic sampling keeps its detail, and hardly aliases, up to this reduction.
constexpr double kFreeReduction = 1.4;
constexpr int kMaxTaps = 8;
constexpr int kFinestMesh = 2;

// The error of a mesh is about step² / (8 scale) pixels times the photo's own curvature.
int MeshStep(const Canvas& canvas, const Camera& camera) {
  const double smoothness = canvas.scale * (camera.warp.values.empty() ? 1 : 0.5);
  int step = kTileHeight;
  while (step > kFinestMesh && Square(step) > 0.3 * smoothness) step /= 2;
  return step;
}

// Offsets along one axis of the canvas, in pixels. They open gradually, so that no edge shows
// between tiles with one tap and tiles with two.
std::vector<double> TapOffsets(double reduction) {
  const int count = std::clamp(Ceil(std::min(reduction, 100.0) / kFreeReduction), 1, kMaxTaps);
  const double spread = std::sqrt(std::clamp((reduction - kFreeReduction) / 0.6, 0.0, 1.0));
  std::vector<double> offsets(count);
  for (int k = 0; k < count; ++k) offsets[k] = spread * ((k + 0.5) / count - 0.5);
  return offsets;
}

}  // namespace

TileMap::TileMap(const Canvas& canvas, int left, int top, const Camera& camera,
                 const Source& source)
    : pixels_(source.pixels) {
  const int step = MeshStep(canvas, camera);
  const int columns = kTileWidth / step + 1, rows = kTileHeight / step + 1;
  std::array<std::array<float, (kTileWidth / kFinestMesh + 1) * (kTileHeight / kFinestMesh + 1) +
                                   kRowSlack>,
             2>
      nodes;
  for (auto& plane : nodes) std::fill_n(&plane[columns * rows], kRowSlack, 0.0F);
  for (int j = 0; j < rows; ++j) {
    for (int i = 0; i < columns; ++i) {
      const Vec2 pixel = camera.ToPixel(canvas.ToWorld(Vec2(left + i * step, top + j * step)));
      least_inset_ = std::min(least_inset_, camera.lens.Inset(pixel));
      for (int axis = 0; axis < 2; ++axis) {
        nodes[axis][j * columns + i] =
            static_cast<float>((pixel[axis] + 0.5) * source.scale[axis] - 0.5);
      }
    }
  }
  const Placement placement{0, 0, 1.0F / static_cast<float>(step)};
  simd::Enlarge({nodes[0].data(), columns, rows, columns}, placement, x_);
  simd::Enlarge({nodes[1].data(), columns, rows, columns}, placement, y_);

  // The reduction that matters is the one inside the photo, which may touch only a corner.
  const auto node = [&](int k) { return Vec2(nodes[0][k], nodes[1][k]); };
  const Vec2 middle(0.5 * pixels_.width, 0.5 * pixels_.height);
  double nearest = HUGE_VAL;
  for (int k = 0; k < (rows - 1) * columns; ++k) {
    const double distance = (node(k) - middle).squaredNorm();
    if (k % columns == columns - 1 || !(distance < nearest)) continue;
    Mat2 jacobian;
    jacobian << node(k + 1) - node(k), node(k + columns) - node(k);
    if (jacobian.hasNaN()) continue;
    nearest = distance;
    jacobian_ = jacobian / step;
  }
}

double TileMap::Reduction() const { return std::sqrt(jacobian_.squaredNorm() / 2); }

void TileMap::Insets(Plane& out) const { simd::Insets(x_, y_, pixels_.width, pixels_.height, out); }

void TileMap::Sample(Colours& out) const {
  const Vec2 reduction = jacobian_.colwise().norm();
  if (reduction.maxCoeff() <= kFreeReduction) return simd::SampleBicubic(pixels_, x_, y_, out);
  Plane x, y, total{}, ones;
  Colours tap;
  out = {};
  ones.fill(1);
  const auto last_x = static_cast<float>(pixels_.width),
             last_y = static_cast<float>(pixels_.height);
  for (const double down : TapOffsets(reduction.y())) {
    for (const double across : TapOffsets(reduction.x())) {
      const Eigen::Vector2f offset = (jacobian_ * Vec2(across, down)).cast<float>();
      // A tap that falls off the photo takes its edge, not black.
      for (int i = 0; i < kTileArea; ++i) {
        x[i] = std::clamp(x_[i] + offset.x(), std::min(x_[i], 0.0F), std::max(x_[i], last_x - 1));
        y[i] = std::clamp(y_[i] + offset.y(), std::min(y_[i], 0.0F), std::max(y_[i], last_y - 1));
      }
      simd::SampleBicubic(pixels_, x, y, tap);
      simd::Accumulate(tap, ones, out, total);
    }
  }
  simd::Normalise(total, out);
}

void StoreTile(const Colours& colours, int out_x, int out_y, View<Rgb> out) {
  const Rect tile{0, 0, kTileWidth, kTileHeight};
  const Rect shared = tile.Meet(out.Bounds().Moved(out_x, out_y));
  const View<Rgb> target = out.Crop(shared.Moved(-out_x, -out_y));
  if (shared == tile) return simd::Store(colours, target);
  std::array<Rgb, kTileArea> whole;
  simd::Store(colours, {whole.data(), kTileWidth, kTileHeight, kTileWidth});
  for (int y = 0; y < shared.height; ++y) {
    std::copy_n(&whole[(shared.y + y) * kTileWidth + shared.x], shared.width, target.Row(y));
  }
}

}  // namespace panoloom
