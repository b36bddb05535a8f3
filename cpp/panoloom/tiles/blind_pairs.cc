#include "panoloom/tiles/blind_pairs.h"

#include <set>

namespace panoloom {
namespace {

// So many pairs of neighbours in the order show the step along a row, if any can.
constexpr size_t kFirstPairs = 12;
// Tiles that are held against all that could lie in the next row, which is at most this many times
// the root of the count away.
constexpr size_t kProbes = 4;
constexpr double kFarthestRow = 4;
// All pairs of 25 tiles, and a few more for each further one.
constexpr size_t kPairsOfAnyScan = 300, kPairsPerTile = 4;

}  // namespace

std::vector<std::pair<int, int>> BlindPairs(std::span<const Station> stations,
                                            std::span<const double> richness) {
  const int count = static_cast<int>(stations.size());
  const size_t most = kPairsOfAnyScan + kPairsPerTile * count;
  std::vector<std::pair<int, int>> pairs;
  std::set<std::pair<int, int>> taken;
  const auto add = [&](std::vector<std::pair<int, int>> some, size_t limit) {
    std::ranges::stable_sort(some, std::greater(), [&](const std::pair<int, int>& pair) {
      return std::min(richness[pair.first], richness[pair.second]);
    });
    some.resize(std::min(some.size(), limit));
    for (const auto& [a, b] : some) {
      if (pairs.size() < most && taken.insert(std::minmax(a, b)).second) pairs.emplace_back(a, b);
    }
  };
  std::vector<std::optional<Vec2>> positions;
  for (const Station& station : stations) positions.push_back(station.position);
  add(Neighbours(positions), most);

  const std::vector<int> order = OrderBy(count, [&](int i) { return stations[i].number; });
  const auto apart_by = [&](int gap) {
    std::vector<std::pair<int, int>> some;
    for (int k = gap; k < count; ++k) some.emplace_back(order[k - gap], order[k]);
    return some;
  };
  add(apart_by(1), kFirstPairs);
  const std::vector<int> richest = OrderBy(count, [&](int k) { return -richness[order[k]]; });
  const int reach = Ceil(kFarthestRow * std::sqrt(count));
  for (size_t probe = 0; probe < std::min<size_t>(kProbes, count); ++probe) {
    const int place = richest[probe];
    std::vector<std::pair<int, int>> some;
    for (int k = std::max(place - reach, 0); k < std::min(place + reach + 1, count); ++k) {
      if (k != place) some.emplace_back(order[std::min(k, place)], order[std::max(k, place)]);
    }
    add(some, most);
  }
  for (int gap = 1; gap < count && pairs.size() < most; ++gap) add(apart_by(gap), most);
  return pairs;
}

}  // namespace panoloom
