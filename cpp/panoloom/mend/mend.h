// Settles the seams of photographs once, on their own pixels: places them, repairs the lines that
// they must cross, and says what is still wrong.
#pragma once

#include "panoloom/mend/flaws.h"

namespace panoloom {

enum class Subject {
  // Its picture will most likely be cut to a clean rectangle, outside which seams matter little.
  kCroppedScene,
  kScene,
  // A slide or a scan. Unless its cameras have needed a warp it has no depth, so what differs at a
  // seam
  // is dust or a caption, and nothing is bent to meet that.
  kFlat,
};

struct Mending {
  Owners owners;
  std::vector<Repair> repairs;  // For each camera.
  std::vector<Flaw> flaws;
};

// The arguments are as for PlanPicture, and the result serves a plan on any surface. `pixels` gives
// the photos in the format of their proxies.
Mending MendSeams(Proxies proxies, std::span<const Camera> cameras,
                  std::span<const Exposure> exposures, std::span<const double> sharpness,
                  const Surface& surface, const PixelSource& pixels, Subject subject,
                  const Context& context, std::optional<Latitude> latitude = {});

}  // namespace panoloom
