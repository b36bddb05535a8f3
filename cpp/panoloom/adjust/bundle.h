#pragma once

#include <span>
#include <vector>

#include "panoloom/adjust/model.h"
#include "panoloom/adjust/summary.h"
#include "panoloom/base/context.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

struct BundleOptions {
  // Errors beyond this count linearly (Brown & Lowe, eq. 17).
  double huber_px = 2;
  int max_iterations = 30;
  // It stops when an iteration gains less than this share of the cost.
  double tolerance = 1e-4;
};

struct Adjustment {
  std::vector<Camera> cameras;  // Empty unless the summary is usable.
  SolveSummary summary;
};

// Throws std::invalid_argument unless the three fit together.
void CheckProblem(std::span<const Camera> cameras, std::span<const Link> links, const Model& model);

// Moves the cameras that have links or pose priors to the least cost of both, from a start that is
// near enough. One of them keeps its place. Local warps are dropped. Prints nothing, however it
// ends.
Adjustment AdjustBundle(std::span<const Camera> cameras, std::span<const Link> links,
                        const Model& model, const BundleOptions& options, const Context& context);

}  // namespace panoloom
