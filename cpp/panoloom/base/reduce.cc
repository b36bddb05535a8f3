#include "panoloom/base/reduce.h"

#include <cstring>
#include <stdexcept>

#include "panoloom/base/maths.h"
#include "panoloom/base/pixels_simd.h"

namespace panoloom {
namespace {

int FactorFor(double pixels, double wanted) {
  return std::clamp(Round(std::sqrt(pixels / wanted)), 1, kMaxShrinkFactor);
}

// From the size of the working copy, and the factor by which that is reduced.
int ProxyStep(int width, int height, int factor) {
  const double pixels = 1.0 * width * height;
  return FactorFor(pixels, std::clamp(pixels * Square(factor) / 48, 50e3, 150e3));
}

// The centre tap takes the rounding, so that a flat image stays as it is.
std::vector<int16_t> GaussianTaps(double sigma) {
  const int radius = Ceil(3 * sigma);
  const auto bell = [&](int k) { return std::exp(-0.5 * Square(k / sigma)); };
  double total = 0;
  for (int k = -radius; k <= radius; ++k) total += bell(k);
  std::vector<int16_t> taps(radius + 1);
  int rest = 1 << 15;
  for (int k = 1; k <= radius; ++k) {
    taps[k] = static_cast<int16_t>(Round((1 << 15) * bell(k) / total));
    rest -= 2 * taps[k];
  }
  taps[0] = static_cast<int16_t>(std::min(rest, INT16_MAX));
  return taps;
}

}  // namespace

Reduced Shrink(PhotoView photo, int factor) {
  if (factor < 1 || factor > kMaxShrinkFactor) {
    throw std::invalid_argument("the shrink factor must be from 1 to 16");
  }
  Image<Rgb> small(CeilDiv(photo.width, factor), CeilDiv(photo.height, factor));
  const int bytes = 3 * photo.width;
  const int padded = 3 * factor * small.Width();
  std::vector<uint16_t> sums(padded + 3 * factor + kRowSlack);
  std::vector<uint8_t> means(padded + kRowSlack);
  std::vector<const uint8_t*> rows(factor);
  for (int y = 0; y < small.Height(); ++y) {
    if (factor == 1) {
      std::copy_n(photo.Row(y), photo.width, small.Row(y));
      continue;
    }
    for (int k = 0; k < factor; ++k) {
      rows[k] = &photo.Row(std::min(y * factor + k, photo.height - 1))->r;
    }
    simd::SumRows(rows, bytes, sums.data());
    for (int i = bytes; i < padded; ++i) sums[i] = sums[i - 3];
    simd::BoxMeans(sums.data(), factor, padded, means.data());
    // Four bytes are one move; the next pixel, or the slack, takes the one too many.
    uint8_t* out = &small.Row(y)->r;
    const uint8_t* mean = means.data();
    for (int x = small.Width(); x > 0; --x, out += 3, mean += 3 * factor) std::memcpy(out, mean, 4);
  }
  return {std::move(small), factor};
}

int WorkingFactor(int width, int height) { return FactorFor(1.0 * width * height, 0.48e6); }

int ProxyFactor(int width, int height) {
  const int factor = WorkingFactor(width, height);
  return factor * ProxyStep(CeilDiv(width, factor), CeilDiv(height, factor), factor);
}

Reduced MakeProxy(const Reduced& working) {
  const Image<Rgb>& pixels = working.pixels;
  Reduced proxy = Shrink(pixels, ProxyStep(pixels.Width(), pixels.Height(), working.factor));
  proxy.factor *= working.factor;
  return proxy;
}

Grey ToGrey(PhotoView photo) {
  Grey grey(photo.width, photo.height);
  for (int y = 0; y < photo.height; ++y) simd::Luma(photo.Row(y), photo.width, grey.Row(y));
  return grey;
}

Grey Blur(const Grey& image, double sigma) {
  const std::vector<int16_t> taps = GaussianTaps(sigma);
  const int radius = static_cast<int>(taps.size()) - 1;
  const int width = image.Width();
  Grey blurred(width, image.Height());
  std::vector<int16_t> padded(width + 2 * radius + kRowSlack);
  int16_t* line = padded.data() + radius;
  std::vector<const int16_t*> rows(2 * radius + 1), columns(2 * radius + 1);
  for (int k = -radius; k <= radius; ++k) columns[k + radius] = line + k;
  for (int y = 0; y < image.Height(); ++y) {
    for (int k = -radius; k <= radius; ++k) {
      rows[k + radius] = image.Row(std::clamp(y + k, 0, image.Height() - 1));
    }
    simd::FilterRows(rows.data(), taps, width, line);
    std::fill_n(line - radius, radius, line[0]);
    std::fill_n(line + width, radius, line[width - 1]);
    simd::FilterRows(columns.data(), taps, width, blurred.Row(y));
  }
  return blurred;
}

}  // namespace panoloom
