#pragma once

#include "panoloom/render/plan.h"

namespace panoloom {

// For a photo that is all hidden by others: the repair with which its pixels still lead to where
// the picture shows the same things.
Repair FollowRepairs(const Plan& plan, const Owners& owners, int photo);

}  // namespace panoloom
