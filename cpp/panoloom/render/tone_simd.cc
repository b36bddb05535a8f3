#include "panoloom/render/tone_simd.h"

#include "panoloom/warp/radiance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "panoloom/render/tone_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace panoloom::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr Floats d;
constexpr int kLanes = hn::MaxLanes(d);

HWY_INLINE Vector RootOfLight(const float* samples) {
  const auto root =
      hn::Mul(hn::Max(hn::Load(d, samples), hn::Zero(d)), hn::Set(d, 1 / kRadianceWhite));
  return hn::Mul(root, root);
}

// To 0.008. A float's bits are its logarithm, but for a bow between two powers of two.
HWY_INLINE Vector Log2(Vector value) {
  const auto bits = hn::ConvertTo(d, hn::BitCast(hn::RebindToSigned<Floats>(), value));
  const auto rough = hn::MulSub(bits, hn::Set(d, 1.0F / (1 << 23)), hn::Set(d, 127));
  const auto part = hn::Sub(rough, hn::Floor(rough));
  return hn::MulAdd(hn::NegMulAdd(part, part, part), hn::Set(d, 0.3466F), rough);
}

}  // namespace

void StopsOf(ConstPlanes values, Plane& stops, float darkest, float* range) {
  // Blue counts more than for the eye, or a blue light would be brightened until it clips.
  constexpr float kShares[] = {0.3F, 0.5F, 0.2F};
  auto least = hn::Set(d, kStops), most = hn::Zero(d);
  for (int i = 0; i < kTileArea; i += kLanes) {
    auto light = hn::Zero(d);
    for (size_t c = 0; c < 3; ++c) {
      const auto root = RootOfLight(&values[c < values.size() ? c : 0][i]);
      light = hn::MulAdd(hn::Mul(root, root), hn::Set(d, kShares[c]), light);
    }
    auto own = hn::Add(Log2(light), hn::Set(d, kWhiteStop));
    own = hn::Min(hn::Max(own, hn::Set(d, darkest)), hn::Set(d, kStops - 1));
    hn::Store(own, d, &stops[i]);
    least = hn::Min(least, own), most = hn::Max(most, own);
  }
  range[0] = hn::GetLane(hn::MinOfLanes(d, least));
  range[1] = hn::GetLane(hn::MaxOfLanes(d, most));
}

void AddGains(const Plane& stops, float stop, const Plane& gains, Plane& sums) {
  for (int i = 0; i < kTileArea; i += kLanes) {
    const auto apart = hn::AbsDiff(hn::Load(d, &stops[i]), hn::Set(d, stop));
    const auto share = hn::Max(hn::Sub(hn::Set(d, 1), apart), hn::Zero(d));
    hn::Store(hn::MulAdd(share, hn::Load(d, &gains[i]), hn::Load(d, &sums[i])), d, &sums[i]);
  }
}

// Mid-grey lands as in sRGB. A toe gives the contrast of a camera's picture, and a shoulder lets
// the two stops above white fade into it.
void Develop(const Plane& gains, Plane& values) {
  constexpr float kSlope = 1.3F, kToe = 0.07F;
  for (int i = 0; i < kTileArea; i += kLanes) {
    const auto root = hn::Mul(RootOfLight(&values[i]), hn::Load(d, &gains[i]));
    const auto level =
        hn::Div(hn::Mul(hn::Mul(root, root), hn::Set(d, kSlope)), hn::Add(root, hn::Set(d, kToe)));
    const auto square = hn::Mul(level, level);
    const auto shoulder = hn::Sqrt(hn::Sqrt(hn::MulAdd(square, square, hn::Set(d, 1))));
    hn::Store(hn::Div(hn::Mul(level, hn::Set(d, 65535)), shoulder), d, &values[i]);
  }
}

void DecodeRadiance(float white, Plane& values) {
  for (int i = 0; i < kTileArea; i += kLanes) {
    const auto root = RootOfLight(&values[i]);
    hn::Store(hn::Mul(hn::Mul(root, root), hn::Set(d, white)), d, &values[i]);
  }
}

}  // namespace panoloom::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace panoloom::simd {

HWY_EXPORT(StopsOf);
std::pair<float, float> StopsOf(ConstPlanes values, Plane& stops, float darkest) {
  std::array<float, 2> range;
  HWY_DYNAMIC_DISPATCH(StopsOf)(values, stops, darkest, range.data());
  return {range[0], range[1]};
}

HWY_EXPORT(AddGains);
void AddGains(const Plane& stops, float stop, const Plane& gains, Plane& sums) {
  HWY_DYNAMIC_DISPATCH(AddGains)(stops, stop, gains, sums);
}

HWY_EXPORT(Develop);
void Develop(const Plane& gains, Plane& values) { HWY_DYNAMIC_DISPATCH(Develop)(gains, values); }

HWY_EXPORT(DecodeRadiance);
void DecodeRadiance(float white, Plane& values) {
  HWY_DYNAMIC_DISPATCH(DecodeRadiance)(white, values);
}

}  // namespace panoloom::simd
#endif
