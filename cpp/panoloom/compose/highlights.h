// What evening out the exposures would do to the ends of the tonal range.
#pragma once

#include <span>
#include <vector>

#include "panoloom/camera/overlaps.h"
#include "panoloom/compose/exposure.h"

namespace panoloom {

// A camera on automatic exposure follows the scene, whose whole range may not fit one picture.
// Where undoing that would burn out highlights or drown shadows, a share of it is left in, as a
// gain that varies slowly over the scene and so shows at no seam.
void KeepRange(Proxies proxies, std::span<const Camera> cameras, const std::vector<bool>& drawn,
               std::vector<Exposure>& exposures);

// Data has no curve to press its highlights into, so all gains are lowered until its integers do
// not overflow.
void KeepHeadroom(Proxies proxies, std::span<const Camera> cameras,
                  std::vector<Exposure>& exposures);

// Sets each photo's `white` and `clipped` from what darker photos show where it is clipped.
void EstimateWhites(Proxies proxies, std::span<const Camera> cameras,
                    std::span<const Overlap> overlaps, std::vector<Exposure>& exposures);

}  // namespace panoloom
