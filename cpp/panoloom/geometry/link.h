// What is known of two photos that overlap. Positions are full-size pixels.
#pragma once

#include <span>
#include <vector>

#include "panoloom/camera/camera.h"

namespace panoloom {

// One point of the scene in both photos.
struct Tie {
  Vec2 a, b;
  double weight = 1;  // Below one if it was placed less exactly than the others.
};

// A point on an edge, which is placed across the edge only. The normal is in photo b.
struct EdgeTie {
  Vec2 a, b, normal;
};

struct Link {
  int a = 0, b = 0;
  std::vector<Tie> ties;
  std::vector<EdgeTie> edges;
  // The correlation of the two photos over their whole overlap, up to 1.
  double agreement = 1;
  // The typical error, in half diagonals, that the pair's own homography leaves.
  double noise = 0;
  // The logarithm of a's fine detail over b's.
  double sharpness = 0;
  // Whether the ties come from correlating the overlap's pixels, and so need no refining.
  bool correlated = false;
  // Whether only a shift was measured, for which the ties merely stand.
  bool shift_only = false;
  // Whether the subject repeats, and nothing told this overlap from its rivals.
  bool ambiguous = false;
};

// Throws std::invalid_argument unless each link joins two different photos below `photos`, by
// finite ties.
void CheckLinks(std::span<const Link> links, size_t photos);

// How far the cameras miss a tie, in pixels of the photo that shows it smaller.
double TieError(const Camera& a, const Camera& b, const Tie& tie);

// The median TieError, in half diagonals.
double LinkError(const Camera& a, const Camera& b, const Link& link);

// A mean of errors in half diagonals that a few large ones hardly move, yet that counts them.
class TypicalError {
 public:
  void Add(double error, double weight = 1);
  double Value() const;
  // The weighted mean of log(1 + (error / unit)²), for adding to other log-likelihoods.
  double Cost() const { return weight_ > 0 ? sum_ / weight_ : 0; }

 private:
  double sum_ = 0, weight_ = 0;
};

// Over all ties, with each link counting alike.
double TypicalErrorOf(std::span<const Camera> cameras, std::span<const Link> links);

// In pixels.
double RootMeanSquare(std::span<const Camera> cameras, std::span<const Link> links);

// For each photo, the logarithm of its fine detail over that of the others.
std::vector<double> Sharpness(size_t photos, std::span<const Link> links);

// The link with at most `count` of its ties, as far apart as they come.
Link Thinned(const Link& link, size_t count);

}  // namespace panoloom
