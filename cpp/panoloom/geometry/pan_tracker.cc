#include "panoloom/geometry/pan_tracker.h"

#include <array>

namespace panoloom {
namespace {

using Detail = Eigen::ArrayXXf;
using Shift = Eigen::Array2i;

// Below the first, the last frame and then all shifts are tried. Below the second, the view is
// lost.
constexpr double kSureLikeness = 0.5, kLeastLikeness = 0.35;
// In pixels of the thumbnail. Further apart, a wide lens's views differ by more than a shift.
constexpr double kFreshShift = 4;
constexpr int kSearchStep = 2;  // The width of a peak.

struct Peak {
  Vec2 shift;
  double likeness;
};

Shift Size(const Detail& detail) { return {detail.rows(), detail.cols()}; }

// The correlation of b, placed at `shift`, with a. A small overlap is easily alike, and counts
// less.
double Likeness(const Detail& a, const Detail& b, const Shift& shift) {
  const Shift size = Size(a) - shift.abs(), in_a = shift.max(0), in_b = (-shift).max(0);
  if ((3 * size < Size(a)).any()) return -1;
  const auto from_a = a.block(in_a.x(), in_a.y(), size.x(), size.y());
  const auto from_b = b.block(in_b.x(), in_b.y(), size.x(), size.y());
  const double energy = 1.0 * from_a.square().sum() * from_b.square().sum();
  const double share = 1.0 * size.prod() / a.size();
  return energy > 0 ? (from_a * from_b).sum() * std::sqrt(share / energy) : 0;
}

// To the nearest peak, which parabolas place between the pixels.
Peak Climb(const Detail& a, const Detail& b, const Vec2& guess) {
  Shift at = guess.array().round().cast<int>();
  const std::array<Shift, 4> moves = {Shift(-1, 0), Shift(1, 0), Shift(0, -1), Shift(0, 1)};
  for (double here = Likeness(a, b, at);;) {
    Eigen::Array4d round;
    for (int k = 0; k < 4; ++k) round[k] = Likeness(a, b, at + moves[k]);
    int best = 0;
    if (round.maxCoeff(&best) > here) {
      here = round[best];
      at += moves[best];
      continue;
    }
    const auto vertex = [&](double before, double after) {
      const double bend = 2 * here - before - after;
      return bend > 0 ? 0.5 * (after - before) / bend : 0;
    };
    return {{at.x() + vertex(round[0], round[1]), at.y() + vertex(round[2], round[3])}, here};
  }
}

Peak Search(const Detail& a, const Detail& b) {
  const Shift reach = Size(a) / (2 * kSearchStep) * kSearchStep;
  Shift best = Shift::Zero();
  double most = -1;
  for (int y = -reach.y(); y <= reach.y(); y += kSearchStep) {
    for (int x = -reach.x(); x <= reach.x(); x += kSearchStep) {
      if (const double likeness = Likeness(a, b, {x, y}); likeness > most) {
        most = likeness;
        best = {x, y};
      }
    }
  }
  return Climb(a, b, best.cast<double>());
}

}  // namespace

std::optional<Vec2> PanTracker::Follow(const Detail& detail) {
  Peak peak{Vec2::Zero(), 0};
  if ((Size(last_) == Size(detail)).all()) {
    peak = Climb(reference_, detail, place_ + step_ - origin_);
    if (peak.likeness < kSureLikeness || (place_ - origin_).norm() > kFreshShift) {
      reference_ = last_;
      origin_ = place_;
      peak = Climb(reference_, detail, step_);
    }
    if (peak.likeness < kSureLikeness) {
      if (const Peak other = Search(reference_, detail); other.likeness > peak.likeness)
        peak = other;
    }
  }
  last_ = detail;
  if (peak.likeness < kLeastLikeness) {
    reference_ = detail;
    origin_ = place_ = step_ = Vec2::Zero();
    return std::nullopt;
  }
  step_ = origin_ + peak.shift - place_;
  place_ += step_;
  return Vec2(place_.array() / Size(detail).cast<double>());
}

}  // namespace panoloom
