#include "panoloom/compose/schedule.h"

namespace panoloom {

Schedule::Schedule(std::span<const WarpedProxy> proxies) {
  const int period = proxies[0].nodes.period;
  std::vector<Rect> rects;
  for (const WarpedProxy& proxy : proxies) rects.push_back(proxy.nodes.rect);
  meetings_ = panoloom::Meetings(rects, period);
  for (const int k : OrderBy(meetings_.size(), [&](int i) { return -meetings_[i].rect.Area(); })) {
    const Rect own = meetings_[k].rect.Grown(2);
    const auto is_free = [&](const std::vector<int>& round) {
      return std::ranges::all_of(
          round, [&](int i) { return Common(own, meetings_[i].rect, period).Empty(); });
    };
    const auto round = std::ranges::find_if(rounds_, is_free);
    (round == rounds_.end() ? rounds_.emplace_back() : *round).push_back(k);
  }
}

void Schedule::Run(const Context& context,
                   const std::function<void(size_t, const Meeting&)>& job) const {
  for (const std::vector<int>& round : rounds_) {
    context.ParallelFor(round.size(), [&](size_t k) { job(round[k], meetings_[round[k]]); });
  }
}

}  // namespace panoloom
