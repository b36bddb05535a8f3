#include "panoloom/compose/levels.h"

#include "panoloom/base/maths.h"

namespace panoloom {
namespace {

// Of a proxy's pixels, about this many are looked at, and this share at each end is passed over.
constexpr double kSurveyed = 4000, kTail = 0.001;
// 16-bit photos that span less of their range than this have too few grey levels to be judged in.
constexpr float kNarrow = 0.25F;
// Noise takes dark values below zero, but not by this share of the highest.
constexpr float kBelowZero = 0.05F;

struct Range {
  float low = HUGE_VALF, high = -HUGE_VALF;
};

void Widen(Range& range, const Raster& proxy, int channel) {
  const int step = Ceil(std::sqrt(static_cast<double>(proxy.Bounds().Area()) / kSurveyed));
  std::vector<float> values;
  for (int y = 0; y < proxy.height; y += step) {
    for (int x = 0; x < proxy.width; x += step) {
      const float value = proxy.Value(x, y, channel);
      if (std::isfinite(value)) values.push_back(value);
    }
  }
  if (values.empty()) return;
  range = {std::min(range.low, Quantile(values, kTail)),
           std::max(range.high, Quantile(values, 1 - kTail))};
}

}  // namespace

Levels Levels::Of(Proxies proxies) {
  const PixelFormat& format = proxies[0]->pixels.Format();
  Levels whole{Window::Scaling(format.channels, 255 / format.FullScale())};
  if (format.type == SampleType::kUint8) return whole;
  Levels own{whole.window, false};
  float widest = 0;
  for (int c = 0; c < format.channels; ++c) {
    Range range;
    for (const Reduced* proxy : proxies) Widen(range, proxy->pixels, c);
    const float gain = 255 / (range.high - range.low);
    if (!std::isnormal(gain)) continue;  // An empty channel.
    own.window.black[c] = range.low;
    own.window.gain[c] = gain;
    own.negative |= range.low < -kBelowZero * range.high;
    widest = std::max(widest, range.high - range.low);
  }
  return format.IsUnsigned() && widest >= kNarrow * format.FullScale() ? whole : own;
}

float PeakOf(const Raster& photograph) {
  return WithSample(photograph.format.type, [&]<typename T>(T peak) {
    for (int y = 0; y < photograph.height; ++y) {
      const T* row = photograph.At<T>(0, y);
      for (const T value : std::span(row, photograph.At<T>(photograph.width, y))) {
        peak = std::max(peak, value);
      }
    }
    return 255 * static_cast<float>(peak) / kFullScale<T>;
  });
}

}  // namespace panoloom
