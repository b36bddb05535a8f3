#include "panoloom/adjust/pose_prior.h"

#include <Eigen/Geometry>
#include <deque>
#include <map>
#include <stdexcept>

#include "panoloom/adjust/model.h"

namespace panoloom {
namespace {

// A prior that is missed by more sigmas than this is likelier wrong than noisy.
constexpr double kOutlierSigmas = 3;
// Of this many priors on one patch, some are surely right.
constexpr size_t kMostStarts = 32;

int OriginNode(const PosePrior& prior, size_t photos) {
  return prior.origin == PosePrior::kWorld ? static_cast<int>(photos) : prior.origin;
}

// Each node's camera_from_world, and the steps between them.
class PoseGraph {
 public:
  PoseGraph(std::span<const Camera> cameras, std::span<const PosePrior> priors)
      : poses(cameras.size() + 1, Mat3::Identity()), flat_(priors[0].flat) {
    for (size_t i = 0; i < cameras.size(); ++i) poses[i] = cameras[i].CameraFromWorld();
    for (const PosePrior& prior : priors) steps.emplace_back(prior, cameras);
  }

  // A step that has one end in a patch that is to move, and whether that is its To().
  using Tether = std::pair<const PriorStep*, bool>;

  // The factor on the patch's poses that meets one of the tethers, and the others best.
  Mat3 BestMove(std::span<const Tether> tethers) const {
    Mat3 best = Mat3::Identity();
    double least = HUGE_VAL;
    for (size_t k = 0; k < tethers.size(); k += 1 + tethers.size() / kMostStarts) {
      const auto [step, moves_to] = tethers[k];
      const Mat3 to = Rigid(step->To()), from = step->Mean() * Rigid(step->From());
      const Mat3 move = moves_to ? Mat3(to.inverse() * from) : Mat3(from.inverse() * to);
      double cost = 0;
      for (const auto& [other, its_to] : tethers) {
        const Mat3 between = its_to ? move : Mat3(move.inverse());
        cost += other->Residual(poses[other->To()] * between * poses[other->From()].inverse())
                    .squaredNorm();
      }
      if (cost < least) least = cost, best = move;
    }
    return best;
  }

  std::vector<Mat3> poses;
  std::vector<PriorStep> steps;

 private:
  // Keystone is one photo's own, and would grow with the distance if it were handed on.
  Mat3 Rigid(int node) const {
    return flat_ ? Mat3(NearestSimilarity(poses[node].inverse()).inverse()) : poses[node];
  }

  bool flat_;
};

void ShareOptics(std::vector<Camera>& cameras, std::span<const Link> links,
                 std::span<const int> lens_groups) {
  std::vector<bool> linked(cameras.size());
  std::map<int, int> measured;
  for (const Link& link : links) {
    for (const int i : {link.a, link.b}) linked[i] = true, measured.emplace(lens_groups[i], i);
  }
  for (size_t i = 0; i < cameras.size(); ++i) {
    const auto like = measured.find(lens_groups[i]);
    if (linked[i] || like == measured.end()) continue;
    cameras[i].lens = WithOptics(cameras[i].lens, cameras[like->second].lens);
  }
}

}  // namespace

Mat3 NearestSimilarity(const Mat3& homography) {
  const Mat3 map = homography / homography(2, 2);
  const Mat2 linear =
      map.topLeftCorner<2, 2>() - map.topRightCorner<2, 1>() * map.block<1, 2>(2, 0);
  const double cosine = linear.trace() / 2, sine = (linear(1, 0) - linear(0, 1)) / 2;
  return Mat3{{cosine, -sine, map(0, 2)}, {sine, cosine, map(1, 2)}, {0, 0, 1}};
}

PosePrior PosePrior::Flat(int photo, int origin, const Vec2& position_px, double sigma_px,
                          double angle_rad, double sigma_rad) {
  const Eigen::Isometry2d map = Eigen::Rotation2Dd(-angle_rad) * Eigen::Translation2d(-position_px);
  return {photo, origin, true, map.matrix(), sigma_rad, sigma_px};
}

void CheckPosePriors(std::span<const PosePrior> priors, size_t photos) {
  constexpr double kRounding = 1e-4;  // Of a rotation that was written with few digits.
  const auto count = static_cast<int>(photos);
  for (const auto& [photo, origin, flat, mean, sigma_rad, sigma_px] : priors) {
    if (photo < 0 || origin < PosePrior::kWorld || std::max(photo, origin) >= count ||
        photo == origin) {
      throw std::invalid_argument("a prior must be on one of the photos, or between two");
    }
    if (!(sigma_rad > 0) || (flat && !(sigma_px > 0))) {
      throw std::invalid_argument("a prior's sigma must be above zero");
    }
    if (!mean.allFinite() || !(mean.determinant() > 0) || !(flat || mean.isUnitary(kRounding))) {
      throw std::invalid_argument("a prior's mean must be a rotation, or a finite place");
    }
  }
}

Components JoinedBy(size_t photos, std::span<const Link> links, std::span<const PosePrior> priors) {
  Components joined(photos + 1);
  for (const Link& link : links) joined.Join(link.a, link.b);
  for (const PosePrior& prior : priors) joined.Join(prior.photo, OriginNode(prior, photos));
  return joined;
}

PriorStep::PriorStep(const PosePrior& prior, std::span<const Camera> cameras)
    : from_(OriginNode(prior, cameras.size())),
      to_(prior.photo),
      flat_(prior.flat),
      sigma_rad_(prior.sigma_rad),
      sigma_shift_(prior.sigma_px / cameras[to_].lens.focal) {
  // The world's rays count in the first camera's unit.
  const double from = cameras[std::max(prior.origin, 0)].lens.focal, to = cameras[to_].lens.focal;
  mean_ = flat_ ? Mat3(Vec3(1 / to, 1 / to, 1).asDiagonal() * prior.photo_from_origin *
                       Vec3(from, from, 1).asDiagonal())
                : Eigen::Quaterniond(prior.photo_from_origin).normalized().matrix();
  inverse_mean_ = mean_.inverse();
}

Eigen::Vector4d PriorStep::Residual(const Mat3& step) const {
  const Mat3 miss = step * inverse_mean_;
  Eigen::Vector4d sigmas;
  if (flat_) {
    const Mat3 near = NearestSimilarity(miss);
    sigmas << near.topRightCorner<2, 1>() / sigma_shift_,
        std::atan2(near(1, 0), near(0, 0)) / sigma_rad_, std::log(near.col(0).norm()) / sigma_rad_;
  } else {
    const Eigen::AngleAxisd rotation(miss);
    sigmas << rotation.angle() / sigma_rad_ * rotation.axis(), 0;
  }
  const double squared = sigmas.squaredNorm() / Square(kOutlierSigmas);
  return squared > 0 ? std::sqrt(std::log1p(squared) / squared) * sigmas : sigmas;
}

void PlaceByPriors(std::vector<Camera>& cameras, std::span<const Link> links,
                   std::span<const PosePrior> priors, std::span<const int> lens_groups) {
  if (priors.empty()) return;
  ShareOptics(cameras, links, lens_groups);
  PoseGraph graph(cameras, priors);
  const size_t nodes = graph.poses.size();
  Components patches = JoinedBy(cameras.size(), links, {});
  std::vector<std::vector<int>> members(nodes);
  for (int i = 0; i < static_cast<int>(nodes); ++i) members[patches.Of(i)].push_back(i);
  std::vector<std::vector<PoseGraph::Tether>> tethers(nodes);
  for (const PriorStep& step : graph.steps) {
    tethers[patches.Of(step.To())].emplace_back(&step, true);
    tethers[patches.Of(step.From())].emplace_back(&step, false);
  }

  std::vector<bool> placed(nodes);
  for (const int root : OrderBy(nodes, [&](int k) { return -std::ssize(members[k]); })) {
    for (std::deque<int> queue{root}; !queue.empty(); queue.pop_front()) {
      const int patch = queue.front();
      if (placed[patch]) continue;
      std::vector<PoseGraph::Tether> held;
      for (const auto& [step, moves_to] : tethers[patch]) {
        const int other = patches.Of(moves_to ? step->From() : step->To());
        if (placed[other]) {
          held.emplace_back(step, moves_to);
        } else {
          queue.push_back(other);
        }
      }
      const Mat3 move = graph.BestMove(held);
      for (const int i : members[patch]) graph.poses[i] *= move;
      placed[patch] = true;
    }
  }
  for (size_t i = 0; i < cameras.size(); ++i) cameras[i].SetCameraFromWorld(graph.poses[i]);
}

Mat3 PriorWorld(std::span<const Camera> cameras, std::span<const PosePrior> priors) {
  if (priors.empty()) return Mat3::Identity();
  const PoseGraph graph(cameras, priors);
  std::vector<PoseGraph::Tether> tethers;
  for (const PriorStep& step : graph.steps) {
    if (step.From() == std::ssize(cameras)) tethers.emplace_back(&step, false);
  }
  return graph.BestMove(tethers);
}

}  // namespace panoloom
