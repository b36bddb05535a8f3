#include "panoloom/align/selection.h"

#include <stdexcept>

#include "panoloom/camera/overlaps.h"

namespace panoloom {
namespace {

// How far a hand moves between the frames of a burst, and how far focusing changes the scale.
constexpr double kShakeRad = 3.3 * kPi / 180, kBreathing = 1.055;
// The same in half diagonals. Through a long lens, 3° is another view; a flat subject has no angle.
constexpr double kShakeShift = 0.17, kFlatShakeShift = 0.1;

bool IsSameView(const Camera& a, const Camera& b, bool flat) {
  constexpr double kArm = 0.1;  // In half diagonals: short enough for distortion not to tell.
  const auto in_b = [&](double right) -> Vec2 {
    const Vec2 pixel = a.lens.ViewMiddle() + Vec2(right * a.lens.Radius(), 0);
    return (Transfer(a, b, pixel) - b.lens.ViewMiddle()) / b.lens.Radius();
  };
  const Vec2 middle = in_b(0), axis = (in_b(kArm) - middle) / kArm;
  const double reach =
      flat ? kFlatShakeShift : std::min(kShakeRad * b.lens.focal / b.lens.Radius(), kShakeShift);
  return middle.norm() < reach && std::abs(std::atan2(axis.y(), axis.x())) < kShakeRad &&
         std::abs(std::log(axis.norm())) < std::log(kBreathing);
}

}  // namespace

double ExposureQuality(const Reduced& proxy) {
  constexpr double kMidTone = 120;  // 18% grey, as it is stored.
  constexpr int kStep = 4;          // A mean needs few samples.
  const Raster pixels = proxy.pixels;
  if (pixels.format.linear) return 0;  // A measurement is none the better for being grey.
  const double per_unit = 255 / pixels.format.FullScale();
  double sum = 0, count = 0;
  for (int y = 0; y < pixels.height; y += kStep) {
    for (int x = 0; x < pixels.width; x += kStep, ++count) {
      const double green = per_unit * pixels.Value(x, y, pixels.format.channels / 2);
      sum += 1 - Square((green - kMidTone) / (255 - kMidTone));
    }
  }
  return sum / std::max(count, 1.0);
}

double Quality(double exposure_quality, double sharpness) {
  // In this unit, a fifth less detail is far worse (kFarBetter).
  constexpr double kPerSharpness = 3, kPerExposure = 4;
  return kPerSharpness * sharpness + kPerExposure * exposure_quality;
}

std::vector<bool> ChooseDrawn(std::span<const Camera> cameras, std::span<const double> qualities) {
  constexpr double kSameView = 0.16;        // In half diagonals.
  constexpr double kWorthAdding = 0.04;     // The share of a photo that no other shows.
  constexpr double kFarBetter = 0.6;        // In Quality: more than frames of one sweep differ by.
  constexpr double kSharePerQuality = 0.2;  // What a worse photo must add on top.
  constexpr int kSamplesAcross = 40;        // A strip of kWorthAdding holds a row of them.
  if (qualities.size() != cameras.size()) throw std::invalid_argument("each photo needs a quality");
  std::vector<std::vector<int>> neighbours(cameras.size());
  for (const auto& [a, b, share] : FindOverlaps(cameras, 0)) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  std::vector<bool> drawn(cameras.size());
  const std::vector<int> order = OrderBy(cameras.size(), [&](int i) { return -qualities[i]; });
  for (const int i : order) {
    drawn[i] = !cameras[i].kept.Empty() || std::ranges::none_of(neighbours[i], [&](int other) {
      return cameras[other].excluded.Empty() &&
             (drawn[other] || qualities[other] > qualities[i] + kFarBetter) &&
             ViewDistance(cameras[i], cameras[other]) < kSameView;
    });
  }
  // A frame that is far worse than the best, as the others of a bracket are, has to add more.
  for (const int i : order) {
    if (drawn[i]) continue;
    const std::vector<Vec2> grid = PixelGrid(cameras[i].lens, kSamplesAcross);
    const auto unseen = std::ranges::count_if(grid, [&](const Vec2& pixel) {
      const Vec3 ray = cameras[i].ToWorld(pixel);
      return std::ranges::none_of(neighbours[i],
                                  [&](int k) { return drawn[k] && cameras[k].Sees(ray); });
    });
    double best = qualities[i];
    for (const int other : neighbours[i]) best = std::max(best, qualities[other]);
    drawn[i] = unseen > (kWorthAdding + kSharePerQuality * (best - qualities[i])) * grid.size();
  }
  return drawn;
}

bool ShowOneView(std::span<const Camera> cameras, bool flat) {
  constexpr size_t kMostCompared = 8;  // Each is held against all, so a few find any that differs.
  for (size_t i = 0; i < cameras.size(); i += (cameras.size() - 1) / kMostCompared + 1) {
    const auto same = [&](const Camera& other) { return IsSameView(cameras[i], other, flat); };
    if (!std::ranges::all_of(cameras, same)) return false;
  }
  return true;
}

}  // namespace panoloom
