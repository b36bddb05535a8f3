// Brown and Lowe's gain compensation (eq. 29), with the prior counted over pairs only.
#pragma once

#include "panoloom/compose/exposure.h"

namespace panoloom {

struct GainOptions {
  double sigma_n = 10;   // Of the difference between two means, in grey levels.
  double sigma_g = 0.1;  // Of a gain around one.
};

// One gain for each photo, on its stored values.
std::vector<Exposure> SolveGains(Proxies proxies, std::span<const Camera> cameras,
                                 const GainOptions& options, const Context& context);

}  // namespace panoloom
