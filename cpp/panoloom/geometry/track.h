// Finds a small patch of one photo in another, to a fraction of a pixel (Lucas & Kanade 1981).
#pragma once

#include <optional>
#include <span>

#include "panoloom/features/features.h"

namespace panoloom {

// Half the side of a patch, in pixels of its level.
inline constexpr int kTrackRadius = 8;

// The brightness around a pixel of a photo, in boxes of step x step, `radius` boxes each way or as
// far as the photo goes.
Level Excerpt(const Raster& photo, std::span<const float> channel_weights, const Vec2& centre,
              int step, int radius);

struct Track {
  Vec2 b;
  // Zero for a corner. For an edge, the one direction in b in which it was placed.
  Vec2 normal;
  double correlation;
  // The logarithm of a's fine detail over b's.
  double sharpness;
};

// Aligns the patch round `from`, allowing for gain and offset. `b_from_a` is the local linear map
// between the photos, and `guess` should be within about two pixels of level b. Positions are
// full-size pixels. Gives nothing for a flat patch or a poor likeness.
std::optional<Track> TrackPatch(const Level& a, const Vec2& from, const Level& b, const Vec2& guess,
                                const Mat2& b_from_a);

}  // namespace panoloom
