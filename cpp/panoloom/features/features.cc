#include "panoloom/features/features.h"

#include <unordered_map>

#include "panoloom/features/describe.h"
#include "panoloom/features/registration.h"
#include "panoloom/features/scale_space.h"

namespace panoloom {
namespace {

// The best blob of every cell, then the second best, and so on. Overlaps lie at the borders, and
// those need points however dull they are. Each octave has half the cells of the one before,
// which keeps the large blobs that a zoomed photo shares with a wide one.
std::vector<int> SpreadOrder(const std::vector<Blob>& blobs, const Grey& first_octave) {
  constexpr double kCells = 150;
  const double side = std::sqrt(static_cast<double>(first_octave.Bounds().Area()) / kCells);
  std::unordered_map<int64_t, int> taken;
  std::vector<double> keys(blobs.size());
  for (const int i : OrderBy(blobs.size(), [&](int k) { return -blobs[k].contrast; })) {
    const Blob& blob = blobs[i];
    const double per_pixel = std::exp2(0.5 * blob.octave) / side;
    const int64_t cell =
        (int64_t{Floor(blob.y * per_pixel)} << 32) + (Floor(blob.x * per_pixel) << 8) + blob.octave;
    // A faint blob is likelier to be noise, so it waits a few rounds.
    keys[i] = ++taken[cell] * (1 + 2 / blob.contrast);
  }
  return OrderBy(blobs.size(), [&](int i) { return keys[i]; });
}

size_t OctaveNearest(const std::vector<Octave>& octaves, double pixels) {
  const double halvings =
      0.5 * std::log2(static_cast<double>(octaves[0][0].Bounds().Area()) / pixels);
  return std::clamp(Round(halvings), 0, static_cast<int>(octaves.size()) - 1);
}

}  // namespace

Features DetectFeatures(const Reduced& working, int width, int height, const SiftOptions& options,
                        const Mask& excluded) {
  const std::vector<float> weights = ChannelWeights(working.pixels);
  const Grey grey = RegistrationImage(working, weights, excluded);
  const bool doubled = static_cast<double>(grey.Bounds().Area()) < options.double_below_pixels;
  const std::vector<Octave> octaves = BuildScaleSpace(grey, doubled);
  const double origin = 0.5 * (working.factor - 1);
  const auto step = [&](size_t octave) {
    return std::ldexp(working.factor, static_cast<int>(octave) - (doubled ? 1 : 0));
  };
  const auto level = [&](double pixels) {
    const size_t octave = OctaveNearest(octaves, pixels);
    return Level{octaves[octave][0], Vec2::Constant(origin), step(octave)};
  };
  Features features{width,       height,   {},     {}, level(options.coarse_pixels),
                    level(32e3), excluded, weights};

  const auto sigma_of = [](const Blob& blob) {
    return static_cast<float>(kBaseSigma * std::exp2(blob.scale / kScalesPerOctave));
  };
  std::vector<Blob> blobs = FindBlobs(octaves, options.min_contrast);
  std::erase_if(blobs, [&](const Blob& blob) {
    constexpr double kReach = 6;  // Of a descriptor, in sigmas.
    if (excluded.Empty()) return false;
    const double scale = step(blob.octave);
    const Vec2 pixel = scale * Vec2(blob.x, blob.y) + Vec2::Constant(origin);
    return excluded.Distance(pixel) < kReach * scale * sigma_of(blob);
  });
  for (const int i : SpreadOrder(blobs, octaves[0][0])) {
    if (std::ssize(features.keypoints) >= options.max_features) break;
    const Blob& blob = blobs[i];
    const Grey& image = octaves[blob.octave][Round(blob.scale)];
    const float sigma = sigma_of(blob);
    const auto scale = static_cast<float>(step(blob.octave));
    for (const float angle : MainAngles(image, {blob.x, blob.y, sigma, 0})) {
      features.descriptors.push_back(Describe(image, {blob.x, blob.y, sigma, angle}));
      features.keypoints.push_back({static_cast<float>(origin + scale * blob.x),
                                    static_cast<float>(origin + scale * blob.y), scale * sigma,
                                    angle});
    }
  }
  return features;
}

}  // namespace panoloom
