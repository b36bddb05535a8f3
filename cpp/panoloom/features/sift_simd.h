#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace panoloom::simd {

// Takes the same row of four successive Gaussians. Writes the columns where rows[2] - rows[1] is
// beyond ±threshold and is an extremum among its 26 neighbours, and returns their number. Of equal
// neighbours, only the last counts.
int FindExtrema(const std::array<const int16_t*, 4>& rows, ptrdiff_t stride, int count,
                int16_t threshold, int* columns);

inline constexpr int kPatchSide = 16;
inline constexpr int kPatchArea = kPatchSide * kPatchSide;
inline constexpr int kSampledSide = kPatchSide + 2;

// Central differences of kSampledSide² samples: their length times `weights`, and their direction
// in turns, from 0 to 1.
void PolarGradients(const float* samples, const float* weights, float* lengths, float* turns);

// Pools a patch into 4 x 4 cells of 8 directions, shared linearly among neighbours in all three.
void PoolGradients(const float* lengths, const float* turns, float* histogram);

}  // namespace panoloom::simd
