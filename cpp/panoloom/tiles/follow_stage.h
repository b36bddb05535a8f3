// Once a stage's steps are known, each overlap need be sought only where it is expected.
#pragma once

#include <vector>

#include "panoloom/adjust/pose_prior.h"
#include "panoloom/tiles/scan_links.h"
#include "panoloom/tiles/stage.h"

namespace panoloom {

// Adds the links that are found there, and returns the steps that hold the tiles which stay apart.
// Unless someone has stated the positions, a tile that does not look like its neighbours gets none.
// A repeat is found wherever it is expected, so if the stage is `in_doubt`, what only it has joined
// is ambiguous.
std::vector<PosePrior> FollowStage(const StageModel& stage, bool in_doubt,
                                   const Correlator& correlator, ScanLinks& links,
                                   const Context& context);

}  // namespace panoloom
