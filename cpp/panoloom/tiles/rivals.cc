#include "panoloom/tiles/rivals.h"

namespace panoloom {
namespace {

constexpr int kCell = 6;  // In pixels: about the reach of the band-pass.
// A cell differs if its residual is this many times the median cell's, and this share of its energy.
constexpr float kOutlier = 4, kLeastResidual = 0.1F;
// A blemish spreads over about so many cells.
constexpr double kCellsPerBlemish = 3;
// The share of a false shift's differences that noise and resampling make at the true one too.
constexpr double kFalseAlarms = 0.1;

struct Count {
  double cells = 0, differing = 0;
};

Count CountDifferences(const Detail& a, const Detail& b, const Shift& shift) {
  const Vec2 exact = shift.cast<double>() + Summit::Of(Products(a, b, Around(shift, 1)), 1, 1).offset;
  // Each is moved by half of the fraction, so that both are blurred alike.
  const auto moved = [](const Detail& image, const Rect& rect, const Vec2& by) -> Detail {
    const int dx = by.x() < 0 ? -1 : 1, dy = by.y() < 0 ? -1 : 1;
    const Eigen::Vector2f t = by.cwiseAbs().cast<float>();
    const auto row = [&](int y) {
      return (1 - t.x()) * Block(image, rect.Moved(0, y)) + t.x() * Block(image, rect.Moved(dx, y));
    };
    return (1 - t.y()) * row(0) + t.y() * row(dy);
  };
  const Rect overlap = OverlapAt(BoundsOf(a), BoundsOf(b), shift).Grown(-kCell / 2);
  if (std::min(overlap.width, overlap.height) < kCell) return {};
  const Vec2 half = (exact - shift.cast<double>()) / 2;
  const Detail in_a = moved(a, overlap, half);
  const Detail in_b = moved(b, overlap.Moved(-shift.x(), -shift.y()), -half);
  const Detail squares = (in_a - in_b).square();
  const float energy = Square(kCell) * (in_a.square() + in_b.square()).mean();
  std::vector<float> residuals;
  for (int y = 0; y + kCell <= overlap.height; y += kCell) {
    for (int x = 0; x + kCell <= overlap.width; x += kCell) {
      residuals.push_back(squares.block<kCell, kCell>(x, y).sum());
    }
  }
  const float most = kOutlier * Median(residuals) + kLeastResidual * energy;
  return {static_cast<double>(residuals.size()),
          static_cast<double>(std::ranges::count_if(residuals, [&](float r) { return r > most; }))};
}

}  // namespace

bool Repeats(const Detail& image) {
  constexpr size_t kPeaks = 4;  // The image on itself, and the nearest repeats.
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

std::vector<double> OddsOfRivals(const Detail& a, const Detail& b, std::span<const Peak> rivals) {
  std::vector<Count> counts;
  Count all;
  for (const Peak& rival : rivals) {
    counts.push_back(CountDifferences(a, b, rival.shift));
    all.cells += counts.back().cells;
    all.differing += counts.back().differing;
  }
  // The differences of a shift are a Poisson count, at the rate of the others or far below it.
  std::vector<double> odds;
  for (const auto& [cells, differing] : counts) {
    const double expected = cells * (all.differing - differing) / (all.cells - cells + 1);
    odds.push_back(((1 - kFalseAlarms) * expected + differing * std::log(kFalseAlarms)) /
                   kCellsPerBlemish);
  }
  return odds;
}

}  // namespace panoloom
