// The links of one scan as they are gathered, kept free of contradictions.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "panoloom/base/components.h"
#include "panoloom/tiles/correlator.h"

namespace panoloom {

using TilePair = std::pair<int, int>;

// Runs measure(k) for each k below the count.
std::vector<Measurement> MeasureAll(size_t count, const std::function<Measurement(size_t)>& measure,
                                    const Context& context);

class ScanLinks {
 public:
  // The radius is half of a tile's diagonal.
  ScanLinks(size_t tiles, double radius, std::vector<Link> links);

  const std::vector<Link>& All() const { return links_; }
  double Radius() const { return radius_; }
  bool IsShift(const Link& link) const;
  // Whether it is a shift of next to nothing.
  bool IsStill(const Link& link) const;
  int PatchOf(int tile) { return patches_.Of(tile); }
  bool Apart(int a, int b) { return PatchOf(a) != PatchOf(b); }
  bool IsWhole() const { return patch_count_ == 1; }

  void Add(Link link);
  // Adds those that are sure, the surest first, unless they contradict the links so far. Returns
  // those that are likely or ambiguous.
  std::vector<Measurement> Take(std::vector<Measurement> found);
  // Returns the links that it has removed.
  std::vector<Link> Remove(const std::function<bool(const Link&)>& unwanted);

 private:
  struct Neighbour {
    int tile;
    Vec2 shift;
  };

  bool Contradicts(const Link& link);

  double radius_;
  std::vector<Link> links_;
  std::vector<std::vector<Neighbour>> neighbours_;  // By links that are shifts.
  Components patches_;
  size_t patch_count_;
};

}  // namespace panoloom
