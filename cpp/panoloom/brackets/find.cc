#include "panoloom/brackets/find.h"

#include <stdexcept>

#include "panoloom/base/components.h"
#include "panoloom/brackets/glance.h"

namespace panoloom {
namespace {

// Only a photo's likeliest brighter partners are looked at closely.
constexpr float kLeastBrighter = 1.08F, kLeastResemblance = 0.7F;
constexpr size_t kPartners = 4;
// In stops, each a little under what a camera is set to. Two shots are joined from two thirds of a
// stop apart; and a third of a stop is the finest step, so closer ones belong to two brackets.
constexpr double kLeastStep = 0.55, kSameExposure = 0.18;
// A bracket spans a stop. Under two, a meter may have wavered, unless most photos are in brackets.
constexpr double kLeastSpan = 0.8, kSureSpan = 1.7;
// A slow pan into the light also goes from view to view by small steps, but it goes further. In
// half diagonals.
constexpr double kMostTravel = 0.17;

struct Pair {
  int dark, bright;
  std::optional<Shake> shake;
};

std::vector<Pair> LikelyPairs(std::span<const Glance> glances, const Context& context) {
  std::vector<std::vector<Pair>> found(glances.size());
  context.ParallelFor(glances.size(), [&](size_t i) {
    std::vector<std::pair<float, int>> partners;
    for (int k = 0; k < std::ssize(glances); ++k) {
      if (glances[k].mean <= kLeastBrighter * glances[i].mean) continue;
      const float resemblance = Resemblance(glances[i], glances[k]);
      if (resemblance < kLeastResemblance) continue;
      if (StopsBetween(glances[i], glances[k]).value_or(kLeastStep) < kLeastStep / 2) continue;
      partners.emplace_back(-resemblance, k);
    }
    std::ranges::sort(partners);
    partners.resize(std::min(partners.size(), kPartners));
    for (const auto& [_, k] : partners) found[i].push_back({static_cast<int>(i), k});
  });
  std::vector<Pair> pairs;
  for (const std::vector<Pair>& own : found) pairs.insert(pairs.end(), own.begin(), own.end());
  return pairs;
}

// Joins the surest pairs first, while a group stays one view with no exposure twice.
std::vector<std::vector<int>> Gather(std::span<const Pair> pairs, std::span<const Glance> glances) {
  Components parts(glances.size());
  std::vector<std::vector<int>> groups(glances.size());
  for (int i = 0; i < std::ssize(groups); ++i) groups[i] = {i};
  std::vector<Vec2> places(glances.size(), Vec2::Zero());
  const auto sureness = [&](int k) { return pairs[k].shake ? -pairs[k].shake->correlation : 0; };
  for (const int k : OrderBy(pairs.size(), sureness)) {
    const Pair& pair = pairs[k];
    const int a = parts.Of(pair.dark), b = parts.Of(pair.bright);
    if (!pair.shake || a == b) continue;
    const Glance& any = glances[a];
    const double reach =
        kMostTravel * any.cell * std::hypot(any.levels.rows(), any.levels.cols()) / 2;
    const Vec2 move = places[pair.dark] + pair.shake->shift - places[pair.bright];
    const auto clashes = [&](int i) {
      return std::ranges::any_of(groups[b], [&](int j) {
        const bool darker = glances[i].mean < glances[j].mean;
        const auto stops = StopsBetween(glances[darker ? i : j], glances[darker ? j : i]);
        return stops.value_or(kSameExposure) < kSameExposure ||
               (places[j] + move - places[i]).norm() > reach;
      });
    };
    if (std::ranges::any_of(groups[a], clashes)) continue;
    for (const int j : groups[b]) places[j] += move;
    parts.Join(a, b);
    std::vector<int>&kept = groups[std::min(a, b)], &emptied = groups[std::max(a, b)];
    kept.insert(kept.end(), emptied.begin(), emptied.end());
    emptied.clear();
  }
  return groups;
}

double Span(std::span<const int> bracket, std::span<const Glance> glances) {
  double span = 0;
  for (size_t k = 1; k < bracket.size(); ++k) {
    span += StopsBetween(glances[bracket[k - 1]], glances[bracket[k]]).value_or(kSureSpan);
  }
  return span;
}

}  // namespace

std::vector<std::vector<int>> FindBrackets(Proxies proxies, std::span<const Mask> masks,
                                           const Context& context) {
  if (masks.size() != proxies.size()) throw std::invalid_argument("each proxy needs a mask");
  for (const Reduced* proxy : proxies) {
    CheckShots(std::array<Raster, 2>{proxies[0]->pixels, proxy->pixels}, 0);
  }
  std::vector<Glance> glances(proxies.size());
  context.ParallelFor(proxies.size(),
                      [&](size_t i) { glances[i] = Glance::Of(*proxies[i], kRoughGlance); });
  std::vector<Pair> pairs = LikelyPairs(glances, context);
  std::vector<bool> paired(proxies.size());
  for (const Pair& pair : pairs) paired[pair.dark] = paired[pair.bright] = true;
  context.ParallelFor(proxies.size(), [&](size_t i) {
    if (paired[i]) glances[i] = Glance::Of(*proxies[i], kFineGlance, masks[i]);
  });
  context.ParallelFor(pairs.size(), [&](size_t k) {
    const Glance &dark = glances[pairs[k].dark], &bright = glances[pairs[k].bright];
    if (StopsBetween(dark, bright).value_or(kLeastStep) < kLeastStep) return;
    pairs[k].shake = FindShake(dark, bright);
  });
  std::vector<std::vector<int>> brackets = Gather(pairs, glances);
  size_t bracketed = 0;
  for (std::vector<int>& bracket : brackets) {
    std::ranges::sort(bracket, {}, [&](int i) { return std::pair(glances[i].mean, i); });
    if (Span(bracket, glances) >= kLeastSpan) bracketed += bracket.size();
  }
  const double least = 3 * bracketed > 2 * proxies.size() ? kLeastSpan : kSureSpan;
  std::erase_if(brackets, [&](const auto& bracket) { return Span(bracket, glances) < least; });
  return brackets;
}

}  // namespace panoloom
