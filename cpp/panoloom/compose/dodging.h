// Dodging and burning: one exposure for each place in the scene, which varies too slowly to be
// seen. All photos share it, so their overlaps agree as well as before.
#pragma once

#include <span>
#include <vector>

#include "panoloom/camera/overlaps.h"
#include "panoloom/compose/exposure.h"

namespace panoloom {

// Gives each part of the scene back the exposure that an automatic camera chose for it, and holds
// back what would burn. That goes into the photos' local gains. Other exposures, and those of a
// flat subject, stay evened out, and are held back only if they would burn badly. Equal exposures
// are left alone.
void DodgeAndBurn(Proxies proxies, std::span<const Camera> cameras, const std::vector<bool>& drawn,
                  std::span<const Overlap> overlaps, bool flat, std::vector<Exposure>& exposures,
                  const Context& context);

}  // namespace panoloom
