#include "panoloom/tiles/scan.h"

#include <cstdio>
#include <map>
#include <set>
#include <utility>

#include "panoloom/base/sample.h"
#include "panoloom/tiles/blind_pairs.h"
#include "panoloom/tiles/exact.h"

namespace panoloom {
namespace {

using Pair = std::pair<int, int>;

// In half diagonals: the ties of a mere shift scatter less, and a smaller shift is none.
constexpr double kMostScatter = 0.003, kStill = 0.02;
// Tiles that are looked at to tell whether the subject repeats anywhere.
constexpr size_t kRepeatSamples = 16;
// Blind searches go in batches, and end when so many have linked nothing at all.
constexpr size_t kBatch = 8, kHopeless = 48;
// A stage that so many steps bear out each way needs no more blind searches.
constexpr int kFirmSupport = 3;
// The window round an expected shift: in sigmas, and at least and at most in half diagonals.
constexpr double kReachSigmas = 5, kLeastReach = 0.03, kMostReach = 0.08;
// A stage does not turn its subject.
constexpr double kStageSigmaRad = 1e-3;
// An overlap that does not link contradicts the stage if it has this share of the detail of those
// that do, and less than this share of their correlation.
constexpr double kTellingEnergy = 0.3, kUnlike = 0.5;

class ScanLinker {
 public:
  ScanLinker(Scan scan, const PixelSource& pixels, const Context& context)
      : scan_(std::move(scan)),
        pixels_(pixels),
        context_(context),
        correlator_(scan_.tiles, pixels),
        count_(scan_.tiles.size()),
        radius_(scan_.tiles[0].features->Radius()),
        size_(scan_.tiles[0].features->width, scan_.tiles[0].features->height),
        stated_(std::ranges::any_of(scan_.stations, &Station::in_pixels)) {}

  std::optional<Scan> Run() && {
    if (!LooksLikeTiles()) return std::nullopt;
    const bool repeats = Repeats();
    const auto still = [&](const Link& link) { return IsStill(link); };
    if (!repeats && IsWhole() && std::ranges::none_of(scan_.links, still)) return std::nullopt;
    LinkScrolls();
    correlator_.RemoveSharedPattern(context_);
    DropStillLinks();
    if (repeats) DemoteRepeats();
    if (const std::optional<StageModel> stage = SearchBlindly()) FollowStage(*stage);
    TakeAmbiguous();
    return std::move(scan_);
  }

 private:
  bool IsShift(const Link& link) const {
    const Vec2 shift = ShiftOf(link);
    std::vector<double> misses;
    for (const Tie& tie : link.ties) misses.push_back((tie.a - tie.b - shift).norm());
    return link.correlated || Median(misses) < kMostScatter * radius_;
  }
  bool IsStill(const Link& link) const {
    return IsShift(link) && ShiftOf(link).norm() < kStill * radius_;
  }
  Components Joined() const { return JoinedBy(count_, scan_.links, scan_.priors); }
  bool IsWhole() const {
    Components joined = Joined();
    return std::ranges::all_of(AllTiles(), [&](int i) { return joined.Of(i) == 0; });
  }
  std::vector<int> AllTiles() const { return OrderBy(count_, std::identity()); }

  bool LooksLikeTiles() const {
    int shifts = 0, others = 0;
    for (const Link& link : scan_.links) {
      if (!IsStill(link)) ++(IsShift(link) ? shifts : others);
    }
    return stated_ || shifts > others || (others == 0 && !scan_.has_focal);
  }

  bool Repeats() const {
    const std::vector<int> sample = EvenSample(AllTiles(), kRepeatSamples);
    std::vector<char> repeats(sample.size());
    context_.ParallelFor(sample.size(),
                         [&](size_t k) { repeats[k] = correlator_.Repeats(sample[k]); });
    return std::ranges::count(repeats, 1) > 0;
  }

  void LinkScrolls() {
    const std::vector<int> order = OrderBy(count_, [&](int i) { return scan_.stations[i].number; });
    const auto pixels = [&](int tile) { return pixels_(scan_.tiles[tile].photo); };
    Components joined = Joined();
    for (size_t k = 1; k < count_; ++k) {
      const int a = order[k - 1], b = order[k];
      if (joined.Of(a) == joined.Of(b) || scan_.tiles[a].proxy->pixels.Format().linear ||
          !scan_.tiles[a].features->excluded.Empty() ||
          !scan_.tiles[b].features->excluded.Empty() ||
          !MayBeScreens(scan_.tiles[a].proxy->pixels, scan_.tiles[b].proxy->pixels)) {
        continue;
      }
      if (std::optional<Link> link = FindScroll(a, b, pixels)) {
        joined.Join(a, b);
        scan_.links.push_back(std::move(*link));
      }
    }
  }

  // Empty tiles are alike in their dust and shading. In a burst, though, all are alike.
  void DropStillLinks() {
    std::vector<char> doubted(scan_.links.size());
    context_.ParallelFor(doubted.size(), [&](size_t k) {
      const Link& link = scan_.links[k];
      doubted[k] = IsStill(link) && !correlator_.ShowTheSame(link.a, link.b);
    });
    std::vector<Link> links = std::exchange(scan_.links, {});
    for (size_t k = 0; k < links.size(); ++k) {
      (doubted[k] ? still_ : scan_.links).push_back(std::move(links[k]));
    }
  }

  template <typename Measure>
  std::vector<Measurement> MeasureAll(size_t count, const Measure& measure) const {
    std::vector<Measurement> found(count);
    context_.ParallelFor(count, [&](size_t k) { found[k] = measure(k); });
    return found;
  }

  // Features match any repeat, so their links become mere hints for the search.
  void DemoteRepeats() {
    std::vector<char> repeats(count_);
    context_.ParallelFor(count_,
                         [&](size_t i) { repeats[i] = correlator_.Repeats(static_cast<int>(i)); });
    std::erase_if(scan_.links, [&](const Link& link) {
      const bool doubted =
          repeats[link.a] && repeats[link.b] && IsShift(link) && !IsStill(link) && !link.correlated;
      if (doubted)
        hints_[{link.a, link.b}] = ShiftOf(link), hints_[{link.b, link.a}] = -ShiftOf(link);
      return doubted;
    });
  }

  // The surest first, since a link is refused if it contradicts those before it.
  void Take(std::vector<Measurement> found) {
    std::ranges::stable_sort(found, std::greater(), &Measurement::evidence);
    for (Measurement& one : found) {
      if (one.belief == Belief::kSure) {
        if (Fits(one.link)) scan_.links.push_back(std::move(one.link));
      } else if (one.belief != Belief::kNone) {
        doubtful_.push_back(std::move(one));
      }
    }
  }

  // Whether a link agrees with the shortest chain of shifts between its ends, if there is one.
  bool Fits(const Link& link) const {
    std::vector<std::vector<const Link*>> links_of(count_);
    for (const Link& other : scan_.links) {
      links_of[other.a].push_back(&other);
      links_of[other.b].push_back(&other);
    }
    std::map<int, Vec2> places{{link.a, Vec2::Zero()}};
    std::vector<int> queue{link.a};
    for (size_t k = 0; k < queue.size() && !places.contains(link.b); ++k) {
      for (const Link* other : links_of[queue[k]]) {
        const bool forwards = other->a == queue[k];
        const int next = forwards ? other->b : other->a;
        if (places.contains(next) || !IsShift(*other)) continue;
        places[next] = places[queue[k]] + (forwards ? 1 : -1) * ShiftOf(*other);
        queue.push_back(next);
      }
    }
    return !places.contains(link.b) || (places[link.b] - ShiftOf(link)).norm() < kStill * radius_;
  }

  std::optional<StageModel> Fit() const {
    std::vector<Step> steps;
    for (const Link& link : scan_.links) {
      if (IsShift(link) && !IsStill(link)) steps.push_back({link.a, link.b, ShiftOf(link)});
    }
    for (const auto& [belief, link, evidence, correlation, energy] : doubtful_) {
      if (belief == Belief::kLikely) steps.push_back({link.a, link.b, ShiftOf(link), false});
    }
    // A long lens that turns in even steps looks like a stage, but its sky is no flat subject.
    if (scan_.has_focal && !stated_) return std::nullopt;
    return FitStage(scan_.stations, steps, size_);
  }

  // Until the tiles have joined, or the stage's steps are known.
  std::optional<StageModel> SearchBlindly() {
    std::vector<double> richness(count_);
    context_.ParallelFor(
        count_, [&](size_t i) { richness[i] = correlator_.Richness(static_cast<int>(i)); });
    std::vector<Pair> pairs = BlindPairs(scan_.stations, richness);
    const std::set<Pair> planned(pairs.begin(), pairs.end());
    for (const auto& [pair, hint] : hints_) {
      const auto [a, b] = pair;
      if (a < b && !planned.contains({a, b}) && !planned.contains({b, a})) pairs.push_back(pair);
    }
    std::optional<StageModel> stage = Fit();
    for (size_t next = 0, tried = 0; next < pairs.size();) {
      if (stage && stage->support >= kFirmSupport && !IsOneRow(*stage)) break;
      if (tried >= kHopeless && scan_.links.empty() && hints_.empty() && !stage) break;
      if (tried >= kHopeless && stated_) break;
      Components joined = Joined();
      std::vector<Pair> batch;
      for (; next < pairs.size() && batch.size() < kBatch; ++next) {
        const auto [a, b] = pairs[next];
        if (joined.Of(a) != joined.Of(b)) batch.emplace_back(a, b);
      }
      tried += batch.size();
      Take(MeasureAll(batch.size(), [&](size_t k) {
        const auto hint = hints_.find(batch[k]);
        return correlator_.Search(
            batch[k].first, batch[k].second,
            hint == hints_.end() ? std::nullopt : std::optional(hint->second));
      }));
      stage = Fit();
      if (getenv("DBG"))
        fprintf(stderr, "tried %zu links %zu stage %d sigma %.1f\n", tried, scan_.links.size(),
                stage ? stage->support : -1, stage ? stage->sigma_px : 0);
    }
    return stage;
  }

  // A raster looks like one long row until a step down is found.
  bool IsOneRow(const StageModel& stage) const {
    return !stated_ && Neighbours(stage.places).size() < count_;
  }

  // Searches where the stage expects overlaps, and gives its steps to the tiles that stay apart.
  void FollowStage(const StageModel& stage) {
    const double reach =
        std::clamp(kReachSigmas * stage.sigma_px, kLeastReach * radius_, kMostReach * radius_);
    const auto placed = [&](const Link& link) {
      return stage.places[link.a] && stage.places[link.b];
    };
    const auto strays = [&](const Link& link) {
      return placed(link) && IsShift(link) &&
             (stage.Expected(link.a, link.b) - ShiftOf(link)).cwiseAbs().maxCoeff() > reach;
    };
    // A link against the stage wins only if none that agrees with it places its tiles. One that was
    // found blindly is searched for again, as it may be a look-alike near the true place.
    const auto doubted = [&](const Link& link) {
      return strays(link) || (link.correlated && link.agreement < 1 && placed(link));
    };
    std::vector<Link> against;
    for (const Link& link : scan_.links) {
      if (doubted(link) && !IsStill(link)) against.push_back(link);
    }
    std::erase_if(scan_.links, doubted);
    if (IsWhole()) return;
    // Once the tiles are known to differ in place, no likeness between them is a burst.
    still_.clear();
    doubtful_.clear();
    std::vector<Pair> pairs = Neighbours(stage.places);
    std::set<Pair> linked;
    for (const Link& link : scan_.links) linked.insert(std::minmax(link.a, link.b));
    const auto search = [&](Pair pair) {
      return correlator_.SearchNear(pair.first, pair.second,
                                    stage.Expected(pair.first, pair.second), reach);
    };
    std::vector<Pair> samples;
    std::ranges::copy_if(pairs, std::back_inserter(samples),
                         [&](Pair p) { return linked.contains(p); });
    samples = EvenSample(samples, kRepeatSamples);
    std::erase_if(pairs, [&](Pair pair) { return linked.contains(pair); });
    std::vector<Measurement> found =
        MeasureAll(pairs.size(), [&](size_t k) { return search(pairs[k]); });
    // Positions that are stated settle a repeat, but do not prove it.
    for (Measurement& one : found) {
      if (one.link.ambiguous && stated_) one.belief = Belief::kSure;
    }
    Take(found);
    Components joined = Joined();
    for (Link& link : against) {
      if (joined.Join(link.a, link.b)) scan_.links.push_back(std::move(link));
    }
    doubtful_.clear();

    std::vector<double> energies, correlations;
    const auto note = [&](const std::vector<Measurement>& some) {
      for (const Measurement& one : some) {
        if (one.belief != Belief::kSure) continue;
        energies.push_back(one.energy);
        correlations.push_back(one.correlation);
      }
    };
    note(found);
    if (!stated_) note(MeasureAll(samples.size(), [&](size_t k) { return search(samples[k]); }));
    const double telling = kTellingEnergy * Median(energies),
                 unlike = kUnlike * Median(correlations);
    AddPriors(stage, found, [&](const Measurement& one) {
      return !stated_ && one.energy > telling && one.correlation < unlike;
    });
    if (stated_) JoinIslands(stage);
  }

  // Two patches stay apart if half of the overlaps between them contradict the stage.
  template <typename Contradicts>
  void AddPriors(const StageModel& stage, std::span<const Measurement> overlaps,
                 const Contradicts& contradicts) {
    Components patches = Joined();
    const auto sides = [&](const Link& link) -> Pair {
      return std::minmax({patches.Of(link.a), patches.Of(link.b)});
    };
    std::map<Pair, int> votes;
    for (const Measurement& one : overlaps) votes[sides(one.link)] += contradicts(one) ? -1 : 1;
    for (const Measurement& one : overlaps) {
      const Pair pair = sides(one.link);
      if (getenv("DBG") && pair.first != pair.second)
        fprintf(stderr, "apart %d-%d energy %.3g corr %.2f contradicts %d\n",
                scan_.tiles[one.link.a].photo, scan_.tiles[one.link.b].photo, one.energy,
                one.correlation, contradicts(one));
      if (pair.first != pair.second && votes[pair] > 0) AddPrior(stage, one.link.a, one.link.b);
    }
  }

  // Stated positions also place tiles that are nobody's neighbour.
  void JoinIslands(const StageModel& stage) {
    Components joined = Joined();
    std::optional<int> first;
    for (const int i : AllTiles()) {
      if (!stage.places[i]) continue;
      if (!first) first = i;
      if (joined.Join(*first, i)) AddPrior(stage, *first, i);
    }
  }

  void AddPrior(const StageModel& stage, int a, int b) {
    scan_.priors.push_back(
        PosePrior::Flat(b, a, stage.Expected(a, b), stage.sigma_px, 0, kStageSigmaRad));
  }

  // The last resort, for tiles that nothing else has joined.
  void TakeAmbiguous() {
    const auto moved = [&](const Link& link) { return !IsStill(link); };
    if (std::ranges::none_of(scan_.links, moved))
      std::ranges::move(still_, std::back_inserter(scan_.links));
    Components joined = Joined();
    std::ranges::stable_sort(doubtful_, {}, &Measurement::belief);
    for (Measurement& one : doubtful_) {
      if (one.link.ambiguous && joined.Join(one.link.a, one.link.b)) {
        scan_.links.push_back(std::move(one.link));
      }
    }
  }

  Scan scan_;
  const PixelSource& pixels_;
  const Context& context_;
  Correlator correlator_;
  size_t count_;
  double radius_;
  Vec2 size_;
  bool stated_;  // Whether someone has said where the tiles lie.
  std::map<Pair, Vec2> hints_;
  std::vector<Measurement> doubtful_;
  std::vector<Link> still_;  // Of tiles that have not moved, and may share nothing but dust.
};

}  // namespace

std::optional<Scan> LinkScan(Scan scan, const PixelSource& pixels, const Context& context) {
  if (scan.tiles.size() < 2) return std::nullopt;
  return ScanLinker(std::move(scan), pixels, context).Run();
}

}  // namespace panoloom
