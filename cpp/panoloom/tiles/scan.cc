#include "panoloom/tiles/scan.h"

#include <map>
#include <set>

#include "panoloom/base/sample.h"
#include "panoloom/tiles/blind_pairs.h"
#include "panoloom/tiles/exact.h"
#include "panoloom/tiles/follow_stage.h"

namespace panoloom {
namespace {

// Tiles that are looked at to tell whether the subject repeats anywhere.
constexpr size_t kRepeatSamples = 16;
// Blind searches go in batches, which grow by this share of those so far.
constexpr size_t kBatch = 8;
// They end when so many in a row have linked nothing: where nothing has linked yet or the positions
// are stated, and otherwise.
constexpr size_t kHopeless = 48, kFruitless = 300;

class ScanLinker {
 public:
  ScanLinker(Scan scan, const PixelSource& pixels, const Context& context)
      : scan_(std::move(scan)),
        pixels_(pixels),
        context_(context),
        correlator_(scan_.tiles, pixels),
        count_(scan_.tiles.size()),
        links_(count_, scan_.tiles[0].features->Radius(), std::move(scan_.links)),
        stated_(std::ranges::any_of(scan_.stations, &Station::in_pixels)) {}

  std::optional<Scan> Run() && {
    if (!LooksLikeTiles()) return std::nullopt;
    const bool scrolled = LinkScrolls();
    const auto still = [&](const Link& link) { return links_.IsStill(link); };
    const std::vector<int> sample = EvenSample(OrderBy(count_, std::identity()), kRepeatSamples);
    const bool repeats = !scrolled && !Repeating(sample).empty();
    if (!repeats && links_.IsWhole() && std::ranges::none_of(links_.All(), still)) {
      scan_.links = links_.All();
      return scrolled ? std::optional(std::move(scan_)) : std::nullopt;
    }
    if (!stated_ && !repeats && !scrolled && Turned()) return std::nullopt;

    correlator_.RemoveSharedPattern(context_);
    std::vector<Link> unmoved = TakeOutDust();
    if (repeats) DemoteRepeats();
    if (const std::optional<StageModel> stage = SearchBlindly()) {
      const auto rivalled = [](const Measurement& one) { return one.link.ambiguous; };
      const bool doubt =
          std::ranges::any_of(doubtful_, rivalled) && !stage->stated && !stage->IsFirm();
      scan_.priors = FollowStage(*stage, doubt, correlator_, links_, context_);
    } else if (std::ranges::all_of(links_.All(), still)) {
      for (Link& link : unmoved) links_.Add(std::move(link));  // In a burst, all is shared.
    }
    scan_.links = links_.All();
    AddAmbiguous();
    return std::move(scan_);
  }

 private:
  bool LooksLikeTiles() const {
    int shifts = 0, others = 0;
    for (const Link& link : links_.All()) {
      if (!links_.IsStill(link)) ++(links_.IsShift(link) ? shifts : others);
    }
    return stated_ || shifts > others || (others == 0 && !scan_.has_focal);
  }

  bool Turned() const {
    std::vector<Link> moved = links_.All();
    std::erase_if(moved, [&](const Link& link) { return links_.IsStill(link); });
    return scan_.turned(moved);
  }

  std::set<int> Repeating(const std::vector<int>& tiles) const {
    std::vector<int> found(tiles.size());
    context_.ParallelFor(
        tiles.size(), [&](size_t k) { found[k] = correlator_.Repeats(tiles[k]) ? tiles[k] : -1; });
    std::erase(found, -1);
    return {found.begin(), found.end()};
  }

  // Identical rows are surer than features, whose links between the same screens give way.
  bool LinkScrolls() {
    const std::vector<int> order = OrderBy(count_, [&](int i) { return scan_.stations[i].number; });
    const auto pixels = [&](int tile) { return pixels_(scan_.tiles[tile].photo); };
    std::vector<std::optional<Link>> scrolls(count_ - 1);
    context_.ParallelFor(scrolls.size(), [&](size_t k) {
      const Tile &a = scan_.tiles[order[k]], &b = scan_.tiles[order[k + 1]];
      const bool masked = !a.features->excluded.Empty() || !b.features->excluded.Empty();
      if (masked || !MayBeScreens(a.proxy->pixels, b.proxy->pixels)) return;
      scrolls[k] = FindScroll(order[k], order[k + 1], pixels);
    });
    std::erase(scrolls, std::nullopt);
    Components joined(count_);
    for (const std::optional<Link>& link : scrolls) {
      if (link && !link->ambiguous) joined.Join(link->a, link->b);
    }
    links_.Remove([&](const Link& link) { return joined.Of(link.a) == joined.Of(link.b); });
    // One that is in doubt serves only where features know no better.
    for (std::optional<Link>& link : scrolls) {
      if (link && (!link->ambiguous || links_.Apart(link->a, link->b)))
        links_.Add(std::move(*link));
    }
    return !scrolls.empty();
  }

  // Empty tiles match in their dust and shading, as if they had not moved.
  std::vector<Link> TakeOutDust() {
    std::vector<Link> still = links_.Remove([&](const Link& link) { return links_.IsStill(link); });
    std::vector<char> same(still.size());
    context_.ParallelFor(still.size(), [&](size_t k) {
      same[k] = correlator_.ShowTheSame(still[k].a, still[k].b) ? 1 : 0;
    });
    std::vector<Link> dust;
    for (size_t k = 0; k < still.size(); ++k) {
      same[k] != 0 ? links_.Add(std::move(still[k])) : dust.push_back(std::move(still[k]));
    }
    return dust;
  }

  // Features match any repeat, so their links become mere hints for the search.
  void DemoteRepeats() {
    const std::set<int> repeating = Repeating(OrderBy(count_, std::identity()));
    const auto doubted = [&](const Link& link) {
      return repeating.contains(link.a) && repeating.contains(link.b) && !link.correlated &&
             links_.IsShift(link) && !links_.IsStill(link);
    };
    for (const Link& link : links_.Remove(doubted)) {
      hints_[{link.a, link.b}] = ShiftOf(link);
      hints_[{link.b, link.a}] = -ShiftOf(link);
    }
  }

  std::optional<StageModel> Fit() const {
    // A long lens that turns in even steps looks like a stage, but its sky is no flat subject.
    if (scan_.has_focal && !stated_) return std::nullopt;
    std::vector<Step> steps;
    for (const Link& link : links_.All()) {
      if (links_.IsShift(link) && !links_.IsStill(link))
        steps.push_back({link.a, link.b, ShiftOf(link)});
    }
    for (const Measurement& one : doubtful_) {
      if (one.belief == Belief::kLikely && !stated_)
        steps.push_back({one.link.a, one.link.b, ShiftOf(one.link), false});
    }
    const Features& tile = *scan_.tiles[0].features;
    return FitStage(scan_.stations, steps, Vec2(tile.width, tile.height));
  }

  std::vector<TilePair> PairsToSearch() const {
    std::vector<double> richness(count_);
    context_.ParallelFor(
        count_, [&](size_t i) { richness[i] = correlator_.Richness(static_cast<int>(i)); });
    std::vector<TilePair> pairs = BlindPairs(scan_.stations, richness);
    const std::set<TilePair> planned(pairs.begin(), pairs.end());
    for (const auto& [pair, hint] : hints_) {
      const auto [a, b] = pair;
      if (a < b && !planned.contains({a, b}) && !planned.contains({b, a})) pairs.push_back(pair);
    }
    return pairs;
  }

  // Until the tiles have joined, or the stage's steps are known.
  std::optional<StageModel> SearchBlindly() {
    // A raster looks like one long row until a step down is found.
    const auto known = [&](const std::optional<StageModel>& stage) {
      return stage && stage->IsFirm() && (stated_ || Neighbours(stage->places).size() >= count_);
    };
    std::optional<StageModel> stage = Fit();
    if (known(stage)) return stage;
    const std::vector<TilePair> pairs = PairsToSearch();
    for (size_t next = 0, tried = 0, in_vain = 0; next < pairs.size() && !known(stage);) {
      const bool hopeful = !stated_ && (stage || !links_.All().empty() || !hints_.empty());
      if (in_vain >= (hopeful ? kFruitless : kHopeless)) break;
      std::vector<TilePair> batch;
      for (; next < pairs.size() && batch.size() < std::max(kBatch, tried / kBatch); ++next) {
        if (links_.Apart(pairs[next].first, pairs[next].second)) batch.push_back(pairs[next]);
      }
      const auto search = [&](size_t k) {
        const auto hint = hints_.find(batch[k]);
        return correlator_.Search(
            batch[k].first, batch[k].second,
            hint == hints_.end() ? std::nullopt : std::optional(hint->second));
      };
      const size_t before = links_.All().size();
      std::ranges::move(links_.Take(MeasureAll(batch.size(), search, context_)),
                        std::back_inserter(doubtful_));
      tried += batch.size();
      in_vain = links_.All().size() > before ? 0 : in_vain + batch.size();
      stage = Fit();
    }
    return stage;
  }

  // The last resort, for tiles that nothing else has joined.
  void AddAmbiguous() {
    if (!scan_.priors.empty()) return;
    Components joined = JoinedBy(count_, scan_.links, {});
    std::ranges::stable_sort(doubtful_, {}, &Measurement::belief);
    for (Measurement& one : doubtful_) {
      // Where neither blemishes nor features speak for an overlap, there is none.
      if (one.blemished && one.belief != Belief::kLikely &&
          !hints_.contains({one.link.a, one.link.b}))
        continue;
      if (one.link.ambiguous && joined.Join(one.link.a, one.link.b))
        scan_.links.push_back(std::move(one.link));
    }
  }

  Scan scan_;
  const PixelSource& pixels_;
  const Context& context_;
  Correlator correlator_;
  size_t count_;
  ScanLinks links_;
  bool stated_;  // Whether someone has said where the tiles lie.
  std::map<TilePair, Vec2> hints_;
  std::vector<Measurement> doubtful_;
};

}  // namespace

std::optional<Scan> LinkScan(Scan scan, const PixelSource& pixels, const Context& context) {
  if (scan.tiles.size() < 2) return std::nullopt;
  return ScanLinker(std::move(scan), pixels, context).Run();
}

}  // namespace panoloom
