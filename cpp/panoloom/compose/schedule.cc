#include "panoloom/compose/schedule.h"

#include <condition_variable>
#include <list>
#include <mutex>

namespace panoloom {
namespace {

// Of the jobs that are not done, only the first so many are looked at. That is plenty for any
// cores.
constexpr int kLookAhead = 128;

bool Clash(const Meeting& first, const Meeting& second, int period) {
  return !Common(first.rect.Grown(2), second.rect, period).Empty();
}

// Hands out jobs so that those that clash run in their order.
class Queue {
 public:
  Queue(std::span<const Meeting> meetings, std::span<const int> order, int period)
      : meetings_(meetings), period_(period) {
    for (const int k : order) undone_.push_back({k});
  }

  // Waits only for jobs that are running.
  void RunNext(const std::function<void(size_t, const Meeting&)>& job) {
    std::unique_lock lock(mutex_);
    auto next = undone_.end();
    finished_.wait(lock, [&] { return failed_ || (next = FirstReady()) != undone_.end(); });
    if (failed_) return;
    next->running = true;
    const int k = next->meeting;
    lock.unlock();
    try {
      job(k, meetings_[k]);
    } catch (...) {
      Finish(next, true);
      throw;
    }
    Finish(next, false);
  }

 private:
  struct Entry {
    int meeting;
    bool running = false;
  };

  std::list<Entry>::iterator FirstReady() {
    auto entry = undone_.begin();
    for (int looked = 0; entry != undone_.end() && looked < kLookAhead; ++entry, ++looked) {
      const auto clashes = [&](const Entry& earlier) {
        return Clash(meetings_[entry->meeting], meetings_[earlier.meeting], period_);
      };
      if (!entry->running && std::none_of(undone_.begin(), entry, clashes)) return entry;
    }
    return undone_.end();
  }

  void Finish(std::list<Entry>::iterator entry, bool failed) {
    const std::lock_guard lock(mutex_);
    undone_.erase(entry);
    failed_ |= failed;
    finished_.notify_all();
  }

  std::span<const Meeting> meetings_;
  int period_;
  std::list<Entry> undone_;
  bool failed_ = false;
  std::mutex mutex_;
  std::condition_variable finished_;
};

}  // namespace

Schedule::Schedule(std::span<const WarpedProxy> proxies) : period_(proxies[0].nodes.period) {
  std::vector<Rect> rects;
  for (const WarpedProxy& proxy : proxies) rects.push_back(proxy.nodes.rect);
  meetings_ = panoloom::Meetings(rects, period_);
  // In rounds of meetings that lie apart, so that a job seldom waits for the one before it.
  std::vector<std::vector<int>> rounds;
  for (const int k : OrderBy(meetings_.size(), [&](int i) { return -meetings_[i].rect.Area(); })) {
    const auto has_room = [&](const std::vector<int>& round) {
      return std::ranges::none_of(
          round, [&](int i) { return Clash(meetings_[k], meetings_[i], period_); });
    };
    const auto round = std::ranges::find_if(rounds, has_room);
    (round == rounds.end() ? rounds.emplace_back() : *round).push_back(k);
  }
  for (const std::vector<int>& round : rounds)
    order_.insert(order_.end(), round.begin(), round.end());
}

void Schedule::Run(const Context& context,
                   const std::function<void(size_t, const Meeting&)>& job) const {
  Queue queue(meetings_, order_, period_);
  context.ParallelFor(order_.size(), [&](size_t) { queue.RunNext(job); });
}

}  // namespace panoloom
