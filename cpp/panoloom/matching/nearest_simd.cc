#include "panoloom/matching/nearest_simd.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "panoloom/matching/nearest_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace panoloom::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<uint16_t, kPackedBlock / 2>;
using Vector = hn::Vec<Words>;

// Low byte times low byte plus high byte times high byte. Highway 1.0 has no name for it.
HWY_INLINE Vector MultiplyBytePairs(Vector a, Vector b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Vector{_mm512_maddubs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Vector{_mm256_maddubs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_SSSE3
  return Vector{_mm_maddubs_epi16(a.raw, b.raw)};
#else
  const auto low = hn::Set(Words(), 0xFF);
  return hn::Add(hn::Mul(hn::And(a, low), hn::And(b, low)),
                 hn::Mul(hn::ShiftRight<8>(a), hn::ShiftRight<8>(b)));
#endif
}

// `twice` holds the word in both halves: 32 bits broadcast in the load alone, 16 do not.
HWY_INLINE Vector BroadcastWord(uint32_t twice) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Words(), static_cast<uint16_t>(twice));
#else
  return hn::BitCast(Words(), hn::Set(hn::Repartition<uint32_t, Words>(), twice));
#endif
}

void DotProducts(const uint8_t* const* queries, const uint16_t* packed, int count, uint16_t* out) {
  const Words d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  uint32_t pairs[64][kQueryGroup];
  for (int p = 0; p < 64; ++p) {
    for (int q = 0; q < kQueryGroup; ++q) {
      pairs[p][q] = (queries[q][2 * p] + 256U * queries[q][2 * p + 1]) * 0x10001U;
    }
  }
  for (int j = 0; j < count; j += 2 * lanes) {
    const uint16_t* block = packed + (j / kPackedBlock * 64) * kPackedBlock + j % kPackedBlock;
    Vector sums[kQueryGroup][2];
    for (auto& sum : sums) sum[0] = sum[1] = hn::Zero(d);
    for (int p = 0; p < 64; ++p) {
      const auto first = hn::LoadU(d, block + p * kPackedBlock);
      const auto second = hn::LoadU(d, block + p * kPackedBlock + lanes);
      for (int q = 0; q < kQueryGroup; ++q) {
        const auto query = BroadcastWord(pairs[p][q]);
        sums[q][0] = hn::Add(sums[q][0], MultiplyBytePairs(first, query));
        sums[q][1] = hn::Add(sums[q][1], MultiplyBytePairs(second, query));
      }
    }
    for (int q = 0; q < kQueryGroup; ++q) {
      hn::StoreU(sums[q][0], d, out + q * count + j);
      hn::StoreU(sums[q][1], d, out + q * count + j + lanes);
    }
  }
}

BestTwo ScanRow(const uint16_t* row, int count, uint16_t* column_best) {
  const Words d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  auto best = hn::Zero(d), second = hn::Zero(d);
  for (int j = 0; j < count; j += lanes) {
    const auto value = hn::LoadU(d, row + j);
    hn::StoreU(hn::Max(value, hn::LoadU(d, column_best + j)), d, column_best + j);
    second = hn::Max(second, hn::Min(best, value));
    best = hn::Max(best, value);
  }
  uint16_t bests[kPackedBlock / 2], seconds[kPackedBlock / 2];
  hn::StoreU(best, d, bests);
  hn::StoreU(second, d, seconds);
  BestTwo two{0, 0};
  for (int lane = 0; lane < lanes; ++lane) {
    two.second = std::max({two.second, seconds[lane], std::min(two.best, bests[lane])});
    two.best = std::max(two.best, bests[lane]);
  }
  return two;
}

}  // namespace panoloom::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace panoloom::simd {

HWY_EXPORT(DotProducts);
void DotProducts(const uint8_t* const* queries, const uint16_t* packed, int count, uint16_t* out) {
  HWY_DYNAMIC_DISPATCH(DotProducts)(queries, packed, count, out);
}

HWY_EXPORT(ScanRow);
BestTwo ScanRow(const uint16_t* row, int count, uint16_t* column_best) {
  return HWY_DYNAMIC_DISPATCH(ScanRow)(row, count, column_best);
}

}  // namespace panoloom::simd
#endif
