#include "panoloom/brackets/glance.h"

namespace panoloom {
namespace {

using Cells = Eigen::ArrayXXf;

// In half diagonals: about 4° through a usual lens.
constexpr double kMostShake = 0.12;
// Added to levels before their logarithm is taken, so that the noise of black is no detail.
constexpr float kToe = 12;
// Detail is brought to one strength everywhere, unless it is fainter than this.
constexpr float kFaint = 0.015F;
// In cells of full strength: a lamp in the dark has more, and a clear sky less.
constexpr float kLeastDetail = 10;
// Unrelated views stay under 0.3. A lone horizon agrees at any shift along itself, so the
// correlation must also have fallen so many cells from its peak.
constexpr float kLeastCorrelation = 0.55F, kLeastFall = 0.25F;
constexpr int kPeakRadius = 3;

// The brighter in the levels of the darker, and the darker cut off where the brighter is clipped.
std::array<Cells, 2> Matched(const Glance& dark, const Glance& bright) {
  Cells mapped(dark.levels.rows(), dark.levels.cols());
  for (Eigen::Index i = 0; i < mapped.size(); ++i) mapped(i) = dark.sorted[bright.ranks[i]];
  return {dark.levels.min(mapped.maxCoeff()), mapped};
}

Cells Smoothed(Cells cells, int passes) {
  for (int pass = 0; pass < 2 * passes; ++pass) {
    const Eigen::Index inner = cells.rows() - 2;
    cells.middleRows(1, inner) =
        ((cells.topRows(inner) + cells.middleRows(1, inner) + cells.bottomRows(inner)) / 3).eval();
    cells.transposeInPlace();
  }
  return cells;
}

Cells Detail(const Cells& levels, const Cells& usable) {
  const Cells fine = Smoothed((levels + kToe).log(), 1), band = (fine - Smoothed(fine, 2)) * usable;
  return band / (Smoothed(band.square(), 2) + Square(kFaint)).sqrt();
}

float Correlation(const Cells& a, const Cells& b, int dx, int dy) {
  const Eigen::Index width = a.rows() - std::abs(dx), height = a.cols() - std::abs(dy);
  const auto in_a = a.block(std::max(-dx, 0), std::max(-dy, 0), width, height);
  const auto in_b = b.block(std::max(dx, 0), std::max(dy, 0), width, height);
  const float energy = std::sqrt(in_a.square().sum() * in_b.square().sum());
  return (in_a * in_b).sum() / std::max(energy, kLeastDetail);
}

}  // namespace

Glance Glance::Of(const Reduced& photo, int side, const Mask& masked) {
  constexpr int kSamples = 6;  // Along a side of a cell: enough for a mean.
  const Raster pixels = photo.pixels;
  const int shorter = std::min(pixels.width, pixels.height);
  const int box = std::clamp(std::max(pixels.width, pixels.height) / side, 1, shorter);
  const int step = CeilDiv(box, kSamples);
  Glance glance{.levels = Cells(pixels.width / box, pixels.height / box),
                .cell = box * photo.factor};
  glance.usable = glance.levels;
  for (int j = 0; j < glance.levels.cols(); ++j) {
    for (int i = 0; i < glance.levels.rows(); ++i) {
      float sum = 0;
      for (int y = 0; y < box; y += step) {
        for (int x = 0; x < box; x += step) sum += GreenAt(pixels, i * box + x, j * box + y);
      }
      glance.levels(i, j) = sum / static_cast<float>(Square(CeilDiv(box, step)));
      const double distance = masked.Distance(glance.cell * Vec2(i + 0.5, j + 0.5));
      glance.usable(i, j) = distance > kPeakRadius * glance.cell ? 1 : 0;
    }
  }
  const float* levels = glance.levels.data();
  const std::vector<int> order = OrderBy(glance.levels.size(), [&](int i) { return levels[i]; });
  glance.ranks.resize(order.size());
  for (int k = 0, first = 0; k < std::ssize(order); ++k) {
    glance.sorted.push_back(levels[order[k]]);
    if (glance.sorted[k] > glance.sorted[first]) first = k;
    glance.ranks[order[k]] = first;
  }
  glance.mean = glance.levels.mean();
  return glance;
}

float Resemblance(const Glance& dark, const Glance& bright) {
  auto [a, b] = Matched(dark, bright);
  a -= a.mean(), b -= b.mean();
  return (a * b).sum() / (std::sqrt(a.square().sum() * b.square().sum()) + 1e-3F);
}

std::optional<double> StopsBetween(const Glance& dark, const Glance& bright) {
  const auto first = std::ranges::upper_bound(dark.sorted, kBlackLevel) - dark.sorted.begin();
  const auto end = std::ranges::lower_bound(bright.sorted, kBurntLevel) - bright.sorted.begin();
  if (first >= end) return std::nullopt;
  // A curve is truest well above black, and a sky that is about to burn is no guide.
  constexpr int kRanks = 9;
  double sum = 0, weights = 0;
  for (int k = 0; k < kRanks; ++k) {
    const auto rank = first + (end - first) * (2 * k + 1) / (ptrdiff_t{2} * kRanks);
    const double low = dark.sorted[rank], high = std::max<double>(bright.sorted[rank], 1);
    const double weight = low * (255 - high);
    sum += weight * std::log2(SrgbLight(high) / SrgbLight(low));
    weights += weight;
  }
  return sum / weights;
}

std::optional<Shake> FindShake(const Glance& dark, const Glance& bright) {
  const Eigen::Index width = dark.levels.rows(), height = dark.levels.cols();
  const int reach = Ceil(kMostShake * std::hypot(width, height) / 2);
  if (std::min(width, height) <= reach + kPeakRadius) return std::nullopt;
  const auto [in_dark, in_bright] = Matched(dark, bright);
  const Cells usable = dark.usable * bright.usable;
  const Cells a = Detail(in_dark, usable), b = Detail(in_bright, usable);
  float best = 0;
  int x = 0, y = 0;
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      if (Square(dx) + Square(dy) > Square(reach)) continue;
      if (const float here = Correlation(a, b, dx, dy); here > best) best = here, x = dx, y = dy;
    }
  }
  if (best < kLeastCorrelation) return std::nullopt;
  constexpr int kDirections = 16;
  for (int k = 0; k < kDirections; ++k) {
    const double angle = 2 * kPi * k / kDirections;
    const int dx = Round(kPeakRadius * std::cos(angle)), dy = Round(kPeakRadius * std::sin(angle));
    if (Correlation(a, b, x + dx, y + dy) > (1 - kLeastFall) * best) return std::nullopt;
  }
  return Shake{dark.cell * Vec2(x, y), best};
}

}  // namespace panoloom
