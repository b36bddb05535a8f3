#include "panoloom/geometry/track.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include "panoloom/base/pixels_simd.h"
#include "panoloom/features/registration.h"

namespace panoloom {
namespace {

constexpr int kSide = 2 * kTrackRadius;
using Patch = Eigen::Array<float, kSide, kSide>;  // Indexed (x, y).

constexpr double kLeastCorrelation = 0.8;
constexpr double kMaxUncertainty = 0.12;  // In pixels of the level.
constexpr double kMaxTravel = 4;
// Along a weaker direction than this share of the stronger, a patch is an edge.
constexpr double kCornerRatio = 0.03;
constexpr double kLeastContrast = 0.5;  // In grey levels: less is the rounding of 8 bits.
// A patch that is still unlike the other after a few steps will not find it.
constexpr int kMostSteps = 12, kStepsOfGrace = 3;
constexpr double kHopelessCorrelation = 0.6;
// Central differences understate the slope of fine detail, so later steps would overshoot in full.
constexpr int kFullSteps = 2;
constexpr double kLaterStep = 0.7;
constexpr double kSettled = 0.04;  // In pixels of the level: a third of kMaxUncertainty.

Patch Sample(const Level& level, const Vec2& centre, const Mat2& axes) {
  const Eigen::Vector2f first = (centre - axes * Vec2::Constant(kTrackRadius - 0.5)).cast<float>();
  const Eigen::Matrix2f steps = axes.cast<float>();
  Patch patch;
  simd::SampleLattice(level.grey,
                      {first.x(), first.y(), steps(0, 0), steps(1, 0), steps(0, 1), steps(1, 1)},
                      kSide, kSide, patch.data());
  return patch - patch.mean();
}

// A patch may overhang a little: the smooth levels are too small to give up their borders.
bool Fits(const Level& level, const Vec2& centre, const Mat2& axes) {
  const Eigen::Array2d reach = (kTrackRadius - 2) * axes.cwiseAbs().rowwise().sum();
  const Eigen::Array2d last(level.grey.Width() - 1, level.grey.Height() - 1);
  return (centre.array() >= reach).all() && (centre.array() + reach <= last).all();
}

struct Slopes {
  Patch x = Patch::Zero(), y = Patch::Zero();
};

// Zero along the rim, which thus takes no part in the alignment.
Slopes SlopesOf(const Patch& patch) {
  constexpr int kInner = kSide - 2;
  const auto inner = [&](int dx, int dy) { return patch.block<kInner, kInner>(1 + dx, 1 + dy); };
  Slopes slopes;
  slopes.x.block<kInner, kInner>(1, 1) = 0.5F * (inner(1, 0) - inner(-1, 0));
  slopes.y.block<kInner, kInner>(1, 1) = 0.5F * (inner(0, 1) - inner(0, -1));
  return slopes;
}

double Dot(const Patch& a, const Patch& b) { return (a * b).sum(); }

double Detail(const Slopes& slopes, double energy) {
  return (Dot(slopes.x, slopes.x) + Dot(slopes.y, slopes.y) + 1) / energy;
}

}  // namespace

Level Excerpt(const Raster& photo, std::span<const float> channel_weights, const Vec2& centre,
              int step, int radius) {
  const Rect wanted = Rect{Floor(centre.x()) + 1, Floor(centre.y()) + 1, 0, 0}.Grown(radius * step);
  const Rect rect = wanted.Meet(photo.Bounds());
  const Vec2 origin = Vec2(rect.x, rect.y) + Vec2::Constant(0.5 * (step - 1));
  if (rect.width < step || rect.height < step) return {Grey(1, 1), origin, 1.0 * step};
  Grey fine = Brightness(photo.Crop(rect), channel_weights);
  if (step == 1) return {std::move(fine), origin, 1};
  Grey boxes(rect.width / step, rect.height / step);
  std::vector<int> sums(rect.width);
  const float share = 1.0F / static_cast<float>(step * step);
  for (int y = 0; y < boxes.Height(); ++y) {
    std::ranges::fill(sums, 0);
    for (int k = 0; k < step; ++k) {
      const int16_t* row = fine.Row(y * step + k);
      for (int x = 0; x < rect.width; ++x) sums[x] += row[x];
    }
    for (int x = 0; x < boxes.Width(); ++x) {
      boxes(x, y) =
          static_cast<int16_t>(share * std::accumulate(&sums[x * step], &sums[x * step] + step, 0));
    }
  }
  return {std::move(boxes), origin, 1.0 * step};
}

std::optional<Track> TrackPatch(const Level& a, const Vec2& from, const Level& b, const Vec2& guess,
                                const Mat2& b_from_a) {
  const Vec2 centre = a.FromFull(from);
  if (!Fits(a, centre, Mat2::Identity())) return std::nullopt;
  const Patch wanted = Sample(a, centre, Mat2::Identity());
  const double energy = Dot(wanted, wanted);
  if (energy < Square(kLeastContrast * kGreyOne * kSide)) return std::nullopt;

  // Without their share of gain and offset, the slopes respond to a shift alone.
  Slopes slopes = SlopesOf(wanted);
  const double detail = Detail(slopes, energy);
  for (Patch* slope : {&slopes.x, &slopes.y}) {
    *slope -= slope->mean() + static_cast<float>(Dot(*slope, wanted) / energy) * wanted;
  }
  const double xy = Dot(slopes.x, slopes.y);
  Eigen::SelfAdjointEigenSolver<Mat2> structure;
  structure.computeDirect(Mat2{{Dot(slopes.x, slopes.x), xy}, {xy, Dot(slopes.y, slopes.y)}});
  const Vec2 strength = structure.eigenvalues();
  const Vec2 along = structure.eigenvectors().col(0), across = structure.eigenvectors().col(1);
  const bool corner = strength[0] > kCornerRatio * strength[1];
  Mat2 solver = across * across.transpose() / strength[1];
  if (corner) solver += along * along.transpose() / strength[0];

  const Mat2 axes = b_from_a * a.step / b.step;
  Vec2 moved = Vec2::Zero();
  for (int iteration = 0; iteration < kMostSteps && moved.norm() < kMaxTravel; ++iteration) {
    const Vec2 position = b.FromFull(guess) + axes * moved;
    if (!Fits(b, position, axes)) break;
    const Patch found = Sample(b, position, axes);
    const double found_energy = Dot(found, found) + 1;
    const double correlation = Dot(found, wanted) / std::sqrt(energy * found_energy);
    if (correlation < (iteration < kStepsOfGrace ? 0.0 : kHopelessCorrelation)) break;
    const Vec2 pull(Dot(slopes.x, found), Dot(slopes.y, found));
    const Vec2 change = -std::sqrt(energy / found_energy) * solver * pull;
    moved += (iteration < kFullSteps ? 1.0 : kLaterStep) * change;
    if (!(change.norm() < kSettled)) continue;
    const double noise = energy * (1 - Square(correlation)) / Square(kSide);
    if (correlation < kLeastCorrelation ||
        noise > Square(kMaxUncertainty) * strength[corner ? 0 : 1]) {
      break;
    }
    return Track{
        guess + a.step * b_from_a * moved,
        corner ? Vec2::Zero() : Vec2((b_from_a.inverse().transpose() * across).normalized()),
        correlation, 0.5 * std::log(detail / Detail(SlopesOf(found), found_energy))};
  }
  return std::nullopt;
}

}  // namespace panoloom
