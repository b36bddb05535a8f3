// Decides whether two circular fisheyes overlap. No homography holds views so wide.
#pragma once

#include "panoloom/geometry/verify.h"

namespace panoloom {

// Matches the features, and runs RANSAC for a rotation of their rays and a field of view. The
// lenses must have circles. The outcome is kLinked or kTooFewMatches.
Verification VerifyTurn(const Features& a, const Lens& lens_a, const Features& b,
                        const Lens& lens_b, const VerifyOptions& options);

}  // namespace panoloom
