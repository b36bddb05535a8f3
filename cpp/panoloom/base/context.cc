#include "panoloom/base/context.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <stdexcept>

namespace panoloom {

struct Context::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Context::Context(int threads) {
  if (threads < 1) throw std::invalid_argument("threads must be 1 or more");
  // oneTBB prints a warning when asked for more threads than there are cores.
  if (threads > 1) {
    arena_ = std::make_unique<Arena>(std::min(threads, tbb::info::default_concurrency()));
  }
}

Context::~Context() = default;

void Context::ParallelFor(size_t count, const std::function<void(size_t)>& job) const {
  if (arena_ && count > 1) {
    arena_->execute([&] { tbb::parallel_for(size_t{0}, count, job); });
  } else {
    for (size_t i = 0; i < count; ++i) job(i);
  }
}

}  // namespace panoloom
