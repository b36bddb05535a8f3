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

// Odds: the most that a lack of differences gives, as blemishes are seldom spread evenly; and what
// each blemish gives that both tiles show.
constexpr double kMostForClean = 3.5, kPerSharedBlemish = 3;
// A blemish is shared where the residual falls to this share of what other rivals leave.
constexpr float kExplained = 0.25F;
// More cells than this are no blemishes, but lines that the pixels happen to sample alike. And this
// share may differ even at the true shift.
constexpr double kMostShared = 12, kStrayCells = 0.002;

// What one rival leaves in each cell of a, as a share of the energy round it. NaN outside the
// overlap.
using Residuals = Eigen::ArrayXXf;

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

Residuals ResidualsAt(const Detail& a, const Detail& b, const Vec2& exact) {
  const Shift shift = exact.array().round().cast<int>();
  const Rect overlap = OverlapAt(BoundsOf(a), BoundsOf(b), shift).Grown(-kCell / 2);
  const Rect cells =
      Rect::Between(CeilDiv(overlap.x, kCell), CeilDiv(overlap.y, kCell),
                    FloorDiv(overlap.Right(), kCell), FloorDiv(overlap.Bottom(), kCell));
  Residuals residuals = Residuals::Constant(a.rows() / kCell, a.cols() / kCell, NAN);
  if (cells.Empty()) return residuals;
  // Each is moved by half of the fraction, so that both are blurred alike.
  const Vec2 half = (exact - shift.cast<double>()) / 2;
  Eigen::ArrayXXf aa(cells.width, cells.height), ab = aa.setZero(), bb = aa;
  for (int y = 0; y < cells.height; ++y) {
    const Rect strip{cells.x * kCell, (cells.y + y) * kCell, cells.width * kCell, kCell};
    const Detail in_a = Moved(a, strip, half);
    const Detail in_b = Moved(b, strip.Moved(-shift.x(), -shift.y()), -half);
    for (int x = 0; x < cells.width; ++x) {
      const auto p = in_a.block<kCell, kCell>(Eigen::Index{x} * kCell, 0);
      const auto q = in_b.block<kCell, kCell>(Eigen::Index{x} * kCell, 0);
      aa(x, y) = p.square().sum(), ab(x, y) = (p * q).sum(), bb(x, y) = q.square().sum();
    }
  }
  if (!(aa.mean() > 0 && bb.mean() > 0)) return residuals;
  const Eigen::ArrayXXf energy = aa / aa.mean() + bb / bb.mean();
  residuals.block(cells.x, cells.y, cells.width, cells.height) =
      (energy - 2 * ab / std::sqrt(aa.mean()) / std::sqrt(bb.mean())) / (energy + 2);
  return residuals;
}

// The most that noise and resampling leave in a cell. It is the same for all rivals, or a poor one
// would set its own bar.
float NoiseCeiling(std::span<const Residuals> all) {
  std::vector<float> medians;
  for (const Residuals& one : all) {
    std::vector values(one.data(), one.data() + one.size());
    std::erase_if(values, [](float value) { return std::isnan(value); });
    if (!values.empty()) medians.push_back(Median(std::move(values)));
  }
  return kOutlier * Quantile(std::move(medians), kCleanShare) + kLeastResidual;
}

// In each cell, the residual that most of the rivals which cover it exceed. Zero if those are too
// few.
Residuals UsualResiduals(std::span<const Residuals> all) {
  constexpr size_t kFewestCovering = 3;
  Residuals usual = Residuals::Zero(all[0].rows(), all[0].cols());
  for (Eigen::Index cell = 0; cell < usual.size(); ++cell) {
    std::vector<float> values;
    for (const Residuals& one : all) {
      if (!std::isnan(one(cell))) values.push_back(one(cell));
    }
    if (values.size() >= kFewestCovering)
      usual(cell) = Quantile(std::move(values), 1.0 / kFewestCovering + 0.01);
  }
  return usual;
}

}  // namespace

bool Repeats(const Detail& image) {
  constexpr size_t kPeaks = 64;  // Of a fine pattern, only some repeats fall on whole pixels.
  const Rect bounds = BoundsOf(image);
  const int across = 2 * bounds.width / 3, down = 2 * bounds.height / 3;
  // Lines of text are alike too, but at any shift along them.
  constexpr double kMostRidge = 0.7;
  const auto repeat = [&](const Peak& peak) {
    return !peak.shift.isZero() && peak.correlation > kRepeatCorrelation &&
           RidgeAt(image, image, peak.shift) < kMostRidge;
  };
  return std::ranges::any_of(FindPeaks(image, image, Rect::Between(-across, -1, across, down),
                                       kRepeatShare * static_cast<double>(image.size()), kPeaks),
                             repeat);
}

std::vector<double> OddsOfRivals(const Detail& a, const Detail& b, std::span<const Shift> rivals) {
  std::vector<Residuals> all;
  for (const Shift& rival : rivals) all.push_back(ResidualsAt(a, b, Placed(a, b, rival)));
  const float ceiling = NoiseCeiling(all);
  std::vector<double> cells, differing;
  for (Residuals& one : all) {
    one /= ceiling;
    cells.push_back(static_cast<double>(one.isFinite().count()));
    differing.push_back(static_cast<double>((one > 1).count()));
  }
  const Residuals usual = UsualResiduals(all);
  std::vector<double> odds;
  for (size_t i = 0; i < all.size(); ++i) {
    // Those that only partly repeat differ more, and must not make the cleanest look true.
    std::vector<double> rates;
    for (size_t k = 0; k < all.size(); ++k) {
      if (k != i && 2 * cells[k] > cells[i]) rates.push_back(differing[k] / cells[k]);
    }
    // The differences are a Poisson count, at the rate of the others or far below it.
    const double expected = cells[i] * std::min(Quantile(rates, kCleanShare), kMostBlemished);
    const double clean =
        ((1 - kFalseAlarms) * expected + differing[i] * std::log(kFalseAlarms)) / kCellsPerBlemish;
    const auto shared =
        static_cast<double>((usual > 1 && all[i] < (kExplained * usual).min(1)).count());
    // A likeness of two blemishes counts for nothing beside others that differ.
    const double against = kOutlier * std::max(differing[i] - kStrayCells * cells[i], 0.0);
    const double net = clean > 0 ? std::max(std::min(shared, kMostShared) - against, 0.0) : 0;
    odds.push_back(std::min(clean, kMostForClean) + kPerSharedBlemish * net / kCellsPerBlemish);
  }
  return odds;
}

}  // namespace panoloom
