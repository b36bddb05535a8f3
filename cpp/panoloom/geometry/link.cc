#include "panoloom/geometry/link.h"

#include <stdexcept>

namespace panoloom {
namespace {

// About a pixel of a one-megapixel photo, and the error past which all errors are equally bad.
constexpr double kErrorUnit = 0.0015, kHopeless = 0.1;

double SmallerRadius(const Camera& a, const Camera& b) {
  return std::min(a.lens.Radius(), b.lens.Radius());
}

}  // namespace

void CheckLinks(std::span<const Link> links, size_t photos) {
  for (const Link& link : links) {
    if (link.a == link.b || std::min(link.a, link.b) < 0 ||
        static_cast<size_t>(std::max(link.a, link.b)) >= photos) {
      throw std::invalid_argument("a link must join two of the photos");
    }
    for (const Tie& tie : link.ties) {
      if (!(tie.a + tie.b).allFinite()) throw std::invalid_argument("a tie is not finite");
    }
  }
}

double TieError(const Camera& a, const Camera& b, const Tie& tie) {
  const double error =
      std::fmin((Transfer(a, b, tie.a) - tie.b).norm(), (Transfer(b, a, tie.b) - tie.a).norm());
  return std::fmin(error, 10 * SmallerRadius(a, b));  // Also for NaN, behind both cameras.
}

double LinkError(const Camera& a, const Camera& b, const Link& link) {
  std::vector<double> errors;
  for (const Tie& tie : link.ties) errors.push_back(TieError(a, b, tie));
  return Median(errors) / SmallerRadius(a, b);
}

void TypicalError::Add(double error, double weight) {
  sum_ += weight * std::log1p(Square(std::fmin(error, kHopeless) / kErrorUnit));
  weight_ += weight;
}

double TypicalError::Value() const { return kErrorUnit * std::sqrt(std::expm1(Cost())); }

double TypicalErrorOf(std::span<const Camera> cameras, std::span<const Link> links) {
  TypicalError typical;
  for (const Link& link : links) {
    const Camera &a = cameras[link.a], &b = cameras[link.b];
    for (const Tie& tie : link.ties) {
      typical.Add(TieError(a, b, tie) / SmallerRadius(a, b), 1.0 / link.ties.size());
    }
  }
  return typical.Value();
}

double RootMeanSquare(std::span<const Camera> cameras, std::span<const Link> links) {
  double sum = 0, weight = 0;
  for (const Link& link : links) {
    for (const Tie& tie : link.ties) {
      sum += Square(tie.weight * TieError(cameras[link.a], cameras[link.b], tie));
      weight += Square(tie.weight);
    }
  }
  return weight > 0 ? std::sqrt(sum / weight) : 0;
}

std::vector<double> Sharpness(size_t photos, std::span<const Link> links) {
  CheckLinks(links, photos);
  constexpr int kRounds = 30;          // Photos are only compared with those near by.
  constexpr double kPullToZero = 0.2;  // In links. It keeps a long chain from drifting.
  std::vector<double> values(photos);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Vec2> pulls(photos, Vec2(0, kPullToZero));  // Sum and weight.
    for (const Link& link : links) {
      pulls[link.a] += Vec2(values[link.b] + link.sharpness, 1);
      pulls[link.b] += Vec2(values[link.a] - link.sharpness, 1);
    }
    for (size_t i = 0; i < photos; ++i) values[i] = (values[i] + pulls[i][0] / pulls[i][1]) / 2;
  }
  return values;
}

Link Thinned(const Link& link, size_t count) {
  if (link.ties.size() <= count) return link;
  Link thin = link;
  thin.ties = std::vector<Tie>();  // Clearing would keep the room for all of them.
  std::vector<double> gaps(link.ties.size(), HUGE_VAL);
  while (thin.ties.size() < count) {
    const Tie& next = link.ties[std::ranges::max_element(gaps) - gaps.begin()];
    thin.ties.push_back(next);
    for (size_t i = 0; i < gaps.size(); ++i) {
      const Tie& tie = link.ties[i];
      gaps[i] = std::min(gaps[i], tie.weight * (tie.a - next.a).squaredNorm());
    }
  }
  return thin;
}

}  // namespace panoloom
