// Normalised cross-correlation over a window of shifts, each on its own overlap (Padfield 2012).
// A shift is where b's first pixel lies in a.
#pragma once

#include <vector>

#include "panoloom/tiles/detail.h"

namespace panoloom {

using Shift = Eigen::Vector2i;

inline Rect Around(const Shift& shift, int radius) {
  return Rect{shift.x(), shift.y(), 1, 1}.Grown(radius);
}

// The part of a that b covers.
inline Rect OverlapAt(const Rect& a, const Rect& b, const Shift& shift) {
  return a.Meet(b.Moved(shift.x(), shift.y()));
}

// The sums of a times b, for each shift of the window.
Detail Products(const Detail& a, const Detail& b, const Rect& window);

// The same with all frequencies made nearly alike in strength, as in phase correlation. That mutes
// a pattern which repeats.
Detail WhitenedProducts(const Detail& a, const Detail& b, const Rect& window);

struct Peak {
  Shift shift;
  double correlation = 0;
  // The correlation times the root of the detail that it rests on. Chance gives the same to any
  // size of overlap.
  double height = 0;
};

// The highest local maxima inside the window, of overlaps of at least so many pixels.
std::vector<Peak> FindPeaks(const Detail& a, const Detail& b, const Rect& window, double least_area,
                            size_t most);

// How well two images agree near a shift.
struct Likeness {
  Vec2 shift = Vec2::Zero();  // To a fraction of a pixel.
  double correlation = 0;
  // The logarithm of the odds against chance, for this one shift.
  double evidence = 0;
};

// At the best shift within `radius`. There is no evidence if that lies further out.
Likeness LikenessNear(const Detail& a, const Detail& b, const Shift& shift, int radius);

// The share of a peak that is left a few pixels away, in the direction in which it falls least.
double RidgeAt(const Detail& a, const Detail& b, const Shift& peak);

// By how much the evidence at a shift overstates itself because it lies in long lines. They agree
// all along their length, though only their place was chance.
double Redundancy(const Detail& a, const Detail& b, const Likeness& likeness);

}  // namespace panoloom
