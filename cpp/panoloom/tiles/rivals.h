// On a subject that repeats, many shifts correlate. The repeating part fits them all, so they are
// judged by the blemishes that it does not explain: only at the true shift do those agree too.
#pragma once

#include <span>
#include <vector>

#include "panoloom/tiles/correlation.h"

namespace panoloom {

// A false shift that correlates this well is a repeat.
inline constexpr double kRepeatCorrelation = 0.65;
// Chance does not make a likeness over this share of a tile.
inline constexpr double kRepeatShare = 0.25;

// Whether an image correlates with a shifted copy of itself.
bool Repeats(const Detail& image);

// For each rival, the logarithm of the odds that it is the true shift. They are near zero if the
// subject has no blemishes. The images are not equalised, and the rivals good to two pixels.
std::vector<double> OddsOfRivals(const Detail& a, const Detail& b, std::span<const Shift> rivals);

}  // namespace panoloom
