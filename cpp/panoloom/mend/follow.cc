#include "panoloom/mend/follow.h"

namespace panoloom {
namespace {

using Eigen::ArrayXXf;

// In squared grey levels: patches with less variance than this are alike at any shift.
constexpr float kFlat = 16;
// No change of shift costs more, since a near thing may end anywhere.
constexpr float kJumpCost = 1.5F;

// What is not seen takes the mean, and so speaks for no shift.
ArrayXXf Centred(const ArrayXXf& values) {
  if (const float mean = values.mean(); !std::isnan(mean)) return values - mean;
  const auto seen = static_cast<float>(values.isFinite().count());
  const float mean = values.isNaN().select(0, values).sum() / std::max(seen, 1.0F);
  return values.isNaN().select(0, values - mean);
}

// The weighted mean of every patch of `values`.
ArrayXXf PatchMeans(const ArrayXXf& values, const Eigen::ArrayXf& window) {
  const Eigen::Index side = values.rows() - window.size() + 1;
  ArrayXXf down = ArrayXXf::Zero(values.rows(), side), means = ArrayXXf::Zero(side, side);
  for (int k = 0; k < window.size(); ++k) down += window[k] * values.middleCols(k, side);
  for (int k = 0; k < window.size(); ++k) means += window[k] * down.middleRows(k, side);
  return means;
}

// The sum of `patch` times every patch of `values`.
ArrayXXf Correlated(const ArrayXXf& patch, const ArrayXXf& values) {
  // With the columns end to end, each tap is one long run. The sums between the wanted ones are
  // dropped.
  const Eigen::Index side = values.rows() - patch.rows() + 1, stride = values.rows();
  const Eigen::Index length = (side - 1) * stride + side;
  ArrayXXf sums = ArrayXXf::Zero(stride, side);
  const auto run = [&](int x, int y) { return Eigen::ArrayXf::Map(&values(x, y), length); };
  for (int y = 0; y < patch.cols(); y += 2) {
    for (int x = 0; x < patch.rows(); x += 2) {
      Eigen::ArrayXf::Map(sums.data(), length) +=
          patch(x, y) * run(x, y) + patch(x + 1, y) * run(x + 1, y) +
          patch(x, y + 1) * run(x, y + 1) + patch(x + 1, y + 1) * run(x + 1, y + 1);
    }
  }
  return sums.topRows(side);
}

// From 0 for a match to 1 for none, at each shift round the guess.
ArrayXXf MatchCosts(const ArrayXXf& in_a, const ArrayXXf& in_b, const Eigen::ArrayXf& window) {
  const ArrayXXf weights = window.matrix() * window.matrix().transpose();
  ArrayXXf a = Centred(in_a);
  a -= (weights * a).sum();
  const ArrayXXf b = Centred(in_b);
  const ArrayXXf variances = (weights * a.square()).sum() + PatchMeans(b.square(), window) -
                             PatchMeans(b, window).square();
  return ((variances - 2 * Correlated(weights * a, b)) / (variances + kFlat)).min(1.0F);
}

// Each entry becomes the least of all, with a cost for the way there.
ArrayXXf Reachable(ArrayXXf totals, float change_cost) {
  const Eigen::Index last = totals.rows() - 1;
  for (int axis = 0; axis < 2; ++axis) {
    for (int k = 0; k < last; ++k) {
      totals.col(k + 1) = totals.col(k + 1).min(totals.col(k) + change_cost);
    }
    for (auto k = last; k > 0; --k) {
      totals.col(k - 1) = totals.col(k - 1).min(totals.col(k) + change_cost);
    }
    totals.transposeInPlace();
  }
  return totals;
}

}  // namespace

std::vector<Point> FollowShifts(CloseUp& a, CloseUp& b, std::span<const Point> places,
                                std::span<const Point> guesses, const Search& search) {
  const int side = 2 * search.reach + 1;
  const Eigen::ArrayXf window = HannWindow(2 * search.patch_reach);
  const Eigen::ArrayXf offsets = Eigen::ArrayXf::LinSpaced(side, -search.reach, search.reach);
  // How far each shift round a guess lies from another shift.
  const auto distances = [&](const Point& guess, const Point& other) -> ArrayXXf {
    const Eigen::Vector2f apart = (guess - other).cast<float>();
    return (offsets + apart.x()).abs().replicate(1, side) +
           (offsets + apart.y()).abs().transpose().replicate(side, 1);
  };

  std::vector<ArrayXXf> totals;
  for (size_t k = 0; k < places.size(); ++k) {
    const Rect patch = Around(places[k], search.patch_reach);
    const Rect area = patch.Moved(guesses[k].x(), guesses[k].y()).Grown(search.reach);
    ArrayXXf costs =
        MatchCosts(a.Read(patch, search.smoothings), b.Read(area, search.smoothings), window) +
        search.shift_cost * distances(guesses[k], Point::Zero());
    if (k > 0) {
      const ArrayXXf before = Reachable(totals.back(), search.change_cost);
      const float jump = before.minCoeff() + kJumpCost;
      const Point moved = guesses[k] - guesses[k - 1];
      for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
          const Point same = Point(x, y) + moved, near = same.cwiseMax(0).cwiseMin(side - 1);
          const auto beyond = static_cast<float>((same - near).lpNorm<1>());
          costs(x, y) += std::min(before(near.x(), near.y()) + search.change_cost * beyond, jump);
        }
      }
    }
    totals.push_back(std::move(costs));
  }

  std::vector<Point> shifts(places.size());
  for (size_t k = places.size(); k-- > 0;) {
    if (k + 1 < places.size()) {
      totals[k] += (search.change_cost * distances(guesses[k], shifts[k + 1])).min(kJumpCost);
    }
    Point best;
    totals[k].minCoeff(&best.x(), &best.y());
    shifts[k] = guesses[k] + best - Point::Constant(search.reach);
  }
  return shifts;
}

}  // namespace panoloom
