// What an adjustment may change, and the priors that hold the rest.
#pragma once

#include <optional>
#include <vector>

#include "panoloom/adjust/pose_prior.h"
#include "panoloom/camera/camera.h"

namespace panoloom {

// All but the first are flat subjects, from the stiffest to the freest. A rigid motion is a
// shift and a turn.
enum class Motion { kRotation, kShift, kRigid, kSimilarity, kAffine, kHomography };

// Where a group's optical centre may lie. A crop or a shift lens can put it anywhere.
enum class Centre { kMiddle, kNearMiddle, kAnywhere };

// What is known of one photo's lens before any tie is seen.
struct LensPrior {
  int group = 0;  // Photos of one group share a lens.
  double focal = 1;
  bool trusted = false;  // From EXIF, rather than a lens that people often use.

  // Of the lens, only its size, its kind and its circle count.
  static LensPrior For(const Lens& lens, int group, std::optional<double> known_focal) {
    constexpr double kUsualRim = 95 * kPi / 180;                        // From the axis.
    const double usual = lens.kind == LensKind::kFisheye ? 0.75 : 1.6;  // In half diagonals.
    const double focal = lens.IsCircular() ? lens.ViewRadius() / kUsualRim : usual * lens.Radius();
    return {group, known_focal.value_or(focal), known_focal.has_value()};
  }
  // The likely error of log(focal).
  double Sigma() const { return trusted ? 0.05 : 0.8; }
};

struct Model {
  Motion motion = Motion::kRotation;
  std::vector<LensPrior> lens_priors;  // One for each photo.
  bool distortion = true;
  Centre centre = Centre::kMiddle;
  // Each photo has a focal length of its own.
  bool zoom = false;
  // Each group looks at its flat subject from one mount, which is tipped.
  bool tilt = false;
  // The photos of a flat subject have nearly one angle and scale.
  bool steady = false;
  // Flat ones if the motion is flat, and turning ones if not.
  std::vector<PosePrior> pose_priors;
  // A turning camera's ties miss by the distance between their rays, and not between pixels.
  bool rays = false;
};

// A photo's own lens as one of this kind, with no distortion, centred on its view.
inline Lens AsIdeal(Lens lens, LensKind kind) {
  lens.kind = kind;
  lens.k1 = lens.k2 = 0;
  lens.shift = lens.ViewMiddle() - lens.Middle();
  lens.focal = LensPrior::For(lens, 0, std::nullopt).focal;
  return lens;
}

// A photo's own lens with the kind, focal length, distortion and centre of another.
inline Lens WithOptics(Lens lens, const Lens& optics) {
  lens.kind = optics.kind;
  lens.focal = optics.focal;
  lens.k1 = optics.k1;
  lens.k2 = optics.k2;
  lens.shift = optics.shift;
  return lens;
}

}  // namespace panoloom
