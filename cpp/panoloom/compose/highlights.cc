#include "panoloom/compose/highlights.h"

#include <algorithm>
#include <cmath>

#include "panoloom/compose/samples.h"

namespace panoloom {
namespace {

// In grey levels: from where a proxy counts as clipped, and below which shadows lose their detail.
constexpr double kClipped = 248, kDrowned = 24;
// A point is burnt once it is this share over white, and badly burnt at twice that.
constexpr double kBurnt = 0.15;
// Exposures follow the scene if their logarithms spread by more than the camera's own flicker, and
// correlate this well with its brightness. Others are evened out unless this share burns badly.
constexpr double kFlicker = 0.04, kFollows = 0.6, kFewBurnt = 0.005;
// Leaving all of the exposures in would be worth this share of lost points. Up to eight tenths of
// them are left in, as some evening is always wanted.
constexpr double kEvenness = 0.04;
constexpr int kMostTenthsLeftIn = 8;
// In half diagonals: how far from its middle a photo's gain counts, which is beyond its neighbours'
// middles, and the margin that finds every photo within that reach.
constexpr double kGainReach = 1.8, kNeighbourMargin = 1.2;
// Shares of a photo that are clipped: less than the first are sparkles, which are not worth bending
// its highlights for, and from the second on the whole bend is.
constexpr double kSparkles = 0.002, kPlainlyClipped = 0.01;
// A gain above this does not darken white visibly, and says nothing of how far it should resist.
constexpr double kDarkens = 0.99;
// White that does not resist at all must still be kept neutral, which any value above zero asks.
constexpr double kNeutral = 0.01;
// Points to the side of a photo at which its tones are read, and its clipped parts.
constexpr int kToneGrid = 16, kClippedGrid = 32;

// Points all over one photo.
struct Tones {
  std::vector<Reading> readings;
  std::vector<Vec3> log_gains;
  Vec3 mean_gain = Vec3::Zero();
  double mean_value = 0;  // The logarithm of green's mean.
};

Tones TonesOf(const Reduced& proxy, const Lens& lens, const Exposure& exposure) {
  Tones tones;
  const std::vector<Vec2> grid = PixelGrid(lens, kToneGrid);
  for (const Vec2& pixel : grid) {
    tones.readings.push_back(ReadProxy(proxy, pixel));
    tones.log_gains.push_back(exposure.LogGainAt(lens, pixel));
    tones.mean_gain += tones.log_gains.back() / grid.size();
    tones.mean_value += tones.readings.back().colour.y() / grid.size();
  }
  tones.mean_value = std::log(tones.mean_value + 1);
  return tones;
}

// Whether the darker exposures are those of the brighter parts of the scene.
bool FollowsScene(std::span<const Tones> photos) {
  Vec2 mean = Vec2::Zero();
  Mat2 moments = Mat2::Zero();
  for (const Tones& tones : photos) {
    const Vec2 both(tones.mean_gain.y(), tones.mean_gain.y() + tones.mean_value);
    mean += both / photos.size();
    moments += both * both.transpose() / photos.size();
  }
  const Mat2 spread = moments - mean * mean.transpose();
  return spread(0, 0) > Square(kFlicker) &&
         spread(0, 1) > kFollows * std::sqrt(spread(0, 0) * spread(1, 1));
}

// The shares of the points that the photos show well and the picture would not.
struct Losses {
  double burnt = 0, badly_burnt = 0, drowned = 0;
};

Losses LossesOf(std::span<const Tones> photos, double left_in) {
  Losses losses;
  for (const Tones& tones : photos) {
    const double share = 1.0 / photos.size() / tones.readings.size();
    for (size_t k = 0; k < tones.readings.size(); ++k) {
      const Eigen::Array3d before = tones.readings[k].colour;
      const Eigen::Array3d after =
          before * (tones.log_gains[k] - left_in * tones.mean_gain).array().exp();
      const double over = ((before < kClipped).select(after, 0).maxCoeff() / 255 - 1) / kBurnt;
      losses.burnt += share * std::clamp(over, 0.0, 1.0);
      losses.badly_burnt += share * std::clamp(over - 1, 0.0, 1.0);
      const double under = std::min(before.y(), kDrowned) - after.y();
      losses.drowned += share * std::clamp(under / kDrowned, 0.0, 1.0);
    }
  }
  return losses;
}

// The mean gain of the photos around a ray.
Vec3 GainAround(const Vec3& ray, std::span<const Camera> cameras, std::span<const int> near,
                std::span<const Vec3> gains) {
  Vec3 sum = Vec3::Zero();
  double total = 1e-12;
  for (const int i : near) {
    const Lens& lens = cameras[i].lens;
    const double distance = (cameras[i].ToPixel(ray) - lens.Middle()).norm() / lens.Radius();
    const double weight =
        distance < kGainReach ? std::pow(1 - Square(distance / kGainReach), 4) : 0;
    sum += weight * gains[i];
    total += weight;
  }
  return sum / total;
}

// The shares of a photo that are clipped in all channels, and in any.
Vec2 ClippedShares(const Raster& proxy) {
  const int last = proxy.format.channels - 1;
  int all = 0, any = 0;
  WithSample(proxy.format.type, [&]<typename T>(T) {
    constexpr auto kLeast = static_cast<T>(kClipped * kFullScale<T> / 255);
    for (int y = 0; y < proxy.height; y += 2) {
      for (const T* p = proxy.At<T>(0, y); p != proxy.At<T>(proxy.width, y); p += last + 1) {
        all += std::min({p[0], p[last / 2], p[last]}) >= kLeast ? 1 : 0;
        any += std::max({p[0], p[last / 2], p[last]}) >= kLeast ? 1 : 0;
      }
    }
  });
  return 2 * Vec2(all, any) / static_cast<double>(proxy.Bounds().Area());
}

}  // namespace

void KeepRange(Proxies proxies, std::span<const Camera> cameras, const std::vector<bool>& drawn,
               std::vector<Exposure>& exposures) {
  std::vector<Tones> photos;
  std::vector<Vec3> gains(cameras.size());
  std::vector<std::vector<int>> near(cameras.size());
  for (int i = 0; i < std::ssize(cameras); ++i) {
    if (!drawn[i]) continue;
    photos.push_back(TonesOf(*proxies[i], cameras[i].lens, exposures[i]));
    gains[i] = photos.back().mean_gain;
    near[i].push_back(i);
  }
  if (!FollowsScene(photos) && LossesOf(photos, 0).badly_burnt < kFewBurnt) return;
  double left_in = 0, least = HUGE_VAL;
  for (int tenths = 0; tenths <= kMostTenthsLeftIn; ++tenths) {
    const Losses losses = LossesOf(photos, 0.1 * tenths);
    const double cost = losses.burnt + losses.drowned + kEvenness * 0.1 * tenths;
    if (cost < least) least = cost, left_in = 0.1 * tenths;
  }
  if (left_in == 0) return;

  for (const auto& [a, b, share] : FindOverlaps(cameras, kNeighbourMargin)) {
    if (drawn[a] && drawn[b]) near[a].push_back(b), near[b].push_back(a);
  }
  for (size_t i = 0; i < cameras.size(); ++i) {
    if (!drawn[i]) continue;
    const Lens& lens = cameras[i].lens;
    Spline<3>& local = exposures[i].local;
    if (local.values.empty()) local = Exposure::NoLocalGain(lens);
    for (int k = 0; k < local.grid.Nodes(); ++k) {
      const Vec2 pixel = local.grid.Place(k).cwiseProduct(Vec2(lens.width, lens.height));
      local.values[k] -= left_in * GainAround(cameras[i].ToWorld(pixel), cameras, near[i], gains);
    }
  }
}

void KeepHeadroom(Proxies proxies, std::span<const Camera> cameras,
                  std::vector<Exposure>& exposures) {
  constexpr int kSamplesAcross = 32;
  constexpr double kMayOverflow = 0.001;  // A hot pixel or a speck does not dim the whole picture.
  if (proxies[0]->pixels.Format().type == SampleType::kFloat32) return;
  std::vector<double> brightest;
  for (size_t i = 0; i < cameras.size(); ++i) {
    for (const Vec2& pixel : PixelGrid(cameras[i].lens, kSamplesAcross)) {
      const Vec3 gain = exposures[i].LogGainAt(cameras[i].lens, pixel).array().exp();
      brightest.push_back(ReadProxy(*proxies[i], pixel).colour.cwiseProduct(gain).maxCoeff());
    }
  }
  const double excess =
      std::log(std::max(Quantile(std::move(brightest), 1 - kMayOverflow) / 255, 1.0));
  for (Exposure& exposure : exposures) exposure.log_gain.array() -= excess;
}

void EstimateWhites(Proxies proxies, std::span<const Camera> cameras,
                    std::span<const Overlap> overlaps, std::vector<Exposure>& exposures) {
  std::vector<Vec2> shares;
  shares.reserve(proxies.size());
  for (const Reduced* proxy : proxies) shares.push_back(ClippedShares(proxy->pixels));
  // How far each clipped point lies from the level that its gain gives it towards the highest: for
  // the three channels in colours, and for white. Without evidence white stays, and colours darken.
  constexpr int kWhite = 3;
  const std::vector<double> darkens(3, 0.0), stays(3, 1.0);
  std::vector rises(cameras.size(), std::array{darkens, darkens, darkens, stays});
  const auto gains = [&](int photo, const Reading& reading) -> Vec3 {
    return exposures[photo].LogGainAt(cameras[photo].lens, reading.pixel).array().exp();
  };
  const auto look = [&](int own, int other) {
    if (shares[own][1] < kSparkles) return;
    // Where the other is clipped too, it can only pass on what it has learnt itself.
    std::array<double, 4> learnt{};
    std::ranges::transform(rises[other], learnt.begin(), Median<double>);
    for (const auto& [here, there] : SampleOverlap(proxies, cameras, own, other, kClippedGrid)) {
      if (here.colour.maxCoeff() < kClipped) continue;
      const bool white = here.colour.minCoeff() >= kClipped;
      const Vec3 own_gain = gains(own, here), other_gain = gains(other, there);
      for (int c = 0; c < 3; ++c) {
        if (here.colour[c] < kClipped || (white && c != 1)) continue;
        if (own_gain[c] > kDarkens || other_gain[c] < own_gain[c]) continue;
        const int kind = there.colour.minCoeff() >= kClipped ? kWhite : c;
        double seen = other_gain[c] * there.colour[c] / 255;
        if (there.colour[c] >= kClipped) seen += learnt[kind] * std::max(1 - seen, 0.0);
        const double rise = (seen - own_gain[c]) / (1 - own_gain[c]);
        rises[own][white ? kWhite : c].push_back(std::clamp(rise, 0.0, 1.0));
      }
    }
  };
  std::vector<std::vector<int>> neighbours(cameras.size());
  for (const auto& [a, b, share] : overlaps) neighbours[a].push_back(b), neighbours[b].push_back(a);
  // The darkest exposures first.
  for (const int own : OrderBy(cameras.size(), [&](int i) { return -exposures[i].log_gain.y(); })) {
    for (const int other : neighbours[own]) {
      if (exposures[other].log_gain.y() > exposures[own].log_gain.y()) look(own, other);
    }
  }
  for (size_t i = 0; i < cameras.size(); ++i) {
    const Vec2 worth = (shares[i] / kPlainlyClipped).cwiseMin(1);
    exposures[i].white = worth[0] * std::max(Median(rises[i][kWhite]), kNeutral);
    for (int c = 0; c < 3; ++c) exposures[i].clipped[c] = worth[1] * Median(rises[i][c]);
  }
}

}  // namespace panoloom
