#include "panoloom/tiles/follow_stage.h"

#include <map>
#include <set>

#include "panoloom/base/sample.h"

namespace panoloom {
namespace {

// The window round an expected shift: in sigmas, and at least and at most in half diagonals.
constexpr double kReachSigmas = 5, kLeastReach = 0.03, kMostReach = 0.08;
// A stage does not turn its subject.
constexpr double kStageSigmaRad = 1e-3;
// An overlap contradicts the stage if it has this share of the detail of those that link, and less
// than these shares of their correlation and their evidence.
constexpr double kTellingEnergy = 0.3, kUnlike = 0.5, kFaint = 0.25;
// In half diagonals: a tile further from any other is of another specimen, or its position
// mistyped.
constexpr double kFarthest = 20;
// So many features do not match by chance, whatever the stage says.
constexpr size_t kBeyondDoubt = 25;
// Overlaps that features have linked, measured only to learn what a good one is like.
constexpr size_t kExamples = 12;

// Takes out the links that must earn their place again: those against the stage, and those that
// were found blindly, which may be look-alikes near the true place.
std::vector<Link> SetAside(const StageModel& stage, double reach, ScanLinks& links) {
  std::vector<Link> aside = links.Remove([&](const Link& link) {
    if (!stage.places[link.a] || !stage.places[link.b]) return false;
    const bool certain = link.correlated ? link.agreement == 1 : link.ties.size() >= kBeyondDoubt;
    if (certain && !links.IsStill(link)) return false;
    if (!links.IsShift(link)) return stage.IsFirm();
    const double miss = (stage.Expected(link.a, link.b) - ShiftOf(link)).cwiseAbs().maxCoeff();
    return miss > reach || link.correlated;
  });
  std::erase_if(aside, [&](const Link& link) { return links.IsStill(link); });
  return aside;
}

// For each overlap, whether it shows enough to have linked, and yet differs.
std::vector<bool> Contradictions(std::span<const Measurement> found, size_t overlaps) {
  std::vector<double> energies, correlations, evidences;
  for (const Measurement& one : found) {
    if (one.belief != Belief::kSure) continue;
    energies.push_back(one.energy);
    correlations.push_back(one.correlation);
    evidences.push_back(one.evidence);
  }
  const double telling = kTellingEnergy * Median(energies), unlike = kUnlike * Median(correlations);
  const double faint = kFaint * Median(evidences);
  std::vector<bool> contradicts;
  for (const Measurement& one : found.first(overlaps)) {
    contradicts.push_back((one.belief != Belief::kSure || one.evidence < faint) &&
                          one.energy > telling && one.correlation < unlike);
  }
  return contradicts;
}

// The linked tiles form patches, and so do unlinked neighbours whose overlaps say nothing against
// each other. Otherwise one stray with an empty edge would bring in all those beside it.
Components VotingPatches(size_t count, std::span<const TilePair> pairs,
                         const std::vector<bool>& contradicts, const ScanLinks& links) {
  Components patches(count);
  std::set<int> linked;
  for (const Link& link : links.All()) {
    patches.Join(link.a, link.b);
    linked.insert({link.a, link.b});
  }
  for (size_t k = 0; k < pairs.size(); ++k) {
    const auto [a, b] = pairs[k];
    if (!contradicts[k] && !linked.contains(a) && !linked.contains(b)) patches.Join(a, b);
  }
  return patches;
}

// Two patches stay apart if half of the overlaps between them contradict the stage.
std::vector<PosePrior> StepsBetweenPatches(const StageModel& stage, std::span<const TilePair> pairs,
                                           const std::vector<bool>& contradicts, ScanLinks& links) {
  Components voting = VotingPatches(stage.places.size(), pairs, contradicts, links);
  const auto patches = [&](TilePair pair) -> TilePair {
    return std::minmax({voting.Of(pair.first), voting.Of(pair.second)});
  };
  std::map<TilePair, int> votes;
  for (size_t k = 0; k < pairs.size(); ++k) votes[patches(pairs[k])] += contradicts[k] ? -1 : 1;
  std::vector<PosePrior> steps;
  Components held(stage.places.size());
  const auto add = [&](int a, int b) {
    if (stage.Expected(a, b).norm() > kFarthest * links.Radius()) return;
    steps.push_back(PosePrior::Flat(b, a, stage.Expected(a, b), stage.sigma_px, 0, kStageSigmaRad));
    held.Join(links.PatchOf(a), links.PatchOf(b));
  };
  for (const auto& [a, b] : pairs) {
    if (links.Apart(a, b) && (stage.stated || votes[patches({a, b})] > 0)) add(a, b);
  }
  // Stated positions also place tiles that are nobody's neighbour.
  std::optional<int> first;
  for (int i = 0; stage.stated && i < std::ssize(stage.places); ++i) {
    if (!stage.places[i]) continue;
    if (!first) first = i;
    if (held.Of(links.PatchOf(*first)) != held.Of(links.PatchOf(i))) add(*first, i);
  }
  // Order alone is no reason to join tiles of which none is linked to any other.
  std::set<int> measured;
  for (const Link& link : links.All()) measured.insert(held.Of(links.PatchOf(link.a)));
  std::erase_if(steps, [&](const PosePrior& step) {
    return !stage.stated && !measured.contains(held.Of(links.PatchOf(step.photo)));
  });
  return steps;
}

}  // namespace

std::vector<PosePrior> FollowStage(const StageModel& stage, bool in_doubt,
                                   const Correlator& correlator, ScanLinks& links,
                                   const Context& context) {
  const double reach = std::clamp(kReachSigmas * stage.sigma_px, kLeastReach * links.Radius(),
                                  kMostReach * links.Radius());
  std::vector<int> patches(stage.places.size());
  for (int i = 0; i < std::ssize(patches); ++i) patches[i] = links.PatchOf(i);
  std::vector<Link> aside = SetAside(stage, reach, links);
  if (links.IsWhole()) return {};
  std::set<TilePair> linked;
  for (const Link& link : links.All()) linked.insert(std::minmax(link.a, link.b));
  std::vector<TilePair> pairs, examples;
  for (const TilePair& pair : Neighbours(stage.places)) {
    (linked.contains(pair) ? examples : pairs).push_back(pair);
  }
  examples = EvenSample(examples, kExamples);
  const auto search = [&](size_t k) {
    const auto [a, b] = k < pairs.size() ? pairs[k] : examples[k - pairs.size()];
    Measurement found = correlator.SearchNear(a, b, stage.Expected(a, b), reach);
    // Stated positions settle a repeat, though they do not prove it.
    if (found.link.ambiguous && stage.stated) found.belief = Belief::kSure;
    return found;
  };
  std::vector<Measurement> found = MeasureAll(pairs.size() + examples.size(), search, context);
  const std::vector<bool> contradicts = Contradictions(found, pairs.size());
  found.resize(pairs.size());
  for (size_t k = 0; k < pairs.size(); ++k) {
    if (contradicts[k]) found[k].belief = Belief::kNone;
    found[k].link.ambiguous |= in_doubt && patches[pairs[k].first] != patches[pairs[k].second];
  }
  links.Take(std::move(found));
  for (Link& link : aside) {
    if (links.Apart(link.a, link.b)) links.Add(std::move(link));
  }

  // The stage may have slipped, or a position be wrong.
  std::vector<TilePair> slipped;
  for (size_t k = 0; k < pairs.size(); ++k) {
    if (contradicts[k] && links.Apart(pairs[k].first, pairs[k].second)) slipped.push_back(pairs[k]);
  }
  const auto search_all = [&](size_t k) {
    return correlator.Search(slipped[k].first, slipped[k].second, std::nullopt);
  };
  links.Take(MeasureAll(slipped.size(), search_all, context));
  return StepsBetweenPatches(stage, pairs, contradicts, links);
}

}  // namespace panoloom
