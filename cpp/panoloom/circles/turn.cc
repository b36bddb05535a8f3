#include "panoloom/circles/turn.h"

#include <Eigen/Geometry>

#include "panoloom/adjust/relative_pose.h"

namespace panoloom {
namespace {

// An inlier's rays meet within this angle, which holds what fisheyes' curves differ by.
constexpr double kToleranceRad = 0.035;
// Factors on the usual focal length, for circles of 140° to 240°.
constexpr std::array kFactors{1.0, 1.08, 0.93, 1.16, 0.86, 1.25, 0.8, 1.35};
// A match that moves less, in radii, is on the tripod's head or the lens.
constexpr double kStill = 0.01;
constexpr int kTrials = 150, kRefits = 3;

// The ties of one pair, for one field of view.
class Turns {
 public:
  Turns(const Lens& a, const Lens& b, std::span<const Tie> ties) : a_(a), b_(b), ties_(ties) {
    for (const Tie& tie : ties) rays_.emplace_back(a.Unproject(tie.a), b.Unproject(tie.b));
  }

  Verification Best(const VerifyOptions& options) const {
    Random random(ties_.size());
    Link best;
    for (int trial = 0; trial < kTrials; ++trial) {
      // The most distinct matches come first, and are tried first.
      const size_t pool = std::min<size_t>(ties_.size(), 8 + trial);
      const size_t i = random.Below(pool), j = random.Below(pool);
      const double in_a = (rays_[i].first - rays_[j].first).norm();
      const double in_b = (rays_[i].second - rays_[j].second).norm();
      if (in_a < 4 * kToleranceRad || std::abs(in_a - in_b) > kToleranceRad) continue;
      Link link = Inliers(Rotation({.ties = {ties_[i], ties_[j]}}));
      if (link.ties.size() > best.ties.size()) best = std::move(link);
    }
    if (best.ties.empty()) return {};
    for (int k = 0; k < kRefits; ++k) best = Inliers(Rotation(best));
    const Mat3 b_from_a = Rotation(best);
    const auto matches = std::ranges::count_if(rays_, [&](const auto& rays) {
      return b_.Inset(b_.Project(b_from_a * rays.first)) > 0 &&
             a_.Inset(a_.Project(b_from_a.transpose() * rays.second)) > 0;
    });
    const bool enough = static_cast<double>(best.ties.size()) >
                        options.alpha + options.beta * static_cast<double>(matches);
    return {enough ? Outcome::kLinked : Outcome::kTooFewMatches, best, static_cast<int>(matches)};
  }

 private:
  Mat3 Rotation(const Link& link) const { return RelativePose(a_, b_, link, Motion::kRotation); }

  Link Inliers(const Mat3& b_from_a) const {
    Link link;
    for (size_t k = 0; k < ties_.size(); ++k) {
      if ((b_from_a * rays_[k].first - rays_[k].second).norm() < kToleranceRad) {
        link.ties.push_back(ties_[k]);
      }
    }
    return link;
  }

  Lens a_, b_;
  std::span<const Tie> ties_;
  std::vector<std::pair<Vec3, Vec3>> rays_;  // A fisheye's are of unit length.
};

}  // namespace

Verification VerifyTurn(const Features& a, const Lens& lens_a, const Features& b,
                        const Lens& lens_b, const VerifyOptions& options) {
  const Lens ideal_a = AsIdeal(lens_a, LensKind::kFisheye),
             ideal_b = AsIdeal(lens_b, LensKind::kFisheye);
  std::vector<Tie> ties = MatchFeatures(a, b, options);
  std::erase_if(
      ties, [&](const Tie& tie) { return (tie.a - tie.b).norm() < kStill * ideal_a.ViewRadius(); });
  Verification best;
  if (static_cast<double>(ties.size()) <= options.alpha) return best;
  for (const double factor : kFactors) {
    Verification found =
        Turns(Zoomed(ideal_a, factor), Zoomed(ideal_b, factor), ties).Best(options);
    if (found.link.ties.size() > best.link.ties.size()) best = std::move(found);
  }
  return best;
}

}  // namespace panoloom
