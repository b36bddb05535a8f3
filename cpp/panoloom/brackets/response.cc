#include "panoloom/brackets/response.h"

#include <Eigen/Cholesky>

namespace panoloom {
namespace {

// The curve, in stops, is that of sRGB plus a sum of these: a power, a toe, a shoulder, and a
// polynomial. Steps of one size cannot see a ripple of that period, so it has to be this stiff.
constexpr int kTerms = 7;
using Terms = Eigen::Matrix<double, kTerms, 1>;
// How large each is in real cameras.
constexpr std::array<double, kTerms> kSigmas{1, 0.5, 0.15, 1, 0.5, 0.25, 0.1};

// In stops: what is left of the error of a level when the noise is averaged out.
constexpr double kFlatError = 0.03;
// A level is as sure as it gets with this many samples. The errors of neighbouring levels are
// alike, so this many count as one.
constexpr double kEnoughSamples = 100, kLevelsAsOne = 4;
// Tags are rounded, and shutters are a little off. A camera's contrast is within this factor of
// sRGB's.
constexpr double kMostTagError = 0.3, kMostContrast = 1.8;
// For a step that has neither tags nor levels.
constexpr double kUsualStep = 2;

Terms TermsAt(double level) {
  const double x = level / 127.5 - 1;
  return {std::log2(level + 14), std::log2(level + 2), std::log2(270 - level), x, x * x, x * x * x,
          x * x * x * x};
}

// The difference in stops between the two levels of one row is plain + terms · amounts.
struct Gap {
  double plain;
  Terms terms;
  double trust, weight;
};

std::vector<Gap> GapsOf(const ExposureStep& step) {
  std::vector<Gap> gaps;
  for (const auto& row : step.levels.rowwise()) {
    const double dark = row[0], bright = row[1];
    if (!(std::min(dark, bright) >= kBlackLevel && std::max(dark, bright) <= kBurntLevel)) continue;
    // One level in stops. Near white, a shoulder makes it more.
    const double variance = Square(kFlatError) + Square(3 / dark) + Square(1 / (260 - bright));
    const double trust = std::clamp(row[2] / kEnoughSamples, 1e-3, 1.0) / (kLevelsAsOne * variance);
    gaps.push_back({std::log2(SrgbLight(bright) / SrgbLight(dark)), TermsAt(bright) - TermsAt(dark),
                    trust, trust});
  }
  return gaps;
}

Gap MeanOf(std::span<const Gap> gaps) {
  Gap mean{0, Terms::Zero(), 0, 0};
  for (const Gap& gap : gaps) {
    mean.plain += gap.weight * gap.plain;
    mean.terms += gap.weight * gap.terms;
    mean.weight += gap.weight;
  }
  if (mean.weight > 0) mean.plain /= mean.weight, mean.terms /= mean.weight;
  return mean;
}

using Steps = std::vector<std::vector<Gap>>;
using Stated = std::vector<std::optional<double>>;

Stated BelievedTags(std::span<const ExposureStep> steps, const Steps& gaps) {
  Stated stated;
  double told = 0, seen = 0;
  for (size_t k = 0; k < steps.size(); ++k) {
    const Gap mean = MeanOf(gaps[k]);
    stated.push_back(steps[k].stated > 0 ? steps[k].stated : std::nullopt);
    if (stated[k]) told += mean.weight * stated[k].value_or(0), seen += mean.weight * mean.plain;
  }
  return told <= kMostContrast * seen && seen <= kMostContrast * told ? stated
                                                                      : Stated(steps.size());
}

// All gaps of a step should be equal, and on the whole as stated, or else as they are in sRGB.
Terms Solve(const Steps& steps, const Stated& stated) {
  Eigen::Matrix<double, kTerms, kTerms> normal =
      Terms(kSigmas.data()).cwiseAbs2().cwiseInverse().asDiagonal();
  Terms right = Terms::Zero();
  const auto add = [&](const Gap& gap) {
    normal += gap.weight * gap.terms * gap.terms.transpose();
    right -= gap.weight * gap.plain * gap.terms;
  };
  const bool tagged = std::ranges::any_of(stated, [](const auto& one) { return one.has_value(); });
  std::vector<Gap> excesses;
  for (size_t k = 0; k < steps.size(); ++k) {
    const Gap mean = MeanOf(steps[k]);
    for (const Gap& gap : steps[k])
      add({gap.plain - mean.plain, gap.terms - mean.terms, 0, gap.weight});
    if (tagged && !stated[k]) continue;
    excesses.push_back({mean.plain - stated[k].value_or(mean.plain), mean.terms, 0, mean.weight});
  }
  // Firmly, since a flatter curve would fit anything better.
  Gap excess = MeanOf(excesses);
  excess.weight *= 100;
  add(excess);
  return normal.ldlt().solve(right);
}

// Never falling, and through zero below the levels that could be measured.
Curve CurveOf(const Terms& amounts) {
  constexpr float kLeastRise = 1.002F, kMostRise = 1.5F;
  Curve light;
  const auto first = static_cast<int>(kBlackLevel);
  for (int level = 255; level >= first; --level) {
    const double stops = amounts.dot(TermsAt(level) - TermsAt(255));
    light[level] = static_cast<float>(SrgbLight(level) * std::exp2(stops));
    if (level == 255) continue;
    light[level] =
        std::clamp(light[level], light[level + 1] / kMostRise, light[level + 1] / kLeastRise);
  }
  for (int level = 0; level < first; ++level) {
    light[level] = light[first] * static_cast<float>(level) / kBlackLevel;
  }
  return light;
}

}  // namespace

Response FitResponse(std::span<const ExposureStep> steps) {
  Steps gaps;
  for (const ExposureStep& step : steps) gaps.push_back(GapsOf(step));
  const Stated stated = BelievedTags(steps, gaps);
  Terms amounts = Terms::Zero();
  for (int round = 0; round < 4; ++round) {
    amounts = Solve(gaps, stated);
    for (std::vector<Gap>& own : gaps) {
      const Gap mean = MeanOf(own);
      for (Gap& gap : own) {
        const double error = gap.plain - mean.plain + amounts.dot(gap.terms - mean.terms);
        gap.weight = gap.trust / (1 + gap.trust * Square(error));
      }
    }
  }
  Response response{CurveOf(amounts)};
  for (size_t k = 0; k < steps.size(); ++k) {
    const Gap mean = MeanOf(gaps[k]);
    double stops = mean.plain + amounts.dot(mean.terms);
    const double told = stated[k].value_or(mean.weight > 0 ? stops : kUsualStep);
    // The tag counts as a measurement, and also as a limit.
    const double tag_weight = 1 / Square(kMostTagError / 3);
    stops = told + (stops - told) * mean.weight / (mean.weight + tag_weight);
    response.stops.push_back(
        std::max(std::clamp(stops, told - kMostTagError, told + kMostTagError), 0.0));
  }
  return response;
}

}  // namespace panoloom
