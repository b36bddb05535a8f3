#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace panoloom {

// The threads that a call may use. It sets no process-wide limit, so a host keeps control of its
// own oneTBB. Thread-safe.
class Context {
 public:
  explicit Context(int threads);
  ~Context();

  // Runs job(0) to job(count - 1) in any order, and passes on what a job throws. Results do not
  // depend on the threads as long as each job writes only its own.
  void ParallelFor(size_t count, const std::function<void(size_t)>& job) const;

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace panoloom
