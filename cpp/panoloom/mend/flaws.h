// What a careful person would still find along a seam.
#pragma once

#include "panoloom/mend/inspect.h"

namespace panoloom {

struct Flaw {
  enum class Kind {
    kBroken,   // A line with a step in it.
    kCut,      // A thing that ends at the seam, as the other photo does not have it there.
    kDoubled,  // A thing that moved, and is drawn from both photos.
    kTone,     // A step in brightness that is too large for the blend to hide.
  };

  Kind kind = Kind::kBroken;
  int a = 0, b = 0;
  Vec2 pixel = Vec2::Zero();  // In photo a.
  // In pixels of photo a: the step of a line, and otherwise the length of what is wrong.
  double size = 0;
};

// Whether anyone would see a line or a thing break there.
bool IsBroken(const Site& site);

// Of sites that were matched where they are broken. `canvas` is the zoomed grid.
std::vector<Flaw> FlawsAlong(Sites& sites, const Meeting& pair, const Camera& camera_a,
                             const Canvas& canvas);

}  // namespace panoloom
