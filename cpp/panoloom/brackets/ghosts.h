// Finds what moved while a bracket was shot, so that it is taken from one shot alone.
#pragma once

#include <span>
#include <vector>

#include "panoloom/brackets/shot.h"
#include "panoloom/compose/field.h"

namespace panoloom {

// For each shot, how far it may be used, from 0 to 1. The nodes are the middles of square cells of
// the reference, `step` pixels wide.
//
// Where shots disagree, the reference is right, unless it is burnt or black there.
std::vector<Field> TrustShots(std::span<const Shot> shots, int reference, const Curve& response);

}  // namespace panoloom
