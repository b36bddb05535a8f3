// The coarse bands of the multi-band blend, as a smooth offset for each photo.
//
// Blending band by band is the same as adding to each photo, at every level, the band of its
// difference from each neighbour times that neighbour's weight. Written so, only differences are
// ever filtered, and only where both photos are: no black is smeared in to make a dark rim, and
// photos that agree are left exactly as they are.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "panoloom/compose/warped_proxy.h"

namespace panoloom {

// The part of a blend that follows from the seams alone, and so serves any frames of the cameras.
struct Bands {
  // Besides the finest, which the renderer feathers.
  int count = 0;
  // Whether the grid's first and last rows are the poles.
  bool poles = false;
  // For each photo, the pyramid of what it owns, from half the grid's size down. Or none.
  std::vector<std::vector<Patch<float>>> weights;
  // The pairs that share a seam, each with the nodes near it that both may see.
  std::vector<Meeting> meetings;

  // A grid that wraps must have a width that 2^count divides. Only the burnt skies of
  // photographs are faded into: data must not saturate where it did not.
  static Bands Of(std::span<const WarpedProxy> proxies, int count, bool poles,
                  const Context& context, bool photographs = false);
};

// Three channels times a weight, and the weight.
using Weighted = Eigen::Array4f;

// A photo's corrected values on a rectangle of the grid, three channels to a patch. Their weight is
// one where they count, and zero elsewhere. Thread-safe.
using ReadPatches = std::function<std::vector<Patch<Weighted>>(int photo, const Rect& rect)>;

// For each photo a field for each channel, or none if it owns nothing. `levels` leads from the
// values to grey levels.
std::vector<std::vector<Field>> BlendBands(const Bands& bands, const ReadPatches& read,
                                           const Window& levels, const Context& context);

}  // namespace panoloom
