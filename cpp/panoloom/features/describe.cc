#include "panoloom/features/describe.h"

#include "panoloom/base/pixels_simd.h"
#include "panoloom/features/sift_simd.h"

namespace panoloom {
namespace {

using simd::kPatchArea;
using simd::kPatchSide;
using simd::kSampledSide;
using Patch = std::array<float, kPatchArea>;

Patch Window(double sigma) {
  Patch window{};
  for (int i = 0; i < kPatchArea; ++i) {
    const int column = i % kPatchSide, row = i / kPatchSide;
    const Vec2 offset = Vec2(column, row) - Vec2::Constant(0.5 * (kPatchSide - 1));
    window[i] = static_cast<float>(std::exp(-0.5 * offset.squaredNorm() / Square(sigma)));
  }
  return window;
}

struct Gradients {
  Patch lengths, turns;
};

// Gradients in the point's own frame, `spacing` sigmas apart.
Gradients GradientsAt(const Grey& image, const Keypoint& point, float spacing,
                      const Patch& window) {
  const float c = spacing * point.sigma * std::cos(point.angle);
  const float s = spacing * point.sigma * std::sin(point.angle);
  constexpr float kHalf = 0.5F * (kSampledSide - 1);
  std::array<float, kSampledSide * kSampledSide + kRowSlack> samples;
  simd::SampleLattice(image, {point.x - kHalf * (c - s), point.y - kHalf * (s + c), c, s, -s, c},
                      kSampledSide, kSampledSide, samples.data());
  Gradients gradients;
  simd::PolarGradients(samples.data(), window.data(), gradients.lengths.data(),
                       gradients.turns.data());
  return gradients;
}

}  // namespace

std::vector<float> MainAngles(const Grey& image, const Keypoint& point) {
  constexpr int kBins = 32;
  constexpr float kSpacing = 0.6F;
  static const Patch window = Window(1.7 / kSpacing);
  const Gradients gradients =
      GradientsAt(image, {point.x, point.y, point.sigma, 0}, kSpacing, window);
  std::array<float, kBins> raw{}, smooth{};
  for (int i = 0; i < kPatchArea; ++i) {
    raw[static_cast<unsigned>(gradients.turns[i] * kBins) % kBins] += gradients.lengths[i];
  }
  const auto at = [](const auto& bins, int bin) { return bins[(bin + kBins) % kBins]; };
  for (int bin = 0; bin < kBins; ++bin) {
    smooth[bin] = 6 * raw[bin] + 4 * (at(raw, bin - 1) + at(raw, bin + 1)) + at(raw, bin - 2) +
                  at(raw, bin + 2);
  }
  std::vector<float> angles;
  float least = 0;
  while (angles.size() < 2) {
    int peak = -1;
    for (int bin = 0; bin < kBins; ++bin) {
      if (smooth[bin] > (peak < 0 ? least : smooth[peak]) && smooth[bin] > at(smooth, bin - 1) &&
          smooth[bin] >= at(smooth, bin + 1) && raw[bin] >= 0) {
        peak = bin;
      }
    }
    if (peak < 0) break;
    const float before = at(smooth, peak - 1), after = at(smooth, peak + 1);
    const float offset = 0.5F * (before - after) / (before + after - 2 * smooth[peak]);
    angles.push_back(static_cast<float>((peak + 0.5 + offset) * 2 * kPi / kBins));
    least = 0.85F * smooth[peak];
    raw[peak] = -1;  // Taken.
  }
  return angles;
}

Descriptor Describe(const Grey& image, const Keypoint& point) {
  static const Patch window = Window(0.5 * kPatchSide);
  const Gradients gradients = GradientsAt(image, point, 0.8F, window);
  Eigen::Array<float, 128, 1> histogram;
  simd::PoolGradients(gradients.lengths.data(), gradients.turns.data(), histogram.data());
  // One strong edge must not outweigh the rest: light changes it most.
  histogram = histogram.min(0.2F * histogram.matrix().norm()) + 1e-9F;
  histogram = ((histogram / histogram.sum()).sqrt() * kDescriptorNorm + 0.5F).min(127.0F);
  Descriptor descriptor;
  for (int i = 0; i < 128; ++i) descriptor[i] = static_cast<uint8_t>(histogram[i]);
  return descriptor;
}

}  // namespace panoloom
