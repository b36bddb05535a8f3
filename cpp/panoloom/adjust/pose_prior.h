// What is known of the poses apart from the ties: from a gimbal, a stage, a rig or a steady pace.
#pragma once

#include <span>
#include <vector>

#include "panoloom/base/components.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

// A mean and a sigma on one photo's pose: in the frame of another photo, which makes it a step, or
// in a world that all such priors share. That world need not be the cameras'.
struct PosePrior {
  static constexpr int kWorld = -1;

  int photo = 0;
  int origin = kWorld;
  bool flat = false;
  // A rotation of rays; or for a flat subject, a similarity between pixels that count from the
  // middle of each photo.
  Mat3 photo_from_origin = Mat3::Identity();
  double sigma_rad = 0;  // About each axis. For a flat subject, also of the logarithm of the scale.
  double sigma_px = 0;   // Along each axis of a flat subject.

  // The photo's middle lies at `position_px`, and its x axis is turned from the origin's towards y.
  static PosePrior Flat(int photo, int origin, const Vec2& position_px, double sigma_px,
                        double angle_rad, double sigma_rad);
};

// The similarity that a homography is closest to round the origin.
Mat3 NearestSimilarity(const Mat3& homography);

// Throws std::invalid_argument unless each is a pose with a sigma, among that many photos.
void CheckPosePriors(std::span<const PosePrior> priors, size_t photos);

// Which photos links and priors hold together. All whose pose is given in the world are joined.
Components JoinedBy(size_t photos, std::span<const Link> links, std::span<const PosePrior> priors);

// A prior as a step between two nodes. The nodes are the cameras, and after them the priors' world.
class PriorStep {
 public:
  PriorStep(const PosePrior& prior, std::span<const Camera> cameras);

  int From() const { return from_; }
  int To() const { return to_; }
  // Like any step, it takes the rays of From() to those of To().
  const Mat3& Mean() const { return mean_; }
  // In sigmas. Its square is Cauchy's loss, so a prior that the ties contradict loses its pull.
  Eigen::Vector4d Residual(const Mat3& step) const;

 private:
  int from_, to_;
  bool flat_;
  Mat3 mean_, inverse_mean_;
  double sigma_rad_, sigma_shift_;
};

// Moves each patch of photos that links join, as a whole, to where the priors put it beside the
// larger patches. A photo without links takes the optics of a linked one of its lens group.
void PlaceByPriors(std::vector<Camera>& cameras, std::span<const Link> links,
                   std::span<const PosePrior> priors, std::span<const int> lens_groups);

// The pose of the priors' world that suits these cameras best, as a camera_from_world.
Mat3 PriorWorld(std::span<const Camera> cameras, std::span<const PosePrior> priors);

}  // namespace panoloom
