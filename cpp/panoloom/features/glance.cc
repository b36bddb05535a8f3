#include "panoloom/features/glance.h"

#include <climits>
#include <numeric>
#include <stdexcept>

#include "panoloom/features/features.h"

namespace panoloom {
namespace {

// So coarse that blur, rippling water and a little perspective do not show.
constexpr double kThumbnailPixels = 4000;
constexpr int kLeastThumbnailSide = 8;
constexpr int kRowsPerBox = 6;                        // Enough against aliasing.
constexpr double kFineSigma = 0.6, kCoarseSigma = 2;  // In pixels of the thumbnail.
// In grey levels: detail that counts half, and the mean detail that noise leaves in a blank frame.
constexpr float kHalfDetail = 2, kBlankDetail = 0.1F;
// Sharpness reads one such part of each row, in turn, so that no long edge is missed.
constexpr int kRowParts = 16;

template <typename T>
Grey Thumbnail(const Raster& luma, float levels_per_unit) {
  const int box = std::clamp(Round(std::sqrt(luma.Bounds().Area() / kThumbnailPixels)), 1,
                             std::min(luma.width, luma.height) / kLeastThumbnailSide);
  const int rows = std::min(box, kRowsPerBox), width = luma.width;
  const float scale = kGreyOne * levels_per_unit / static_cast<float>(rows * box);
  Grey small(width / box, luma.height / box);
  std::vector<uint32_t> sums(width);
  for (int y = 0; y < small.Height(); ++y) {
    std::ranges::fill(sums, 0);
    for (int k = 0; k < rows; ++k) {
      const T* row = luma.At<T>(0, y * box + (2 * k + 1) * box / (2 * rows));
      for (int x = 0; x < width; ++x) sums[x] += row[x];
    }
    for (int x = 0; x < small.Width(); ++x) {
      const float mean = scale * std::accumulate(&sums[x * box], &sums[x * box] + box, 0U);
      small(x, y) = static_cast<int16_t>(std::min(mean, 255.0F * kGreyOne));
    }
  }
  return small;
}

template <typename T>
double SquaredDistance(const T* a, const T* b, int count) {
  std::conditional_t<sizeof(T) == 1, int, int64_t> sum = 0;
  for (int i = 0; i < count; ++i) {
    const decltype(sum) difference = a[i] - b[i];
    sum += difference * difference;
  }
  return static_cast<double>(sum);
}

// Both directions count alike, since a pan blurs only one of them.
template <typename T>
double Sharpness(const Raster& luma, float levels_per_unit) {
  // It is even, so that the two fields of an interlaced frame do not pass for detail.
  const int lag = RoundUp(WorkingFactor(luma.width, luma.height), 2);
  const int run = std::min((luma.width - lag) / kRowParts, INT_MAX / (255 * 255));
  double across = 1, down = 1;
  for (int y = 0; y + lag < luma.height; ++y) {
    const T* part = luma.At<T>(y % kRowParts * run, y);
    across += SquaredDistance(part, part + lag, run);
    down += SquaredDistance(part, part + lag * luma.stride, run);
  }
  return std::log(levels_per_unit * std::sqrt(std::sqrt(across * down) / (run * luma.height)));
}

template <typename T>
Glance GlanceAs(const Raster& luma, float levels_per_unit) {
  const Grey small = Thumbnail<T>(luma, levels_per_unit);
  const Grey fine = Blur(small, kFineSigma), coarse = Blur(small, kCoarseSigma);
  Eigen::ArrayXXf band(small.Width(), small.Height());
  for (int y = 0; y < small.Height(); ++y) {
    for (int x = 0; x < small.Width(); ++x) band(x, y) = fine(x, y) - coarse(x, y);
  }
  band /= kGreyOne;
  return {band / (band.abs() + kHalfDetail), Sharpness<T>(luma, levels_per_unit),
          band.abs().mean() < kBlankDetail};
}

}  // namespace

Glance GlanceAt(const Raster& luma, int bits) {
  const PixelFormat& format = luma.format;
  if (!format.IsUnsigned() || format.channels != 1 || bits < 1 || bits > 8 * format.PixelBytes()) {
    throw std::invalid_argument("luma must be one channel of unsigned samples that hold its bits");
  }
  if (std::min(luma.width, luma.height) < kSmallestSide) {
    throw std::invalid_argument("the frame is too small to match");
  }
  const float levels_per_unit = 255.0F / static_cast<float>((1 << bits) - 1);
  return format.type == SampleType::kUint8 ? GlanceAs<uint8_t>(luma, levels_per_unit)
                                           : GlanceAs<uint16_t>(luma, levels_per_unit);
}

}  // namespace panoloom
