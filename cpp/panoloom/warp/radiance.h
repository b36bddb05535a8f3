// How radiance passes for a 16-bit photograph: as its fourth root. That holds over twenty stops,
// leaves the shade enough levels for ties and seams, and keeps a gain on light a plain factor.
#pragma once

namespace panoloom {

// The sample for the white of a bracket's darkest shot. Above it is room for gains.
inline constexpr float kRadianceWhite = 0.8F * 65535;

}  // namespace panoloom
