#include "panoloom/adjust/bundle.h"

#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <map>
#include <set>
#include <stdexcept>

#include "panoloom/adjust/link_costs.h"
#include "panoloom/adjust/mount.h"
#include "panoloom/adjust/prior_cost.h"
#include "panoloom/adjust/ray_cost.h"

namespace panoloom {
namespace {

// Sigmas of k1 and k2 for a wide lens.
constexpr double kK1Sigma = 0.08, kK2Sigma = 0.03;
// Of the optical centre in half diagonals, by Centre. A crop may move it as far as the edge.
constexpr std::array kShiftSigmas{0.0, 0.02, 0.4};
// Long lenses and scanners distort little, and their ties can hardly tell. The sigmas shrink from
// a focal length of kWideFocal half diagonals on, down to this share.
constexpr double kLeastDistortion = 0.2, kWideFocal = 2;
// Of the logarithm of a circle's focal length. Ties tell only the sum of those of two lenses back
// to back, which have no distortion either, and the second keeps them alike.
constexpr double kCircleSigma = 0.1, kBackToBackSigma = 0.02;
// Of the logarithm of a photo's focal length over its group's: as far as a zoom lens goes.
constexpr double kZoomSigma = 0.5;
// Of a photo that faces a flat subject to within a few degrees.
constexpr double kStretchSigma = 0.02, kKeystoneSigma = 0.03;
// Of the angle and the scale on a steady mount. It holds a photo whose ties lie close together.
constexpr double kWobbleSigma = 0.005;

// The mean and sigma of each parameter of a block. A sigma of zero holds it still.
struct BlockPrior {
  Eigen::VectorXd mean, sigma;

  Eigen::VectorXd Free() const { return (sigma.array() > 0).cast<double>(); }
  Eigen::VectorXd Weights() const { return (sigma.array() > 0).select(sigma.cwiseInverse(), 1); }
  bool Sound() const { return IsTame(mean) && IsTame(Weights()); }
  ceres::CostFunction* Cost() const {
    return new ceres::NormalPrior(Weights().asDiagonal(), mean.cwiseProduct(Free()));
  }
};

BlockPrior PriorOnLens(const Lens& lens, const Vec2& tilt, const LensPrior& prior,
                       const Model& model) {
  const bool flat = model.motion != Motion::kRotation;
  const double wide =
      flat ? kLeastDistortion
           : std::clamp(kWideFocal * lens.Radius() / lens.focal, kLeastDistortion, 1.0);
  const double distortion = model.distortion ? wide : 0;
  const double of_circle = model.distortion ? kCircleSigma : kBackToBackSigma;
  const double focal = lens.IsCircular() ? std::min(prior.Sigma(), of_circle) : prior.Sigma();
  const Vec2 off = flat ? tilt : Vec2(lens.shift - (lens.ViewMiddle() - lens.Middle()));
  // The sigmas hold at the edge of the view, which for a circle is well short of the corners.
  const double edge = Square(lens.Radius() / lens.ViewRadius());
  const double shift = kShiftSigmas[static_cast<int>(model.centre)];
  const double sigma = flat ? kKeystoneSigma * model.tilt : shift * lens.ViewRadius();
  return {LensVector(std::log(prior.focal / lens.focal), -lens.k1, -lens.k2, -off.x(), -off.y()),
          LensVector(flat ? 0 : focal, kK1Sigma * distortion * edge,
                     kK2Sigma * distortion * Square(edge), sigma, sigma)};
}

// The anchor itself is given none.
BlockPrior PriorOnPose(const Camera& camera, double group_focal, const Camera* anchor,
                       const Model& model) {
  const double place = anchor == nullptr ? 0 : HUGE_VAL;
  if (model.motion == Motion::kRotation) {
    return {Eigen::Vector4d(0, 0, 0, std::log(group_focal / camera.lens.focal)),
            Eigen::Vector4d(place, place, place, model.zoom ? kZoomSigma : 0)};
  }
  // Every photo is taken to face the subject squarely. That picks the plane of the mosaic, and
  // keeps a long strip from curling or tapering.
  const Mat3 map = camera.WorldFromCamera() / camera.WorldFromCamera()(2, 2);
  const Mat2 linear =
      map.topLeftCorner<2, 2>() - map.topRightCorner<2, 1>() * map.block<1, 2>(2, 0);
  const Mat2 metric = linear.transpose() * linear;
  const bool steady = model.steady && anchor != nullptr;
  const std::complex<double> back = steady ? 1.0 / Departure(camera, *anchor) - 1.0 : 0.0;
  const double wobble = steady ? kWobbleSigma : place;
  const double angle = model.motion >= Motion::kRigid ? wobble : 0;
  const double scale = model.motion >= Motion::kSimilarity ? wobble : 0;
  const double stretch = model.motion >= Motion::kAffine ? kStretchSigma : 0;
  const double keystone = model.motion == Motion::kHomography ? kKeystoneSigma : 0;
  BlockPrior prior{Eigen::VectorXd(kMaxPoseSize), Eigen::VectorXd(kMaxPoseSize)};
  prior.mean << 0, 0, back.imag(), back.real(),
      0.5 * (metric(0, 0) - metric(1, 1)) / metric.trace(), metric(0, 1) / metric.trace(),
      map(2, 0), map(2, 1);
  prior.sigma << place, place, angle, scale, stretch, stretch, keystone, keystone;
  return prior;
}

// What a residual is worth against the priors. Neighbouring ties share their errors, parallax
// above all, so a link tells no more than a handful of independent ties would.
double NoiseOf(std::span<const Camera> cameras, std::span<const Link> links) {
  constexpr double kIndependentTies = 6;
  // No tie is more exact than the first, and an error past the second, in half diagonals, is the
  // start's rather than the ties'.
  constexpr double kLeastNoisePx = 0.02, kMostNoise = 0.01;
  if (links.empty()) return kLeastNoisePx;
  std::vector<double> errors, counts;
  for (const Link& link : links) {
    const Camera &a = cameras[link.a], &b = cameras[link.b];
    errors.push_back(LinkError(a, b, link) * a.lens.Radius());
    counts.push_back(static_cast<double>(link.ties.size()));
  }
  const double error =
      std::clamp(Median(errors), kLeastNoisePx, kMostNoise * cameras[links[0].a].lens.Radius());
  return error * std::sqrt(std::max(Median(counts) / kIndependentTies, 1.0));
}

// One lens for each group, between those that its photos have.
std::map<int, Lens> SharedLenses(std::span<const Camera> cameras, const std::set<int>& linked,
                                 const Model& model) {
  std::map<int, Lens> lenses;
  std::map<int, int> counts;
  for (const int i : linked) {
    const int group = model.lens_priors[i].group;
    Lens& lens = lenses.try_emplace(group, cameras[i].lens).first->second;
    lens.focal *= std::pow(cameras[i].lens.focal / lens.focal, 1.0 / ++counts[group]);
  }
  return lenses;
}

// The priors' world is one more camera, which turns; or over a flat subject, is a similarity.
Unknowns WorldUnknowns(std::span<const Camera> cameras, std::span<const PosePrior> priors) {
  const Camera start({}, PriorWorld(cameras, priors));
  const Model rigid{priors[0].flat ? Motion::kSimilarity : Motion::kRotation};
  return {start, priors[0].flat, PriorOnPose(start, 1, &start, rigid).Free(), LensVector::Zero()};
}

SolveSummary Minimise(ceres::Problem& problem, LinkCosts& costs, const BundleOptions& options) {
  ceres::Solver::Options solver;
  solver.linear_solver_type = ceres::SPARSE_NORMAL_CHOLESKY;
  solver.sparse_linear_algebra_library_type = ceres::EIGEN_SPARSE;
  solver.max_num_iterations = options.max_iterations;
  solver.function_tolerance = options.tolerance;
  solver.initial_trust_region_radius = 1e6;  // The start is near, so hardly any damping.
  // The damping that is left keeps singular normal equations solvable. A failure would be logged.
  solver.max_trust_region_radius = 1e12;
  solver.max_num_consecutive_invalid_steps = options.max_iterations + 1;  // Giving up logs.
  solver.logging_type = ceres::SILENT;
  solver.callbacks = {&costs};
  ceres::Solver::Summary summary;
  ceres::Solve(solver, &problem, &summary);
  Termination termination = Termination::kConverged;
  if (costs.Failed() || !summary.IsSolutionUsable()) {
    termination = Termination::kNotFinite;
  } else if (summary.termination_type == ceres::NO_CONVERGENCE) {
    const bool gained = summary.final_cost < summary.initial_cost;
    termination = gained ? Termination::kOutOfIterations : Termination::kStuck;
  }
  return {termination, static_cast<int>(summary.iterations.size()), summary.initial_cost,
          summary.final_cost};
}

// A hopeless set can run off to a lens that no later stage could work with.
bool IsPossible(const Camera& camera) {
  constexpr double kShortest = 0.1, kLongest = 1e4;  // In half diagonals.
  const double focal = camera.lens.focal / camera.lens.ViewRadius();
  return focal > kShortest && focal < kLongest && camera.WorldFromCamera().allFinite();
}

}  // namespace

void CheckProblem(std::span<const Camera> cameras, std::span<const Link> links,
                  const Model& model) {
  CheckLinks(links, cameras.size());
  CheckPosePriors(model.pose_priors, cameras.size());
  if (std::ranges::count(model.pose_priors, model.motion == Motion::kRotation, &PosePrior::flat)) {
    throw std::invalid_argument("the pose priors must be of the model's kind of motion");
  }
  if (model.rays && model.motion != Motion::kRotation) {
    throw std::invalid_argument("only a turning camera has rays to compare");
  }
  if (model.lens_priors.size() != cameras.size())
    throw std::invalid_argument("each photo needs a prior");
  for (const Link& link : links) {
    if (link.ties.empty()) throw std::invalid_argument("a link has no ties");
  }
  for (size_t i = 0; i < cameras.size(); ++i) {
    if (!(cameras[i].lens.focal > 0 && model.lens_priors[i].focal > 0) ||
        !cameras[i].WorldFromCamera().allFinite()) {
      throw std::invalid_argument("a camera needs a focal length and a pose");
    }
  }
}

Adjustment AdjustBundle(std::span<const Camera> cameras, std::span<const Link> links,
                        const Model& model, const BundleOptions& options, const Context& context) {
  CheckProblem(cameras, links, model);
  if (options.max_iterations < 1 || !(options.tolerance >= 0 && options.huber_px > 0)) {
    throw std::invalid_argument("the options of an adjustment must be above zero");
  }
  std::vector<Camera> adjusted(cameras.begin(), cameras.end());
  std::set<int> linked;
  for (const Link& link : links) linked.insert({link.a, link.b});
  for (const PosePrior& prior : model.pose_priors) linked.insert({prior.photo, prior.origin});
  linked.erase(PosePrior::kWorld);
  if (linked.empty()) return {adjusted, {}};
  const int anchor = links.empty() ? *linked.begin() : links[0].a;
  const std::map<int, Lens> lenses = SharedLenses(cameras, linked, model);
  const Vec2 tilt = model.tilt ? TiltOf(cameras[anchor]) : Vec2::Zero();

  // Ceres orders blocks by their address, so they all lie in one array: the photos' poses, that
  // of the priors' world, and the lenses.
  const size_t count = cameras.size();
  std::vector<std::array<double, kMaxPoseSize>> blocks(count + 1 + lenses.size());
  const auto pose = [&](int i) { return blocks[i].data(); };
  const auto lens = [&](int i) {
    return blocks[count + 1 +
                  std::distance(lenses.begin(), lenses.find(model.lens_priors[i].group))]
        .data();
  };
  LinkCosts costs(context);
  ceres::Problem::Options setting;
  setting.evaluation_callback = &costs;
  ceres::Problem problem(setting);
  std::vector<Unknowns> unknowns(count + 1);
  for (const int i : linked) {
    const Lens& shared = lenses.at(model.lens_priors[i].group);
    Lens own = WithOptics(cameras[i].lens, shared);
    if (model.zoom) own.focal = cameras[i].lens.focal;
    const bool mounted = model.motion == Motion::kShift || model.motion == Motion::kRigid;
    const Camera start(own, mounted ? OnMount(cameras[i], cameras[anchor], tilt, model.motion)
                                    : cameras[i].CameraFromWorld());
    const BlockPrior of_pose =
        PriorOnPose(start, shared.focal, i == anchor ? nullptr : &cameras[anchor], model);
    const BlockPrior of_lens = PriorOnLens(shared, tilt, model.lens_priors[i], model);
    if (!of_pose.Sound() || !of_lens.Sound()) return {{}, {Termination::kNotFinite}};
    unknowns[i] = {start, model.motion != Motion::kRotation, of_pose.Free(), of_lens.Free(), tilt};
    problem.AddResidualBlock(of_pose.Cost(), nullptr, pose(i));
    if (!problem.HasParameterBlock(lens(i))) {
      problem.AddResidualBlock(of_lens.Cost(), nullptr, lens(i));
    }
  }
  const double noise_px = NoiseOf(cameras, links);
  for (const Link& link : links) {
    std::vector<double*> used{pose(link.a), pose(link.b), lens(link.a)};
    const bool same_lens = lens(link.a) == lens(link.b);
    if (!same_lens) used.push_back(lens(link.b));
    const Unknowns &a = unknowns[link.a], &b = unknowns[link.b];
    std::unique_ptr<ceres::CostFunction> cost;
    if (model.rays) {
      cost = std::make_unique<RayCost>(link, a, b, same_lens, options.huber_px, noise_px);
    } else {
      cost = std::make_unique<TieCost>(link, a, b, same_lens, options.huber_px, noise_px);
    }
    problem.AddResidualBlock(costs.Add(std::move(cost), used), nullptr, used);
  }
  if (!model.pose_priors.empty()) {
    unknowns[count] = WorldUnknowns(cameras, model.pose_priors);
  }
  for (const PosePrior& prior : model.pose_priors) {
    const PriorStep step(prior, cameras);
    const std::vector<double*> used{pose(step.From()), pose(step.To())};
    auto cost = std::make_unique<PriorCost>(step, unknowns[step.From()], unknowns[step.To()]);
    problem.AddResidualBlock(costs.Add(std::move(cost), used), nullptr, used);
  }
  SolveSummary summary = Minimise(problem, costs, options);
  for (const int i : linked) {
    adjusted[i] = unknowns[i].At(pose(i), lens(i));
    if (summary.Usable() && !IsPossible(adjusted[i])) summary.termination = Termination::kRanAway;
  }
  if (!summary.Usable()) adjusted.clear();
  return {adjusted, summary};
}

}  // namespace panoloom
