// Turns the steps that were measured along the seams into slopes that nobody sees.
#pragma once

#include <span>
#include <vector>

#include "panoloom/mend/edges.h"

namespace panoloom {

// Two pixels that show the same, and are to meet at a place of a canvas.
struct Pin {
  int a, b;
  Vec2 in_a, in_b;
  Vec2 place;
  Vec2 along;  // The direction of the seam there.
  // The structure tensor there, in squared grey levels to a pixel of the canvas. It says in which
  // directions a step would show, and how much.
  Mat2 structure;
  // It may be a chance likeness of waves, so it moves only what is right beside it.
  bool doubtful;
};

// The edges of a photo that must stay straight. It is called from any thread.
using EdgeSource = std::function<std::vector<Edgel>(int photo)>;

// A repair for each camera, which replaces the one it has. Each side of a seam takes half of the
// shift. Photos whose pins already meet get none.
std::vector<Repair> FitRepairs(std::span<const Camera> cameras, const Canvas& canvas,
                               std::span<const Pin> pins, const EdgeSource& edges,
                               const Context& context);

}  // namespace panoloom
