#include "panoloom/tiles/correlator.h"

#include "panoloom/base/sample.h"
#include "panoloom/tiles/rivals.h"

namespace panoloom {
namespace {

// Tiles from which the shared pattern is taken. More would hardly change it.
constexpr size_t kMostSharing = 25;
// Shares of a tile. Chance finds a likeness in some smaller corner, and a smaller shift is that of
// the dust.
constexpr double kLeastOverlap = 0.015, kLeastMove = 0.02;
// Peaks that are scored on the proxies, and those of them that are scored on the pixels.
constexpr size_t kScored = 8, kRefined = 2;
// Repeats that are found; and those that are compared, for their height and for their blemishes.
constexpr size_t kMostPeaks = 3000, kHighestRivals = 64, kLikeliestRivals = 24;
// Evidence that chance does not reach among all shifts, or in the window round an expected one. It
// is more than the logarithm of their number, as look-alikes are no noise.
constexpr double kSureBlind = 60, kSureNear = 14;
// Chance also finds faint likenesses in large overlaps, so below this correlation more is asked.
constexpr double kSoundCorrelation = 0.55;
// The best shift must have this many times the evidence of the next.
constexpr double kAhead = 2;
// The same two for the odds of a rival. Each has some of its own, so the lead is a difference.
constexpr double kSureOdds = 6, kLikelyOdds = 2, kLeadingOdds = 1.5;
// A rival correlates this well, and by this share of the highest peak. In a small window all
// overlaps are alike, so there it comes closer.
constexpr double kLeastRival = 0.4, kBlindRival = 0.65, kNearRival = 0.85;
// Cameras that step across a subject overlap by about this share.
constexpr double kUsualOverlap = 0.25;
// Pixels of the fine level to one of the proxy, and the cells for ties: their side and number.
constexpr int kFineness = 3, kLeastCell = 48, kMostCells = 12;
// Fewer ties tell only a shift, for which the overlap's corners then stand.
constexpr size_t kFewestTies = 6;

Shift Rounded(const Vec2& shift) { return shift.array().round().cast<int>(); }

// The part of a tile that the other covers at any shift of the window.
Rect Reached(const Rect& tile, const Rect& window) {
  return tile.Meet(
      {window.x, window.y, window.width - 1 + tile.width, window.height - 1 + tile.height});
}

Rect Mirrored(const Rect& window) {
  return {1 - window.Right(), 1 - window.Bottom(), window.width, window.height};
}

// Cells of two aligned images that place a shift by themselves: each one's middle, and that shift.
std::vector<Tie> CellTies(const Detail& a, const Detail& b, const Shift& shift) {
  const Rect overlap = OverlapAt(BoundsOf(a), BoundsOf(b), shift);
  const double side =
      std::max<double>(kLeastCell, std::sqrt(static_cast<double>(overlap.Area()) / kMostCells));
  const int columns = std::clamp(Round(overlap.width / side), 1, kMostCells);
  const int rows = std::clamp(Round(overlap.height / side), 1, kMostCells);
  std::vector<Tie> ties;
  for (int k = 0; k < columns * rows; ++k) {
    const int width = overlap.width / columns, height = overlap.height / rows;
    const Rect cell{overlap.x + k % columns * width, overlap.y + k / columns * height, width,
                    height};
    const Shift corner(cell.x, cell.y);
    const Likeness found = LikenessNear(Block(a, cell), b, shift - corner, 1);
    const Vec2 middle = Vec2(width - 1, height - 1) / 2;
    if (found.evidence > kSureNear) {
      ties.push_back({middle + corner.cast<double>(), middle - found.shift});
    }
  }
  return ties;
}

}  // namespace

Vec2 ShiftOf(const Link& link) {
  std::array<std::vector<double>, 2> shifts;
  for (const Tie& tie : link.ties) {
    for (int axis = 0; axis < 2; ++axis) shifts[axis].push_back(tie.a[axis] - tie.b[axis]);
  }
  return {Median(shifts[0]), Median(shifts[1])};
}

Link ShiftLink(int a, int b, const Rect& overlap, const Vec2& shift) {
  Link link{.a = a, .b = b, .correlated = true, .shift_only = true};
  for (const int y : {overlap.y, overlap.Bottom() - 1}) {
    for (const int x : {overlap.x, overlap.Right() - 1})
      link.ties.push_back({Vec2(x, y), Vec2(x, y) - shift});
  }
  return link;
}

Correlator::Correlator(std::vector<Tile> tiles, const PixelSource& pixels)
    : tiles_(std::move(tiles)),
      pixels_(pixels),
      bounds_(tiles_[0].proxy->pixels.Bounds()),
      factor_(tiles_[0].proxy->factor),
      step_(CeilDiv(factor_, kFineness)) {
  // Both tiles of a pair need the same mix, and an empty tile knows nothing of the channels.
  for (size_t c = 0; c < tiles_[0].features->channel_weights.size(); ++c) {
    std::vector<float> weights;
    for (const Tile& tile : tiles_) weights.push_back(tile.features->channel_weights[c]);
    weights_.push_back(Median(weights));
  }
  if (std::ranges::max(weights_) == 0) std::ranges::fill(weights_, 1);
}

void Correlator::RemoveSharedPattern(const Context& context) {
  std::vector<const Reduced*> proxies;
  for (const Tile& tile : EvenSample(tiles_, kMostSharing)) proxies.push_back(tile.proxy);
  shared_ = SharedPattern(proxies, weights_, context);
}

Detail Correlator::BandOf(int tile, const Rect& rect) const {
  Detail band = BandPass(Raster(tiles_[tile].proxy->pixels).Crop(rect), weights_);
  Exclude(tiles_[tile].features->excluded, factor_ * Vec2(rect.x, rect.y), factor_, band);
  if (shared_.size() == 0) return band;
  // Dust is as much darker as its tile is brighter.
  const auto shared = Block(shared_, rect);
  const float energy = shared.square().sum();
  constexpr float kMostStrength = 8;  // Beyond it, the subject has met the pattern by chance.
  if (energy > 0) band -= std::clamp((band * shared).sum() / energy, 0.0F, kMostStrength) * shared;
  return band;
}

Detail Correlator::FineBandOf(int tile, const Raster& pixels, const Rect& rect, int step) const {
  Detail band = BandPass(pixels.Crop(rect), weights_, step);
  Exclude(tiles_[tile].features->excluded, Vec2(rect.x, rect.y), step, band);
  return band;
}

bool Correlator::Repeats(int tile) const {
  // All of it at half size for a large pattern, and its middle for a fine one.
  const Raster proxy = tiles_[tile].proxy->pixels;
  const Rect middle{bounds_.width / 4, bounds_.height / 4, bounds_.width / 2, bounds_.height / 2};
  return panoloom::Repeats(Equalised(BandPass(proxy, weights_, 2))) ||
         panoloom::Repeats(Equalised(BandPass(proxy.Crop(middle), weights_)));
}

double Correlator::Richness(int tile) const {
  return BandPass(tiles_[tile].proxy->pixels, weights_, 4).abs().mean();
}

bool Correlator::ShowTheSame(int a, int b) const {
  return LikenessNear(Equalised(BandOf(a, bounds_)), Equalised(BandOf(b, bounds_)), {0, 0}, 1)
             .correlation > kRepeatCorrelation;
}

Measurement Correlator::Search(int a, int b, const std::optional<Vec2>& hint) const {
  const Rect all = Rect::Between(-bounds_.width, -bounds_.height, bounds_.width, bounds_.height);
  const Vec2 usual((1 - kUsualOverlap) * bounds_.width, 0);
  return Among(a, b, all.Grown(-1), hint ? Vec2(*hint / factor_) : usual, true);
}

Measurement Correlator::SearchNear(int a, int b, const Vec2& expected, double reach) const {
  const Vec2 hint = expected / factor_;
  return Among(a, b, Around(Rounded(hint), Ceil(reach / factor_) + 1), hint, false);
}

Measurement Correlator::Among(int a, int b, const Rect& window, const Vec2& hint,
                              bool blind) const {
  Measurement best{.link{.a = a, .b = b}};
  const Rect in_a = Reached(bounds_, window), in_b = Reached(bounds_, Mirrored(window));
  if (in_a.Empty() || in_b.Empty()) return best;
  // From shifts of the two parts to those of the proxies.
  const Shift origin(in_a.x - in_b.x, in_a.y - in_b.y);
  Detail detail_a = BandOf(a, in_a), detail_b = BandOf(b, in_b);
  const double energy = std::max(detail_a.square().mean(), detail_b.square().mean());
  detail_a = Equalised(detail_a), detail_b = Equalised(detail_b);
  const auto area = static_cast<double>(bounds_.Area());
  std::vector<Peak> peaks = FindPeaks(detail_a, detail_b, window.Moved(-origin.x(), -origin.y()),
                                      blind ? kLeastOverlap * area : 0, kMostPeaks);
  std::erase_if(peaks, [&](const Peak& peak) {
    return (peak.shift + origin).squaredNorm() < Square(kLeastMove) * area;
  });
  if (peaks.empty()) return best;
  const auto likeness_of = [&](const Peak& peak) {
    Likeness likeness = LikenessNear(detail_a, detail_b, peak.shift, 1);
    likeness.shift += origin.cast<double>();
    return likeness;
  };

  std::vector<Peak> rivals = peaks;
  const double highest = peaks[0].correlation;
  const double least = std::max(kLeastRival, (blind ? kBlindRival : kNearRival) * highest);
  std::erase_if(rivals, [&](const Peak& peak) { return peak.correlation < least; });
  for (Peak& rival : rivals) rival.shift += origin;
  const auto large = [&](const Peak& rival) {
    return static_cast<double>(OverlapAt(bounds_, bounds_, rival.shift).Area()) >
           kRepeatShare * area;
  };
  if (rivals.size() > 1 &&
      (std::ranges::count_if(rivals, large) > 2 || (Repeats(a) && Repeats(b)))) {
    if (rivals.size() > kHighestRivals + kLikeliestRivals) {
      const Detail whitened =
          WhitenedProducts(detail_a, detail_b, window.Moved(-origin.x(), -origin.y()));
      std::ranges::stable_sort(
          std::span(rivals).subspan(kHighestRivals), std::greater(), [&](const Peak& rival) {
            return whitened(rival.shift.x() - window.x, rival.shift.y() - window.y) / rival.height;
          });
      rivals.resize(kHighestRivals + kLikeliestRivals);
    }
    best = AmongRivals(a, b, rivals, hint, blind);
    best.energy = energy;
    return best;
  }

  std::vector<Likeness> rough;
  for (size_t k = 0; k < std::min(kScored, peaks.size()); ++k)
    rough.push_back(likeness_of(peaks[k]));
  std::ranges::stable_sort(rough, std::greater(), &Likeness::evidence);
  best.correlation = highest;
  double next = 0;
  for (size_t k = 0; k < std::min(kRefined, rough.size()); ++k) {
    // On the pixels, a shift seldom gains more than twice what another does.
    if (rough[k].evidence < std::max(kSureNear, rough[0].evidence / kAhead) / 2) break;
    Measurement found = Refined(a, b, rough[k]);
    if (blind && found.evidence > kSureNear) {
      Likeness within = rough[k];
      within.shift -= origin.cast<double>();
      found.evidence /= Redundancy(detail_a, detail_b, within);
    }
    next = std::max(next, std::min(found.evidence, best.evidence));
    if (found.evidence > best.evidence) best = std::move(found);
  }
  best.energy = energy;
  // Many that are nearly as good on the proxies are repeats, even if the pixels favour one.
  const bool crowded =
      blind && rough.size() > kRefined && kAhead * rough[kRefined].evidence > rough[0].evidence;
  if (best.evidence > kSureNear && best.evidence > next) best.belief = Belief::kLikely;
  const double doubt = Square(std::max(kSoundCorrelation / best.correlation, 1.0));
  if (!crowded && best.evidence > std::max(blind ? doubt * kSureBlind : kSureNear, kAhead * next)) {
    best.belief = Belief::kSure;
  }
  return best;
}

Measurement Correlator::AmongRivals(int a, int b, std::span<const Peak> rivals, const Vec2& hint,
                                    bool blind) const {
  std::vector<Shift> shifts;
  for (const Peak& rival : rivals)
    shifts.push_back(Rounded(rival.shift.cast<double>() * factor_ / step_));
  const Rect whole{0, 0, tiles_[a].features->width, tiles_[a].features->height};
  const Detail band_a = FineBandOf(a, pixels_(tiles_[a].photo).view, whole, step_);
  const Detail band_b = FineBandOf(b, pixels_(tiles_[b].photo).view, whole, step_);
  const std::vector<double> odds = OddsOfRivals(band_a, band_b, shifts);
  std::vector<int> order = OrderBy(rivals.size(), [&](int k) { return -odds[k]; });
  const double most = odds[order[0]];
  const bool leads = most > odds[order[1]] + kLeadingOdds;
  bool sure = leads && most > kSureOdds;
  if (!sure) {
    std::erase_if(order, [&](int k) { return odds[k] < most - kLeadingOdds; });
    const auto miss = [&](int k) { return (rivals[k].shift.cast<double>() - hint).norm(); };
    std::ranges::stable_sort(order, {}, miss);
    sure = !blind && (order.size() == 1 || miss(order[1]) > kAhead * miss(order[0]));
  }
  const Peak& chosen = rivals[order[0]];
  Measurement found = Refined(a, b, {chosen.shift.cast<double>(), chosen.correlation});
  found.belief = leads && most > kLikelyOdds ? Belief::kLikely : Belief::kAmbiguous;
  if (sure) found.belief = Belief::kSure;
  found.link.ambiguous = !sure;
  found.blemished = odds[0] < -kLeadingOdds;
  found.evidence = odds[order[0]];
  return found;
}

Measurement Correlator::Refined(int a, int b, const Likeness& rough) const {
  const HeldPixels held_a = pixels_(tiles_[a].photo), held_b = pixels_(tiles_[b].photo);
  const Shift start = Rounded(factor_ * rough.shift);
  const Rect overlap = OverlapAt(held_a.view.Bounds(), held_b.view.Bounds(), start);
  const Rect in_b = overlap.Moved(-start.x(), -start.y());
  Likeness best{factor_ * rough.shift, rough.correlation, rough.evidence / kAhead};
  Link link{.a = a, .b = b, .correlated = true};
  // Noise may drown the finest detail. Only the proxies are rid of dust, but they are less exact.
  for (const int step : {step_, factor_}) {
    const Detail detail_a = Equalised(FineBandOf(a, held_a.view, overlap, step));
    const Detail detail_b = Equalised(FineBandOf(b, held_b.view, in_b, step));
    const Likeness found = LikenessNear(detail_a, detail_b, {0, 0}, CeilDiv(factor_, 2 * step));
    if (found.evidence <= best.evidence) continue;
    best = {start.cast<double>() + step * found.shift, found.correlation, found.evidence};
    link.ties = CellTies(detail_a, detail_b, Rounded(found.shift));
    const Vec2 first = Vec2(overlap.x, overlap.y) + Vec2::Constant(0.5 * (step - 1));
    for (Tie& tie : link.ties)
      tie = {first + step * tie.a, first + step * tie.b - start.cast<double>()};
    if (found.evidence > kAhead * rough.evidence) break;
  }
  if (link.ties.size() < kFewestTies) link = ShiftLink(a, b, overlap, best.shift);
  link.agreement = best.correlation;
  TypicalError noise;
  for (const Tie& tie : link.ties) {
    noise.Add((tie.a - tie.b - best.shift).norm() / tiles_[a].features->Radius());
  }
  link.noise = noise.Value();
  return {Belief::kNone, std::move(link), best.evidence, rough.correlation};
}

}  // namespace panoloom
