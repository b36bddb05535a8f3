#include "panoloom/brackets/merge_simd.h"

#include "panoloom/warp/radiance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "panoloom/brackets/merge_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace panoloom::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename T, int kChannels>
void LoadAs(const Raster& photo, int left, int top, Planes out) {
  const hn::CappedTag<float, 16> d;
  const hn::RebindToSigned<decltype(d)> whole;
  const hn::Rebind<T, decltype(d)> narrow;
  for (int y = 0; y < kTileHeight; ++y) {
    for (int x = 0; x < kTileWidth; x += static_cast<int>(hn::Lanes(d))) {
      const T* in = photo.At<T>(left + x, top + y);
      hn::Vec<decltype(narrow)> samples[3];
      if constexpr (kChannels == 3) {
        hn::LoadInterleaved3(narrow, in, samples[0], samples[1], samples[2]);
      } else {
        samples[0] = hn::LoadU(narrow, in);
      }
      for (int c = 0; c < kChannels; ++c) {
        hn::Store(hn::ConvertTo(d, hn::PromoteTo(whole, samples[c])), d,
                  &out[c][y * kTileWidth + x]);
      }
    }
  }
}

void LoadTile(const Raster& photo, int left, int top, Planes out) {
  const bool bytes = photo.format.type == SampleType::kUint8;
  const auto grey = bytes ? LoadAs<uint8_t, 1> : LoadAs<uint16_t, 1>;
  const auto colour = bytes ? LoadAs<uint8_t, 3> : LoadAs<uint16_t, 3>;
  (out.size() == 1 ? grey : colour)(photo, left, top, out);
}

void AddShot(ConstPlanes values, float full_scale, const float* lights, float exposure,
             float least_rise, const Plane& trust, const Plane& insets, Planes sums, Plane& total) {
  // In grey levels: where a shot's weight rises with its mean channel, which noise sways least, and
  // where it falls with its strongest.
  constexpr float kRiseFrom = 2, kRiseTo = 40, kFallFrom = 200, kFallTo = 248;
  // Where all are burnt, the darkest counts.
  constexpr float kWhenBurnt = 1e-6F;
  const hn::CappedTag<float, 16> d;
  const auto zero = hn::Zero(d), one = hn::Set(d, 1);
  const auto ramp = [&](auto value, float from, float to) HWY_ATTR {
    const auto along = hn::MulAdd(value, hn::Set(d, 255 / full_scale / (to - from)),
                                  hn::Set(d, from / (from - to)));
    return hn::Min(hn::Max(along, zero), one);
  };
  const auto last = hn::Set(d, kLights - 1), per_unit = hn::Set(d, (kLights - 1) / full_scale);
  for (size_t i = 0; i < kTileArea; i += hn::Lanes(d)) {
    const auto red = hn::Load(d, &values.front()[i]), blue = hn::Load(d, &values.back()[i]);
    const auto green = hn::Load(d, &values[values.size() / 2][i]);
    const auto top = hn::Max(hn::Max(red, green), blue), sum = hn::Add(hn::Add(red, green), blue);
    const auto rise = hn::Max(ramp(sum, 3 * kRiseFrom, 3 * kRiseTo), hn::Set(d, least_rise));
    const auto both = hn::Mul(rise, ramp(top, kFallTo, kFallFrom));
    auto weight = hn::MulAdd(hn::Mul(both, both), hn::Set(d, exposure),
                             hn::Set(d, kWhenBurnt / (exposure * exposure)));
    const auto wanted =
        hn::NegMulAdd(hn::Load(d, &total[i]), hn::Set(d, 2 / (kAmple * exposure)), hn::Set(d, 2));
    weight = hn::Mul(weight, hn::Mul(hn::Min(hn::Max(wanted, zero), one), hn::Load(d, &trust[i])));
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

HWY_EXPORT(LoadTile);
void LoadTile(const Raster& photo, int left, int top, Planes out) {
  HWY_DYNAMIC_DISPATCH(LoadTile)(photo, left, top, out);
}

HWY_EXPORT(AddShot);
void AddShot(ConstPlanes values, float full_scale, const float* lights, float exposure,
             float least_rise, const Plane& trust, const Plane& insets, Planes sums, Plane& total) {
  HWY_DYNAMIC_DISPATCH(AddShot)(values, full_scale, lights, exposure, least_rise, trust, insets,
                                sums, total);
}

HWY_EXPORT(EncodeRadiance);
void EncodeRadiance(const Plane& total, Planes sums) {
  HWY_DYNAMIC_DISPATCH(EncodeRadiance)(total, sums);
}

}  // namespace panoloom::simd
#endif
