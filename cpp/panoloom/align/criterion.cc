#include "panoloom/align/criterion.h"

namespace panoloom {
namespace {

// In half diagonals: a tenth of a pixel of a two-megapixel photo.
constexpr double kNegligibleError = 1e-4;
// The independent residuals that a photo's ties are worth. A cost of 2 is then 5% of the error.
constexpr double kEffectiveResiduals = 20;
constexpr double kParameterPrice = 2;  // Akaike's.
// The most that a value far from its prior costs, as a miss by four sigmas does: odd lenses exist.
constexpr double kOutlierCost = 16;

// What each assumption costs before any tie is seen: -2 log of its odds.
constexpr double kFisheyeCost = 3;     // 1 to 4.
constexpr double kWrongFocalCost = 6;  // 1 to 20: a known focal length that tells nothing.
constexpr double kZoomCost = 7;        // 1 to 30.
constexpr double kFlatCost = 8;        // 1 to 50.
constexpr double kFalseLinkCost = 8;   // 1 to 50, for the first. They come in crowds.
// Free homographies hold every turning camera, and take up much of its parallax too, without the
// subject being flat. With their parameters, this asks for a third of the error.
constexpr double kMimicryCost = 32;
// In half diagonals. A flat model that leaves more has met a scene in depth and no flat subject. It
// wins only where a turning camera leaves twice as much again.
constexpr double kRelief = 0.01, kReliefCost = 28;
// An optical centre that is free to go anywhere takes up parallax too. With its parameters, this
// too asks for a third of the error.
constexpr double kFarShiftCost = 40;

// Of log(focal) about the usual lens. Sliding over a subject looks like turning with a very long
// lens, and this is what tells them apart.
constexpr double kUsualFocalSigma = 0.4;
// Of log(focal) about a known one that the adjustment was not held to.
constexpr double kLooseFocalSigma = 0.1;
// Of the share by which the corners move. Each kind of lens can mimic the other by distortion, but
// the right one needs less.
constexpr double kDistortionSigma = 0.08;

double RobustCost(double miss, double sigma) {
  return std::min(Square(miss / sigma), kOutlierCost);
}

// Of one photo's pose and lens.
int Parameters(const Hypothesis& hypothesis) {
  constexpr std::array kOfPose{3, 2, 3, 4, 6, 8};  // By Motion.
  const bool free_focal = !hypothesis.Flat() && !hypothesis.trusts_focal;
  return kOfPose[static_cast<int>(hypothesis.motion)] + free_focal + hypothesis.zoom +
         2 * hypothesis.distortion + 2 * (hypothesis.centre != Centre::kMiddle) +
         2 * hypothesis.tilt;
}

double FocalCost(const Hypothesis& hypothesis, const Lens& lens, std::optional<double> known) {
  if (hypothesis.Flat()) return known ? kWrongFocalCost : 0;
  const double usual = LensPrior::For(lens, 0, std::nullopt).focal;
  const double as_usual = RobustCost(std::log(lens.focal / usual), kUsualFocalSigma);
  if (!known) return as_usual;
  const double miss = std::log(lens.focal / *known);
  if (hypothesis.trusts_focal) return Square(miss / LensPrior::For(lens, 0, known).Sigma());
  return std::min(Square(miss / kLooseFocalSigma), kWrongFocalCost + as_usual);
}

double CostOfPriors(const Fit& fit, std::span<const PhotoInfo> photos) {
  const Hypothesis& hypothesis = fit.hypothesis;
  double lenses = 0;
  for (size_t i = 0; i < photos.size(); ++i) {
    const Lens& lens = fit.cameras[i].lens;
    const double edge = Square(lens.ViewRadius() / lens.Radius());
    lenses += FocalCost(hypothesis, lens, photos[i].known_focal) +
              RobustCost(edge * (lens.k1 + edge * lens.k2), kDistortionSigma);
  }
  return lenses / photos.size() + kFlatCost * hypothesis.Flat() + kZoomCost * hypothesis.zoom +
         kFarShiftCost * (hypothesis.centre == Centre::kAnywhere) +
         kFisheyeCost * (hypothesis.lens == LensKind::kFisheye) +
         kFalseLinkCost * std::log1p(std::ranges::count(fit.kept, false));
}

}  // namespace

double Fit::Error() const { return Usable() ? typical_error + kNegligibleError : HUGE_VAL; }

double Score(const Fit& fit, std::span<const PhotoInfo> photos) {
  if (!fit.Usable()) return HUGE_VAL;
  // The noise is not known. At its likeliest, each residual costs the logarithm of its variance.
  return kEffectiveResiduals * std::log(Square(fit.Error())) +
         kParameterPrice * Parameters(fit.hypothesis) + CostOfPriors(fit, photos);
}

double ScoreOfMotion(const Fit& fit, std::span<const PhotoInfo> photos) {
  const Hypothesis& model = fit.hypothesis;
  return Score(fit, photos) + kMimicryCost * (model.motion == Motion::kHomography) +
         kReliefCost * (model.Flat() && fit.Error() > kRelief);
}

}  // namespace panoloom
