// How an adjustment ended.
#pragma once

namespace panoloom {

enum class Termination {
  kConverged,
  kOutOfIterations,  // Better than its start, and still improving.
  // The rest are failures.
  kNotFinite,  // An error or a derivative overflowed.
  kStuck,      // No step lowered the cost, although the start is no minimum.
  kRanAway,    // It ended at a lens or a pose that no camera has.
};

struct SolveSummary {
  Termination termination = Termination::kConverged;
  int iterations = 0;
  // Half the sum of the squared residuals, each in units of its noise.
  double initial_cost = 0, final_cost = 0;

  bool Usable() const { return termination <= Termination::kOutOfIterations; }
};

}  // namespace panoloom
