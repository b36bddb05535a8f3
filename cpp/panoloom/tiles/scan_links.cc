#include "panoloom/tiles/scan_links.h"

#include <map>

namespace panoloom {
namespace {

// In half diagonals: the ties of a mere shift scatter less, and a smaller shift is none.
constexpr double kMostScatter = 0.003, kStill = 0.02;

}  // namespace

std::vector<Measurement> MeasureAll(size_t count, const std::function<Measurement(size_t)>& measure,
                                    const Context& context) {
  std::vector<Measurement> found(count);
  context.ParallelFor(count, [&](size_t k) { found[k] = measure(k); });
  return found;
}

ScanLinks::ScanLinks(size_t tiles, double radius, std::vector<Link> links)
    : radius_(radius), neighbours_(tiles), patches_(tiles), patch_count_(tiles) {
  for (Link& link : links) Add(std::move(link));
}

bool ScanLinks::IsShift(const Link& link) const {
  const Vec2 shift = ShiftOf(link);
  std::vector<double> misses;
  for (const Tie& tie : link.ties) misses.push_back((tie.a - tie.b - shift).norm());
  return link.correlated || Median(misses) < kMostScatter * radius_;
}

bool ScanLinks::IsStill(const Link& link) const {
  return ShiftOf(link).norm() < kStill * radius_ && IsShift(link);
}

void ScanLinks::Add(Link link) {
  if (patches_.Join(link.a, link.b)) --patch_count_;
  if (IsShift(link)) {
    neighbours_[link.a].push_back({link.b, ShiftOf(link)});
    neighbours_[link.b].push_back({link.a, -ShiftOf(link)});
  }
  links_.push_back(std::move(link));
}

std::vector<Measurement> ScanLinks::Take(std::vector<Measurement> found) {
  std::ranges::stable_sort(found, std::greater(), &Measurement::evidence);
  std::vector<Measurement> doubtful;
  for (Measurement& one : found) {
    if (one.belief == Belief::kSure) {
      if (!Contradicts(one.link)) Add(std::move(one.link));
    } else if (one.belief != Belief::kNone) {
      doubtful.push_back(std::move(one));
    }
  }
  return doubtful;
}

std::vector<Link> ScanLinks::Remove(const std::function<bool(const Link&)>& unwanted) {
  std::vector<Link> kept, removed;
  for (Link& link : links_) (unwanted(link) ? removed : kept).push_back(std::move(link));
  *this = ScanLinks(neighbours_.size(), radius_, std::move(kept));
  return removed;
}

// It is held against the shortest chain of shifts between its ends.
bool ScanLinks::Contradicts(const Link& link) {
  if (Apart(link.a, link.b)) return false;
  std::map<int, Vec2> places{{link.a, Vec2::Zero()}};
  std::vector<int> queue{link.a};
  for (size_t k = 0; k < queue.size() && !places.contains(link.b); ++k) {
    const Vec2 here = places[queue[k]];
    for (const auto& [tile, shift] : neighbours_[queue[k]]) {
      if (places.try_emplace(tile, here + shift).second) queue.push_back(tile);
    }
  }
  return places.contains(link.b) && (places[link.b] - ShiftOf(link)).norm() > kStill * radius_;
}

}  // namespace panoloom
