// Settles the seams of photographs once, on their own pixels: places them, repairs the lines that
// they must cross, and says what is still wrong.
#pragma once

#include "panoloom/mend/flaws.h"

namespace panoloom {

struct Mending {
  Owners owners;
  std::vector<Repair> repairs;  // For each camera.
  std::vector<Flaw> flaws;
};

// The arguments are as for PlanPicture, and the result serves a plan on any surface. `pixels` gives
// the photos in the format of their proxies. `cropped` says that the picture will most likely be
// cut to a clean rectangle of this surface, outside which seams matter little.
Mending MendSeams(Proxies proxies, std::span<const Camera> cameras,
                  std::span<const Exposure> exposures, std::span<const double> sharpness,
                  const Surface& surface, const PixelSource& pixels, bool cropped,
                  const Context& context, std::optional<Latitude> latitude = {});

}  // namespace panoloom
