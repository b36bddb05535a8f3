#pragma once

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

// An order of work on all pairs of photos that meet, with the same result for any number of
// threads.
class Schedule {
 public:
  explicit Schedule(std::span<const WarpedProxy> proxies);

  std::span<const Meeting> Meetings() const { return meetings_; }
  // Calls job(k, meeting k), the largest first. Each job has its rectangle, and a rim of one node,
  // to itself in all photos. It must not wait for other threads of the context.
  void Run(const Context& context, const std::function<void(size_t, const Meeting&)>& job) const;

 private:
  int period_;
  std::vector<Meeting> meetings_;
  std::vector<int> order_;
};

}  // namespace panoloom
