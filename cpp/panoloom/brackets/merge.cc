#include "panoloom/brackets/merge.h"

#include <stdexcept>

#include "panoloom/brackets/ghosts.h"
#include "panoloom/brackets/merge_simd.h"
#include "panoloom/warp/sample_simd.h"
#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

// A black shot counts this little, unless it is the brightest.
constexpr float kLeastRise = 0.02F;

void Check(std::span<const Shot> shots, int reference, const Target& out) {
  std::vector<Raster> rasters;
  for (const Shot& shot : shots) rasters.push_back(shot.pixels);
  CheckShots(rasters, reference);
  const PixelFormat wanted{SampleType::kUint16, rasters[0].format.channels};
  if (shots.size() > UINT8_MAX || out.Bounds() != rasters[0].Bounds() || out.format != wanted) {
    throw std::invalid_argument(
        "up to 255 shots are merged, to 16 bits of their size and channels");
  }
}

}  // namespace

void MergeBracket(std::span<const Shot> shots, int reference, const Curve& response,
                  const Target& out) {
  Check(shots, reference, out);
  const std::vector<Field> trusts = TrustShots(shots, reference, response);
  std::vector<float> lights(simd::kLights);
  for (int k = 0; k < simd::kLights; ++k) {
    lights[k] = response.At(255.0F * static_cast<float>(k) / (simd::kLights - 1));
  }
  const Rect photo = out.Bounds();
  const float per_cell = 1.0F / static_cast<float>(trusts[0].step);
  const auto cell = [&](int pixel) { return (static_cast<float>(pixel) + 0.5F) * per_cell - 0.5F; };
  std::vector<Plane> values(out.format.channels), sums(out.format.channels);
  Plane x, y, insets, trust, total, inside;
  inside.fill(1);
  for (int top = 0; top < photo.height; top += kTileHeight) {
    for (int left = 0; left < photo.width; left += kTileWidth) {
      std::ranges::fill(sums, Plane{}), total = {};
      for (size_t k = shots.size(); k-- > 0;) {
        const Shot& shot = shots[k];
        const auto exposure = static_cast<float>(std::exp2(shot.stops));
        if (Eigen::ArrayXf::Map(total.data(), kTileArea).minCoeff() >= simd::kAmple * exposure)
          continue;
        const Rect tile{left, top, kTileWidth, kTileHeight};
        const bool copied = shot.drift.pixels.isZero() && photo.Meet(tile) == tile;
        if (copied) {
          simd::LoadTile(shot.pixels, left, top, values);
        } else {
          shot.drift.Map(photo, 1, left, top, x, y);
          simd::Sample(shot.pixels, Interpolation::kCubic, x, y, values);
          simd::Insets(x, y, photo.width, photo.height, insets);
        }
        simd::Enlarge(trusts[k].nodes, {cell(left), cell(top), per_cell}, trust);
        simd::AddShot(values, shot.pixels.format.FullScale(), lights.data(), exposure,
                      k + 1 < shots.size() ? kLeastRise : 1, trust, copied ? inside : insets, sums,
                      total);
      }
      simd::EncodeRadiance(total, sums);
      StoreTile(sums, nullptr, -left, -top, out);
    }
  }
}

}  // namespace panoloom
