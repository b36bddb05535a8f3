#include "panoloom/tiles/detail.h"

#include "panoloom/features/registration.h"

namespace panoloom {
namespace {

// Radii of two boxes in a row: for the background, and for the local contrast.
constexpr int kBackground = 3, kNeighbourhood = 3;
// This share of an image is quiet, and what has this many times its amplitude stands out.
constexpr double kQuietShare = 0.25;
constexpr float kStandsOut = 3;
// Where the quiet parts are exactly flat, this share of the mean energy stands in for their noise.
constexpr float kLeastQuiet = 0.01F;
// The mean of a shorter row or column is mostly its subject.
constexpr int kShortestLine = 96;
// With fewer tiles, a median is mostly their subjects.
constexpr size_t kFewestSharing = 5;
// A median counts only as far as it exceeds so many of its standard errors.
constexpr float kSignificant = 2;

// The mean of the rows round each. Near an edge the box shrinks, so that a slope stays as it is.
Detail BoxDown(const Detail& image, int radius) {
  Detail means(image.rows(), image.cols());
  for (Eigen::Index y = 0; y < image.cols(); ++y) {
    const Eigen::Index reach = std::min<Eigen::Index>({radius, y, image.cols() - 1 - y});
    means.col(y) = image.col(y);
    for (int k = 1; k <= reach; ++k) means.col(y) += image.col(y - k) + image.col(y + k);
    means.col(y) *= 1.0F / static_cast<float>(2 * reach + 1);
  }
  return means;
}

Detail Smoothed(const Detail& image, int radius, int boxes) {
  Detail smooth = image;
  for (int axis = 0; axis < 2; ++axis) {
    for (int k = 0; k < boxes; ++k) smooth = BoxDown(smooth, radius);
    smooth.transposeInPlace();
  }
  return smooth;
}

template <typename Values>
float SampledQuantile(const Values& values, double share) {
  constexpr Eigen::Index kSurveyed = 600;
  std::vector<float> sample;
  for (Eigen::Index i = 0; i < values.size(); i += (values.size() / kSurveyed) | 1) {
    sample.push_back(values(i));
  }
  return Quantile(std::move(sample), share);
}

Detail Binned(Detail image, int step) {
  if (step == 1) return image;
  Detail sums = Detail::Zero(image.rows() / step, image.cols() / step);
  for (int y = 0; y < step; ++y) {
    for (int x = 0; x < step; ++x) {
      sums += image(Eigen::seqN(x, sums.rows(), step), Eigen::seqN(y, sums.cols(), step));
    }
  }
  return sums / static_cast<float>(step * step);
}

}  // namespace

Detail BandPass(const Raster& photo, std::span<const float> channel_weights, int step) {
  Detail image = Binned(MixChannels(photo, channel_weights), step);
  if (image.size() == 0) return image;
  image -= image(0, 0);  // Far from zero, sums would round the detail away.
  image = 0.25F * image + 0.75F * Smoothed(image, 1, 1) - Smoothed(image, kBackground, 2);
  // A sensor's rows and columns differ in gain, and would correlate wherever they line up.
  const float most = kStandsOut * SampledQuantile(image.abs(), 0.5);
  const Detail faint = image.min(most).max(-most);  // The lines of a drawing are no stripes.
  if (image.cols() >= kShortestLine) image.colwise() -= faint.rowwise().mean().eval();
  if (image.rows() >= kShortestLine) image.rowwise() -= faint.colwise().mean().eval();
  return image;
}

Detail Equalised(const Detail& band) {
  if (band.size() == 0) return band;
  const Detail energy = Smoothed(band.square(), kNeighbourhood, 1);
  const float quiet = std::max(SampledQuantile(energy, kQuietShare), kLeastQuiet * energy.mean());
  if (!std::isnormal(quiet)) return Detail::Zero(band.rows(), band.cols());
  return band * (energy + Square(kStandsOut) * quiet).rsqrt();
}

void Exclude(const Mask& mask, const Vec2& corner, int step, Detail& detail) {
  for (int y = 0; !mask.Empty() && y < detail.cols(); ++y) {
    for (int x = 0; x < detail.rows(); ++x) {
      const Vec2 pixel = corner + step * Vec2(x + 0.5, y + 0.5) - Vec2(0.5, 0.5);
      if (mask.Distance(pixel) < 2 * kBackground * step) detail(x, y) = 0;
    }
  }
}

Detail SharedPattern(std::span<const Reduced* const> proxies,
                     std::span<const float> channel_weights, const Context& context) {
  const size_t count = proxies.size();
  if (count < kFewestSharing) return {};
  std::vector<Detail> bands(count);
  context.ParallelFor(count,
                      [&](size_t i) { bands[i] = BandPass(proxies[i]->pixels, channel_weights); });
  // Of a median, from the distance between the quartiles.
  const float standard_error = 0.93F / std::sqrt(static_cast<float>(count));
  Detail shared(bands[0].rows(), bands[0].cols());
  context.ParallelFor(shared.cols(), [&](size_t row) {
    const auto y = static_cast<Eigen::Index>(row);
    // Sorts the tiles' rows against each other, pixel by pixel, without a branch.
    Detail sorted(shared.rows(), count);
    for (int i = 0; i < sorted.cols(); ++i) {
      sorted.col(i) = bands[i].col(y);
      for (int k = i; k > 0; --k) {
        shared.col(y) = sorted.col(k).min(sorted.col(k - 1));
        sorted.col(k) = sorted.col(k).max(sorted.col(k - 1));
        sorted.col(k - 1) = shared.col(y);
      }
    }
    const Eigen::Index last = sorted.cols() - 1;
    const auto median = sorted.col(last / 2);
    const auto doubt =
        kSignificant * standard_error * (sorted.col(last - last / 4) - sorted.col(last / 4));
    shared.col(y) = median.sign() * (median.abs() - doubt).max(0);
  });
  return shared;
}

}  // namespace panoloom
