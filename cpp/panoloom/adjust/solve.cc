#include "panoloom/adjust/solve.h"

#include <Eigen/LU>

#include "panoloom/adjust/bundle.h"
#include "panoloom/adjust/link_tree.h"
#include "panoloom/adjust/relative_pose.h"

namespace panoloom {
namespace {

constexpr size_t kTiesPerLink = 16;
// A link further off than this, in half diagonals, is false or closes a loop. Parallax stays below.
constexpr double kAgreeing = 0.06;
// A link counts as this many independent errors against a prior.
constexpr double kLinkWorth = 5;

class Solver {
 public:
  Solver(std::vector<Camera> cameras, std::span<const Link> links, const Model& model,
         const Context& context)
      : model_(model), context_(context), cameras_(std::move(cameras)), active_(links.size()) {
    CheckProblem(cameras_, links, model);
    for (const Link& link : links) links_.push_back(Thinned(link, kTiesPerLink));
    strengths_ = LinkStrengths(cameras_, links, model.motion);
    tree_ = SpanningTree(cameras_.size(), links_, strengths_);
  }

  void StartFromTree(std::span<const Link> links) {
    if (model_.motion == Motion::kRotation) {
      SearchFocal(std::span(tree_).first(std::min<size_t>(tree_.size(), 24)));
      strengths_ = LinkStrengths(cameras_, links, model_.motion);
      tree_ = SpanningTree(cameras_.size(), links_, strengths_);
    }
    ChainPoses(cameras_, links_, tree_, model_.motion);
    for (const int k : tree_) active_[k] = true;
  }

  void Grow() {
    StartPair(links_[tree_[0]]);
    std::vector<bool> placed(cameras_.size());
    size_t count = 1, adjusted_at = 1;
    placed[links_[tree_[0]].a] = true;
    for (const int k : tree_) {
      context_.Poll(count, cameras_.size());
      const Link& link = links_[k];
      if (count > 1) Place(link, placed[link.a]);
      placed[link.a] = placed[link.b] = active_[k] = true;
      if (10 * ++count < 13 * adjusted_at) continue;
      for (size_t i = 0; i < links_.size(); ++i) {
        if (placed[links_[i].a] && placed[links_[i].b] && Agrees(i)) active_[i] = true;
      }
      Adjust();
      adjusted_at = count;
    }
  }

  Solution Finish() {
    Settle();
    if (!summary_.Usable()) return {summary_};
    int failures = 0;
    for (const int k : OrderBy(links_.size(), [&](int i) { return -strengths_[i]; })) {
      if (!active_[k] && !Close(k) && ++failures == 3) break;
    }
    Solution solution{summary_, cameras_, active_, TypicalErrorOf(cameras_, links_)};
    for (size_t k = 0; k < links_.size(); ++k) solution.kept[k] = Agrees(k);
    return solution;
  }

 private:
  double ErrorOf(size_t k) const {
    return LinkError(cameras_[links_[k].a], cameras_[links_[k].b], links_[k]);
  }
  bool Agrees(size_t k) const { return ErrorOf(k) < kAgreeing; }

  double PriorCost(int photo, double focal) const {
    const LensPrior& prior = model_.priors[photo];
    return Square(std::log(focal / prior.focal) / prior.Sigma()) / kLinkWorth;
  }

  // One factor on all focal lengths that are mere guesses.
  void SearchFocal(std::span<const int> sample) {
    const auto guess = std::ranges::find(model_.priors, false, &LensPrior::trusted);
    if (guess == model_.priors.end()) return;
    const auto lens = [&](int i, double factor) {
      return Zoomed(cameras_[i].lens, model_.priors[i].trusted ? 1 : factor);
    };
    const double best = BestFactor(0.2, 40, [&](double factor) {
      double cost =
          PriorCost(static_cast<int>(guess - model_.priors.begin()), factor * guess->focal);
      for (const int k : sample) {
        cost += RotationCost(lens(links_[k].a, factor), lens(links_[k].b, factor), links_[k]);
      }
      return cost;
    });
    for (int i = 0; i < std::ssize(cameras_); ++i) cameras_[i].lens = lens(i, best);
  }

  void StartPair(const Link& link) {
    Lens& a = cameras_[link.a].lens;
    const Lens& b = cameras_[link.b].lens;
    a.focal *= BestFactor(0.25, 16, [&](double factor) {
      const Lens tried = Zoomed(a, factor);
      const auto cost = [&](double other) { return RotationCost(tried, Zoomed(b, other), link); };
      return cost(BestFactor(factor / 8, factor * 8, cost)) + PriorCost(link.a, tried.focal);
    });
    Place(link, true);
  }

  // Gives the link's other photo the focal length and rotation that fit the placed one best.
  void Place(const Link& link, bool from_a) {
    const int known = from_a ? link.a : link.b, fresh = from_a ? link.b : link.a;
    Lens& lens = cameras_[fresh].lens;
    if (model_.priors[known].group == model_.priors[fresh].group) lens = cameras_[known].lens;
    const Lens& other = cameras_[known].lens;
    lens.focal *= BestFactor(1.0 / 16, 16, [&](double factor) {
      return from_a ? RotationCost(other, Zoomed(lens, factor), link)
                    : RotationCost(Zoomed(lens, factor), other, link);
    });
    const Mat3 b_from_a =
        RelativePose(cameras_[link.a].lens, cameras_[link.b].lens, link, model_.motion);
    cameras_[fresh].SetCameraFromWorld((from_a ? b_from_a : b_from_a.inverse()) *
                                       cameras_[known].CameraFromWorld());
  }

  // A failure leaves the cameras as a start for the next try, and shows in the summary.
  void Adjust() {
    const auto finite = [](const Camera& camera) { return camera.WorldFromCamera().allFinite(); };
    summary_ = {Termination::kNotFinite};
    if (!std::ranges::all_of(cameras_, finite)) return;  // A chain of links that collapse.
    std::vector<Link> active;
    for (size_t k = 0; k < links_.size(); ++k) {
      if (active_[k]) active.push_back(links_[k]);
    }
    const double huber_px = 0.01 * cameras_[active[0].a].lens.Radius();
    Adjustment adjusted =
        AdjustBundle(cameras_, active, model_, {.huber_px = huber_px, .tolerance = 3e-3}, context_);
    summary_ = adjusted.summary;
    if (summary_.Usable()) cameras_ = std::move(adjusted.cameras);
  }

  // Takes in the links that agree and adjusts, until no more come.
  void Settle() {
    for (int round = 0; round < 8; ++round) {
      bool grew = false;
      for (size_t k = 0; k < links_.size(); ++k) {
        if (!active_[k] && Agrees(k)) active_[k] = grew = true;
      }
      if (round > 1 && !grew) break;
      if (std::ranges::count(active_, true) == 0) active_[tree_[0]] = true;
      Adjust();
    }
  }

  // Tries a link that the cameras miss by far. The last link of a ring is one: it gathers the
  // error of the focal length from all others. A false one spoils the fit and is turned down.
  bool Close(int k) {
    const std::vector<Camera> before = cameras_;
    const std::vector<bool> active = active_;
    const SolveSummary summary = summary_;
    if (model_.motion == Motion::kRotation && ErrorOf(k) > 0.3) {
      const auto rechain = [&](double factor) {
        for (size_t i = 0; i < before.size(); ++i)
          cameras_[i].lens = Zoomed(before[i].lens, factor);
        ChainPoses(cameras_, links_, tree_, model_.motion);
        const Tie& tie = links_[k].ties[0];
        return (cameras_[links_[k].a].ToWorld(tie.a).normalized() -
                cameras_[links_[k].b].ToWorld(tie.b).normalized())
            .norm();
      };
      rechain(BestFactor(0.6, 1.7, rechain));
    }
    if (ErrorOf(k) < 1) {
      active_[k] = true;
      Adjust();
      if (summary_.Usable() && Agrees(k)) {
        Settle();
        // The other links may lose a little: pairs alone are free to trade focal length for fit.
        if (summary_.Usable() &&
            TypicalErrorOf(cameras_, links_) < 1.25 * TypicalErrorOf(before, links_))
          return true;
      }
    }
    cameras_ = before;
    active_ = active;
    summary_ = summary;
    return false;
  }

  const Model& model_;
  const Context& context_;
  std::vector<Camera> cameras_;
  std::vector<Link> links_;
  std::vector<bool> active_;
  std::vector<double> strengths_;
  std::vector<int> tree_;
  SolveSummary summary_;
};

}  // namespace

Solution SolveCameras(std::span<const Lens> lenses, std::span<const Link> links, const Model& model,
                      const Context& context) {
  std::vector<Camera> cameras;
  for (size_t i = 0; i < lenses.size(); ++i) {
    Lens lens = lenses[i];
    lens.focal = model.motion == Motion::kRotation ? model.priors.at(i).focal : lens.Radius();
    cameras.emplace_back(lens, Mat3::Identity());
  }
  Solver solver(std::move(cameras), links, model, context);
  if (model.zoom && model.motion == Motion::kRotation) {
    solver.Grow();
  } else {
    solver.StartFromTree(links);
  }
  return solver.Finish();
}

Solution ResolveCameras(std::span<const Camera> cameras, std::span<const Link> links,
                        const Model& model, const Context& context) {
  return Solver({cameras.begin(), cameras.end()}, links, model, context).Finish();
}

}  // namespace panoloom
