#include "panoloom/brackets/merge_simd.h"

#include "panoloom/warp/radiance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "panoloom/brackets/merge_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace panoloom::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void AddShot(ConstPlanes values, float full_scale, const float* lights, float exposure,
             const Plane& trust, const Plane& insets, Planes sums, Plane& total) {
  // In grey levels of the strongest channel: where a shot's weight rises, and where it falls.
  constexpr float kRiseFrom = 2, kRiseTo = 40, kFallFrom = 200, kFallTo = 248;
  // Where all are black the brightest counts, and where all are burnt the darkest.
  constexpr float kWhenBlack = 0.02F, kWhenBurnt = 1e-6F;
  const hn::CappedTag<float, 16> d;
  const auto zero = hn::Zero(d), one = hn::Set(d, 1);
  const auto ramp = [&](auto value, float from, float to) HWY_ATTR {
    const auto along = hn::MulAdd(value, hn::Set(d, 255 / full_scale / (to - from)),
                                  hn::Set(d, from / (from - to)));
    return hn::Min(hn::Max(along, zero), one);
  };
  const auto last = hn::Set(d, kLights - 1), per_unit = hn::Set(d, (kLights - 1) / full_scale);
  for (size_t i = 0; i < kTileArea; i += hn::Lanes(d)) {
    auto top = zero;
    for (const Plane& plane : values) top = hn::Max(top, hn::Load(d, &plane[i]));
    const auto rise = hn::Max(ramp(top, kRiseFrom, kRiseTo), hn::Set(d, kWhenBlack));
    const auto both = hn::Mul(rise, ramp(top, kFallTo, kFallFrom));
    auto weight = hn::MulAdd(hn::Mul(both, both), hn::Set(d, exposure),
                             hn::Set(d, kWhenBurnt / (exposure * exposure)));
    weight = hn::Mul(weight, hn::Load(d, &trust[i]));
    weight = hn::IfThenElseZero(hn::Gt(hn::Load(d, &insets[i]), zero), weight);
    hn::Store(hn::Add(hn::Load(d, &total[i]), weight), d, &total[i]);
    weight = hn::Mul(weight, hn::Set(d, 1 / exposure));
    for (size_t c = 0; c < sums.size(); ++c) {
      const auto entry =
          hn::Min(hn::Max(hn::Mul(hn::Load(d, &values[c][i]), per_unit), zero), last);
      const auto light = hn::GatherIndex(d, lights, hn::NearestInt(entry));
      hn::Store(hn::MulAdd(light, weight, hn::Load(d, &sums[c][i])), d, &sums[c][i]);
    }
  }
}

void EncodeRadiance(const Plane& total, Planes sums) {
  const hn::CappedTag<float, 16> d;
  for (size_t i = 0; i < kTileArea; i += hn::Lanes(d)) {
    const auto scale = hn::Div(hn::Set(d, 1), hn::Max(hn::Load(d, &total[i]), hn::Set(d, 1e-30F)));
    for (Plane& sum : sums) {
      const auto root = hn::Sqrt(hn::Sqrt(hn::Mul(hn::Load(d, &sum[i]), scale)));
      hn::Store(hn::Mul(root, hn::Set(d, kRadianceWhite)), d, &sum[i]);
    }
  }
}

}  // namespace panoloom::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace panoloom::simd {

HWY_EXPORT(AddShot);
void AddShot(ConstPlanes values, float full_scale, const float* lights, float exposure,
             const Plane& trust, const Plane& insets, Planes sums, Plane& total) {
  HWY_DYNAMIC_DISPATCH(AddShot)(values, full_scale, lights, exposure, trust, insets, sums, total);
}

HWY_EXPORT(EncodeRadiance);
void EncodeRadiance(const Plane& total, Planes sums) {
  HWY_DYNAMIC_DISPATCH(EncodeRadiance)(total, sums);
}

}  // namespace panoloom::simd
#endif
