// Compares two photos pixel for pixel, and tells a scrolled page from the bars round it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/tiles/correlation.h"

namespace panoloom {

// Fewer lines of a page may agree by chance.
inline constexpr int kFewestLines = 6;

// Two photos that lie whole pixels apart. Positions count in the first.
class Pairing {
 public:
  Pairing(const Raster& a, const Raster& b, const Shift& shift)
      : a_(a), b_(b), shift_(shift), overlap_(OverlapAt(a.Bounds(), b.Bounds(), shift)) {}

  bool IsComparable() const { return !overlap_.Empty() && a_.format == b_.format; }

  double IdenticalShare() const;
  bool IsIdentical() const;
  // The axis along which a page was scrolled, if it can have been.
  std::optional<int> ScrollAxis() const;
  // The lines across that axis in which both show the same page: the best run from `from` on.
  std::optional<std::pair<int, int>> SharedLines(int axis, int from) const;
  // The share of a screen's lines that differ, although they lie in no bar.
  double Unexplained(int axis) const;

 private:
  enum class Line { kDiffers, kPlain, kShowsPage };

  std::optional<std::pair<int, int>> BestRun(int axis, int from, std::span<const int> scrolling,
                                             float tolerance) const;
  // Whether most of a line's strong edges are in the same place on both screens, as a bar's letters
  // are even if the page shines through it.
  bool StaysPut(int axis, int line) const;
  // Whether the first or the last lines stay as they are. JPEG's blocks stay with them.
  bool HasBar(int axis) const;
  bool Alike(const Raster& a, const Shift& p, const Raster& b, const Shift& q,
             float tolerance) const;
  // The places along a line that are not in a side bar, which is the same on both screens.
  std::vector<int> Scrolling(int axis) const;
  Line Compare(int axis, int line, std::span<const int> places, float tolerance) const;
  Raster a_, b_;
  Shift shift_;
  Rect overlap_;
};

}  // namespace panoloom
