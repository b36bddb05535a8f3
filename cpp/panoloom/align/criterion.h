// The one score by which models of a group are compared.
#pragma once

#include <span>
#include <vector>

#include "panoloom/adjust/solve.h"
#include "panoloom/align/inputs.h"

namespace panoloom {

// One way in which a group may have been shot. Most fields are Model's.
struct Hypothesis {
  Motion motion = Motion::kRotation;
  LensKind lens = LensKind::kRectilinear;
  bool trusts_focal = false;  // Whether the photos' known focal lengths hold.
  bool distortion = false, zoom = false, tilt = false, steady = false;
  Centre centre = Centre::kMiddle;

  bool Flat() const { return motion != Motion::kRotation; }
  bool operator==(const Hypothesis&) const = default;
};

struct Fit : Solution {
  Hypothesis hypothesis;

  bool Usable() const { return summary.Usable(); }
  // The typical error in half diagonals, with a floor below which no gain is real.
  double Error() const;
};

// After Torr's GRIC (1998): the ties' robust cost in units of their own noise, a price for each
// parameter, and the cost of the priors. All are -2 log likelihoods, so the lowest wins. Infinite
// for a solve that failed.
//
// It is the score of one typical photo. Parallax, and all else that no model holds, repeats from
// tie to tie and from photo to photo, so more of them do not make a small gain any surer.
double Score(const Fit& fit, std::span<const PhotoInfo> photos);

// The same while it is open whether the camera turned or the subject is flat.
double ScoreOfMotion(const Fit& fit, std::span<const PhotoInfo> photos);

}  // namespace panoloom
