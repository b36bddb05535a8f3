// Looks for a thing that moved in the photo that it has moved to, so that it is not drawn twice.
#pragma once

#include <optional>
#include <span>

#include "panoloom/compose/movers.h"

namespace panoloom {

// Movers in pieces that are small enough to be one thing, or one stiff part of it. Those that
// differ most between the two photos come first.
std::vector<Region> PiecesOf(std::span<const Region> movers, const Image<uint8_t>& strangeness,
                             const Rect& rect);

// Where the other photo shows the same thing.
struct Twin {
  Point shift;
  // Whether it is a close likeness, at a place that the first photo shows without it.
  bool sure;
};

// Of what `own` shows in a piece. It does not read who owns a node, so other threads may move
// seams.
std::optional<Twin> FindTwin(const Region& piece, const Patch<Node>& own, const Patch<Node>& other);

}  // namespace panoloom
