#include "panoloom/tiles/rivals.h"

namespace panoloom {
namespace {

constexpr int kCell = 12;  // In pixels: about the size of a small blemish.
// A cell differs if its residual is this many times the median cell's, plus this share of the
// energy round it.
constexpr float kOutlier = 4, kLeastResidual = 0.012F;
// A blemish spreads over about so many cells.
constexpr double kCellsPerBlemish = 2;
// The share of a false shift's differences that noise and resampling make at the true one too.
constexpr double kFalseAlarms = 0.1;
// The rate of a false shift is the one that this share of the rivals stay below.
// Blemishes are rare, so it is no higher than the second.
constexpr double kCleanShare = 0.25, kMostBlemished = 0.05;
// The side of the patch that places a rival exactly.
constexpr int kPatch = 96;

struct Count {
  double cells = 0, differing = 0;
};

// A rectangle of an image that is moved by less than a pixel.
Detail Moved(const Detail& image, const Rect& rect, const Vec2& by) {
  const int dx = by.x() < 0 ? -1 : 1, dy = by.y() < 0 ? -1 : 1;
  const Eigen::Vector2f t = by.cwiseAbs().cast<float>();
  const auto row = [&](int y) {
    return (1 - t.x()) * Block(image, rect.Moved(0, y)) + t.x() * Block(image, rect.Moved(dx, y));
  };
  return (1 - t.y()) * row(0) + t.y() * row(dy);
}

Vec2 Placed(const Detail& a, const Detail& b, const Shift& rival) {
  const Rect overlap = OverlapAt(BoundsOf(a), BoundsOf(b), rival).Grown(-kCell / 2);
  const Rect patch = overlap.Meet(
      Rect{overlap.x + overlap.width / 2, overlap.y + overlap.height / 2, 0, 0}.Grown(kPatch / 2));
  if (patch.Empty()) return rival.cast<double>();
  const Shift corner(patch.x, patch.y);
  return LikenessNear(Block(a, patch), b, rival - corner, 2).shift + corner.cast<double>();
}

Count CountDifferences(const Detail& a, const Detail& b, const Vec2& exact) {
  const Shift shift = exact.array().round().cast<int>();
  const Rect overlap = OverlapAt(BoundsOf(a), BoundsOf(b), shift).Grown(-kCell / 2);
  // Each is moved by half of the fraction, so that both are blurred alike.
  const Vec2 half = (exact - shift.cast<double>()) / 2;
  std::vector<Eigen::Vector3f> moments;  // Of each cell: aa, ab and bb.
  Eigen::Vector3f mean = Eigen::Vector3f::Zero();
  for (int y = overlap.y; y + kCell <= overlap.Bottom() && overlap.width >= kCell; y += kCell) {
    const Rect strip{overlap.x, y, overlap.width, kCell};
    const Detail in_a = Moved(a, strip, half);
    const Detail in_b = Moved(b, strip.Moved(-shift.x(), -shift.y()), -half);
    for (int x = 0; x + kCell <= overlap.width; x += kCell) {
      const auto p = in_a.block<kCell, kCell>(x, 0), q = in_b.block<kCell, kCell>(x, 0);
      mean += moments.emplace_back(p.square().sum(), (p * q).sum(), q.square().sum());
    }
  }
  if (!(mean[0] > 0 && mean[2] > 0)) return {};
  mean /= static_cast<float>(moments.size());
  std::vector<float> residuals;
  for (const Eigen::Vector3f& cell : moments) {
    const float energy = cell[0] / mean[0] + cell[2] / mean[2];
    residuals.push_back((energy - 2 * cell[1] / std::sqrt(mean[0]) / std::sqrt(mean[2])) /
                        (energy + 2));
  }
  const float most = kOutlier * Median(residuals) + kLeastResidual;
  return {static_cast<double>(residuals.size()),
          static_cast<double>(std::ranges::count_if(residuals, [&](float r) { return r > most; }))};
}

}  // namespace

bool Repeats(const Detail& image) {
  constexpr size_t kPeaks = 64;  // Of a fine pattern, only some repeats fall on whole pixels.
  constexpr double kLeastShare = 0.25;
  const Rect bounds = BoundsOf(image);
  const int across = 2 * bounds.width / 3, down = 2 * bounds.height / 3;
  const auto repeat = [](const Peak& peak) {
    return !peak.shift.isZero() && peak.correlation > kRepeatCorrelation;
  };
  return std::ranges::any_of(FindPeaks(image, image, Rect::Between(-across, -1, across, down),
                                       kLeastShare * static_cast<double>(image.size()), kPeaks),
                             repeat);
}

std::vector<double> OddsOfRivals(const Detail& a, const Detail& b, std::span<const Shift> rivals) {
  std::vector<Count> counts;
  for (const Shift& rival : rivals) {
    counts.push_back(CountDifferences(a, b, Placed(a, b, rival)));
  }
  // The differences of a shift are a Poisson count, at the rate of the others or far below it.
  std::vector<double> odds;
  for (const Count& own : counts) {
    // Those that only partly repeat differ more, and must not make the cleanest look true.
    std::vector<double> rates;
    for (const Count& other : counts) {
      if (&other != &own && 2 * other.cells > own.cells)
        rates.push_back(other.differing / other.cells);
    }
    const auto [cells, differing] = own;
    const double expected = cells * std::min(Quantile(rates, kCleanShare), kMostBlemished);
    odds.push_back(((1 - kFalseAlarms) * expected + differing * std::log(kFalseAlarms)) /
                   kCellsPerBlemish);
  }
  return odds;
}

}  // namespace panoloom
