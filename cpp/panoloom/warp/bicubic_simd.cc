// Each 128-bit block of a vector works on one pixel: a row of its 4 x 4 neighbours is one load,
// which is much quicker than gathering.
#include "panoloom/warp/bicubic_simd.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "panoloom/warp/bicubic_simd.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace panoloom::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
constexpr Floats d;
constexpr Ints di;
constexpr int kLanes = hn::MaxLanes(d);
constexpr int kAhead = 2 * 3 * kTileWidth;

struct Weights {
  Vector tap[4];
};

HWY_INLINE Weights CubicWeights(Vector t, float total) {
  constexpr float kA = -0.75F;
  const auto rest = hn::Sub(hn::Set(d, 1), t);
  const auto lobes = hn::Mul(hn::Mul(t, rest), hn::Set(d, kA * total));
  const auto first = hn::Mul(lobes, rest), last = hn::Mul(lobes, t);
  const auto ease =
      hn::Mul(hn::Mul(t, t), hn::MulAdd(t, hn::Set(d, -2 * total), hn::Set(d, 3 * total)));
  return {{first, hn::Sub(hn::Sub(hn::Set(d, total), ease), last), hn::Sub(ease, first), last}};
}

#if HWY_TARGET == HWY_SCALAR

template <typename Rows>
HWY_INLINE void Filter(const Rows& row, Vector right, Vector down, float* const* out) {
  const Weights across = CubicWeights(right, 1), along = CubicWeights(down, 1);
  for (int c = 0; c < 3; ++c) {
    float sum = 0;
    for (int k = 0; k < 16; ++k) {
      sum += hn::GetLane(across.tap[k % 4]) * hn::GetLane(along.tap[k / 4]) *
             static_cast<float>(row(0, k / 4)[3 * (k % 4) + c]);
    }
    *out[c] = sum;
  }
}

#else

constexpr hn::Repartition<uint8_t, Floats> d8;
constexpr hn::Repartition<int16_t, Floats> d16;
constexpr int kOne = 1 << 14;

// Row `line` of pixel `lane` of each block.
template <typename Bytes, typename Rows>
HWY_INLINE hn::Vec<Bytes> LoadRows(Bytes bytes, const Rows& row, int lane, int line) {
  constexpr int kBlocks = hn::MaxLanes(Bytes()) / 16;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(bytes, row(lane, line));
  } else {
    const hn::Half<Bytes> half;
    return hn::Combine(bytes, LoadRows(half, row, lane + 2 * kBlocks, line),
                       LoadRows(half, row, lane, line));
  }
}

// (red, green, blue, 0) of pixel kLane of each block. `near` and `far` hold two weights to a lane.
template <int kLane, typename Rows>
HWY_INLINE Vector FilterOne(const Rows& row, hn::Vec<Ints> near, hn::Vec<Ints> far,
                            const Weights& along) {
  constexpr uint8_t z = 0x80;
  alignas(16) static constexpr uint8_t kNear[16] = {0, z, 3, z, 1, z, 4, z, 2, z, 5, z, z, z, z, z};
  alignas(16) static constexpr uint8_t kFar[16] = {6, z, 9,  z, 7, z, 10, z,
                                                   8, z, 11, z, z, z, z,  z};
  const auto near_taps = hn::BitCast(d16, hn::Broadcast<kLane>(near));
  const auto far_taps = hn::BitCast(d16, hn::Broadcast<kLane>(far));
  auto sum = hn::Zero(d);
  for (int line = 0; line < 4; ++line) {
    const auto bytes = LoadRows(d8, row, kLane, line);
    const auto first = hn::BitCast(d16, hn::TableLookupBytesOr0(bytes, hn::LoadDup128(d8, kNear)));
    const auto second = hn::BitCast(d16, hn::TableLookupBytesOr0(bytes, hn::LoadDup128(d8, kFar)));
    auto odd = hn::Zero(di);
    auto even = hn::ReorderWidenMulAccumulate(di, first, near_taps, hn::Zero(di), odd);
    even = hn::ReorderWidenMulAccumulate(di, second, far_taps, even, odd);
    sum = hn::MulAdd(hn::ConvertTo(d, hn::RearrangeToOddPlusEven(even, odd)),
                     hn::Broadcast<kLane>(along.tap[line]), sum);
  }
  return sum;
}

template <typename Rows>
HWY_INLINE void Filter(const Rows& row, Vector right, Vector down, float* const* out) {
  const Weights across = CubicWeights(right, kOne), along = CubicWeights(down, 1.0F / kOne);
  const auto pair = [&](int k) HWY_ATTR {
    return hn::Or(hn::And(hn::NearestInt(across.tap[k]), hn::Set(di, 0xFFFF)),
                  hn::ShiftLeft<16>(hn::NearestInt(across.tap[k + 1])));
  };
  const auto near = pair(0), far = pair(2);
  const auto p0 = FilterOne<0>(row, near, far, along), p1 = FilterOne<1>(row, near, far, along);
  const auto p2 = FilterOne<2>(row, near, far, along), p3 = FilterOne<3>(row, near, far, along);
  const auto even = hn::InterleaveLower(d, p0, p2), odd = hn::InterleaveLower(d, p1, p3);
  hn::Store(hn::InterleaveLower(d, even, odd), d, out[0]);
  hn::Store(hn::InterleaveUpper(d, even, odd), d, out[1]);
  hn::Store(hn::InterleaveLower(d, hn::InterleaveUpper(d, p0, p2), hn::InterleaveUpper(d, p1, p3)),
            d, out[2]);
}

#endif

// The 4 x 4 pixels from (left, top) on, with the photo's edge repeated.
template <typename Pixel, typename Sample>
void CopyNeighbours(View<const Pixel> photo, int left, int top, Sample (&rows)[4][16]) {
  for (int j = 0; j < 4; ++j) {
    const Pixel* row = photo.Row(std::clamp(top + j, 0, photo.height - 1));
    for (int i = 0; i < 4; ++i) {
      std::memcpy(&rows[j][3 * i], &row[std::clamp(left + i, 0, photo.width - 1)], sizeof(Pixel));
    }
  }
}

// One pixel, whose four rows of twelve samples lie `stride` apart. A weight is every kLanes-th.
HWY_INLINE void FilterDeep(const uint16_t* samples, ptrdiff_t stride, const float* across,
                           const float* along, int i, Colours& out) {
  const hn::CappedTag<float, 4> four;
  const hn::Rebind<int32_t, decltype(four)> ints;
  const hn::Rebind<uint16_t, decltype(four)> words;
  float column[12];
  for (int k = 0; k < 12; k += static_cast<int>(hn::Lanes(four))) {
    auto sum = hn::Zero(four);
    for (int line = 0; line < 4; ++line) {
      const auto row = hn::PromoteTo(ints, hn::LoadU(words, samples + line * stride + k));
      sum = hn::MulAdd(hn::ConvertTo(four, row), hn::Set(four, along[line * kLanes]), sum);
    }
    hn::StoreU(sum, four, column + k);
  }
  for (int c = 0; c < 3; ++c) {
    float sum = 0;
    for (int k = 0; k < 4; ++k) sum += across[k * kLanes] * column[3 * k + c];
    out[c][i] = sum;
  }
}

void SampleDeepBicubic(View<const Rgb16> photo, float unit, const Plane& x, const Plane& y,
                       Colours& out) {
  const auto near = [](float value, int size) {
    return value >= -kBicubicReach && value < static_cast<float>(size + kBicubicReach - 1);
  };
  for (int first = 0; first < kTileArea; first += kLanes) {
    float taps[2][4 * kLanes], floors[2][kLanes];
    for (int axis = 0; axis < 2; ++axis) {
      const auto at = hn::Load(d, &(axis == 0 ? x : y)[first]);
      hn::StoreU(hn::Floor(at), d, floors[axis]);
      const Weights weights = CubicWeights(hn::Sub(at, hn::Floor(at)), axis == 0 ? unit : 1);
      for (int k = 0; k < 4; ++k) hn::StoreU(weights.tap[k], d, &taps[axis][k * kLanes]);
    }
    for (int lane = 0, i = first; lane < kLanes; ++lane, ++i) {
      if (!near(x[i], photo.width) || !near(y[i], photo.height)) {
        for (Plane& plane : out) plane[i] = 0;
        continue;
      }
      const int left = static_cast<int>(floors[0][lane]) - 1,
                top = static_cast<int>(floors[1][lane]) - 1;
      if (left >= 0 && top >= 0 && left + 4 <= photo.width && top + 4 <= photo.height) {
        FilterDeep(&photo(left, top).r, 3 * photo.stride, &taps[0][lane], &taps[1][lane], i, out);
      } else {
        uint16_t copy[4][16];
        CopyNeighbours(photo, left, top, copy);
        FilterDeep(&copy[0][0], 16, &taps[0][lane], &taps[1][lane], i, out);
      }
    }
  }
}

void SampleBicubic(PhotoView photo, const Plane& x, const Plane& y, Colours& out) {
  const auto* pixels = &photo.data->r;
  const ptrdiff_t stride = 3 * photo.stride;
  const auto within = [&](Vector value, int least, int most) HWY_ATTR {
    return hn::And(hn::Ge(value, hn::Set(d, static_cast<float>(least))),
                   hn::Lt(value, hn::Set(d, static_cast<float>(most))));
  };
  for (int i = 0; i < kTileArea; i += kLanes) {
    auto at_x = hn::Load(d, &x[i]), at_y = hn::Load(d, &y[i]);
    float* const colours[3] = {&out[0][i], &out[1][i], &out[2][i]};
    // A row's load runs on for two pixels past the four that count.
    if (hn::AllTrue(d,
                    hn::And(within(at_x, 1, photo.width - 4), within(at_y, 1, photo.height - 2)))) {
      const auto left = hn::ConvertTo(di, at_x), top = hn::ConvertTo(di, at_y);
      alignas(64) int32_t offsets[kLanes];
      hn::Store(hn::Add(hn::Mul(top, hn::Set(di, static_cast<int32_t>(photo.stride))), left), di,
                offsets);
      const uint8_t* corner = pixels - stride - 3;
      // A tile reads more rows than the processor follows by itself. This is for the next but one.
      hwy::Prefetch(corner + ptrdiff_t{3} * offsets[0] + 3 * stride + kAhead);
      Filter(
          [&](int lane, int line) { return corner + ptrdiff_t{3} * offsets[lane] + line * stride; },
          hn::Sub(at_x, hn::ConvertTo(d, left)), hn::Sub(at_y, hn::ConvertTo(d, top)), colours);
      continue;
    }
    const auto near = hn::And(within(at_x, -kBicubicReach, photo.width + kBicubicReach - 1),
                              within(at_y, -kBicubicReach, photo.height + kBicubicReach - 1));
    if (!hn::AllFalse(d, near)) {
      at_x = hn::IfThenElseZero(near, at_x);
      at_y = hn::IfThenElseZero(near, at_y);
      const auto left = hn::Floor(at_x), top = hn::Floor(at_y);
      alignas(64) int32_t lefts[kLanes], tops[kLanes];
      hn::Store(hn::ConvertTo(di, left), di, lefts);
      hn::Store(hn::ConvertTo(di, top), di, tops);
      uint8_t copies[kLanes][4][16] = {};
      for (int lane = 0; lane < kLanes; ++lane) {
        CopyNeighbours(photo, lefts[lane] - 1, tops[lane] - 1, copies[lane]);
      }
      Filter([&](int lane, int line) { return &copies[lane][line][0]; }, hn::Sub(at_x, left),
             hn::Sub(at_y, top), colours);
    }
    for (float* colour : colours)
      hn::Store(hn::IfThenElseZero(near, hn::Load(d, colour)), d, colour);
  }
}

}  // namespace panoloom::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace panoloom::simd {

HWY_EXPORT(SampleDeepBicubic);
void SampleDeepBicubic(View<const Rgb16> photo, float unit, const Plane& x, const Plane& y,
                       Colours& out) {
  HWY_DYNAMIC_DISPATCH(SampleDeepBicubic)(photo, unit, x, y, out);
}

HWY_EXPORT(SampleBicubic);
void SampleBicubic(PhotoView photo, const Plane& x, const Plane& y, Colours& out) {
  HWY_DYNAMIC_DISPATCH(SampleBicubic)(photo, x, y, out);
}

}  // namespace panoloom::simd
#endif
