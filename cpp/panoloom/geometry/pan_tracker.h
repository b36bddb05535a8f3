// Follows a video's view from frame to frame, to about a hundredth of the frame.
#pragma once

#include <optional>

#include "panoloom/base/maths.h"

namespace panoloom {

class PanTracker {
 public:
  // Where the frame with this Glance::detail lies, in widths and heights of a frame. Nothing if it
  // is the first or cannot be placed; it then lies at zero for those that follow.
  std::optional<Vec2> Follow(const Eigen::ArrayXXf& detail);

 private:
  // Frames are compared with one some way back, or the errors of tiny steps would add up.
  Eigen::ArrayXXf reference_, last_;
  // In pixels of the thumbnail: the reference's place, the last frame's, and the last step.
  Vec2 origin_ = Vec2::Zero(), place_ = Vec2::Zero(), step_ = Vec2::Zero();
};

}  // namespace panoloom
