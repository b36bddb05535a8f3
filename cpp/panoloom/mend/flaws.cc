#include "panoloom/mend/flaws.h"

#include <Eigen/Eigenvalues>

namespace panoloom {
namespace {

// In grey levels: a misfit that is seen at once.
constexpr double kPlainMisfit = 7;
// What is left of the agreement of a sharp edge after a shift of two pixels.
constexpr double kAfterTwoPixels = 0.5;
constexpr double kLeastStep = 1.5;  // In pixels. The blend hides a smaller one.
// Below this coherence a patch is texture, in which nobody can follow a line across a seam.
constexpr double kLeastCoherence = 0.6;
// In grey levels. Where a photo is this plain, the blend turns a larger step into a band that
// shows.
constexpr double kPlain = 2.5, kToneStep = 30;
// Fewer sites make a spot, which may be a part of the scene.
constexpr ptrdiff_t kLeastToneSites = 10;
// Breaks at most twice this many sites apart are one flaw.
constexpr int kOneFlaw = 2;

// A shift along a line is no step.
Vec2 StepOf(const Site::Match& match) {
  Eigen::SelfAdjointEigenSolver<Mat2> structure;
  const Vec2 across = structure.computeDirect(match.shared).eigenvectors().col(1);
  return across * across.dot(match.shift);
}

bool HasToneStep(const Site& site) {
  return site.seen.texture < kPlain && std::abs(site.seen.tone) > kToneStep;
}

}  // namespace

bool IsBroken(const Site& site) {
  const Comparison& seen = site.seen;
  return std::min(seen.misfit, seen.central) > kPlainMisfit && seen.agreement < kAfterTwoPixels &&
         seen.coherence > kLeastCoherence;
}

std::vector<Flaw> FlawsAlong(Sites& sites, const Meeting& pair, const Camera& camera_a,
                             const Canvas& canvas) {
  const auto pixel = [&](const Site& site, const Vec2& shift = Vec2::Zero()) {
    return camera_a.ToPixel(canvas.ToWorld(CentreOf(site.place) + shift));
  };
  const auto length = [&](std::span<const Site> stretch) {
    return (pixel(stretch.front()) - pixel(stretch.back())).norm();
  };
  std::vector<Flaw> flaws;
  for (const std::span<Site> stretch : Stretches(sites, IsBroken, kOneFlaw)) {
    const Site& worst = *std::ranges::max_element(
        stretch, {}, [](const Site& site) { return IsBroken(site) ? site.seen.misfit : 0; });
    if (!StandsOut(sites, worst) || (worst.match && StepOf(*worst.match).norm() < kLeastStep))
      continue;
    flaws.push_back({worst.match ? Flaw::Kind::kBroken : Flaw::Kind::kCut, pair.a, pair.b,
                     pixel(worst),
                     worst.match ? (pixel(worst, StepOf(*worst.match)) - pixel(worst)).norm()
                                 : length(stretch)});
  }
  for (const std::span<Site> stretch : Stretches(sites, HasToneStep, kOneFlaw)) {
    if (std::ranges::count_if(stretch, HasToneStep) < kLeastToneSites) continue;
    flaws.push_back(
        {Flaw::Kind::kTone, pair.a, pair.b, pixel(stretch[stretch.size() / 2]), length(stretch)});
  }
  std::erase_if(flaws,
                [](const Flaw& flaw) { return !std::isfinite(flaw.pixel.sum() + flaw.size); });
  return flaws;
}

}  // namespace panoloom
