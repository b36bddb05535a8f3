// Kernels on tiles. In Python a Plane is a float32 array of height x width and Colours is three of
// them stacked. Both are copied in and out, as NumPy does not align its arrays as they need.
#include <cstring>

#include "bindings/kernels.h"
#include "panoloom/warp/bicubic_simd.h"
#include "panoloom/warp/tile_simd.h"

namespace panoloom::bindings {
namespace {

using Floats = Array<float>;

template <typename Tile>
Tile To(const Floats& array) {
  if (array.nbytes() != sizeof(Tile)) throw std::invalid_argument("the array is not a tile");
  Tile tile;
  std::memcpy(&tile, array.data(), sizeof(Tile));
  return tile;
}

Floats ToArray(const Plane& plane) { return Floats({kTileHeight, kTileWidth}, plane.data()); }

Floats ToArray(const Colours& colours) {
  return Floats({3, kTileHeight, kTileWidth}, colours[0].data());
}

// NaN shows up whatever a kernel leaves unwritten.
Plane Unwritten() {
  Plane plane;
  plane.fill(NAN);
  return plane;
}

}  // namespace

void BindTileKernels(py::module_& m) {
  m.attr("TILE") = std::pair(kTileHeight, kTileWidth);
  m.attr("BICUBIC_REACH") = simd::kBicubicReach;
  m.def("sample_bicubic", [](const Array<uint8_t>& photo, const Floats& x, const Floats& y) {
    Colours out{Unwritten(), Unwritten(), Unwritten()};
    simd::SampleBicubic(ViewOf(photo), To<Plane>(x), To<Plane>(y), out);
    return ToArray(out);
  });
  m.def("sample_deep_bicubic", [](const Array<uint16_t>& photo, float unit, const Floats& x,
                                  const Floats& y) {
    Colours out{Unwritten(), Unwritten(), Unwritten()};
    const int width = static_cast<int>(photo.shape(1)), height = static_cast<int>(photo.shape(0));
    simd::SampleDeepBicubic({reinterpret_cast<const Rgb16*>(photo.data()), width, height, width},
                            unit, To<Plane>(x), To<Plane>(y), out);
    return ToArray(out);
  });
  m.def("correct", [](const Floats& gains, float toe, float white, float peak,
                      std::array<float, 3> clipped, const Floats& offsets, const Floats& colours) {
    auto out = To<Colours>(colours);
    simd::Correct(To<Colours>(gains), {toe, white, peak, clipped}, To<Colours>(offsets), out);
    return ToArray(out);
  });
  m.def("enlarge", [](const Floats& nodes, int width, float x, float y, float step) {
    Plane out = Unwritten();
    simd::Enlarge(LeftPart(nodes, width), {x, y, step}, out);
    return ToArray(out);
  });
  m.def("insets", [](const Floats& x, const Floats& y, int width, int height) {
    Plane out = Unwritten();
    simd::Insets(To<Plane>(x), To<Plane>(y), width, height, out);
    return ToArray(out);
  });
  m.def("accumulate",
        [](const Floats& colours, const Floats& weights, const Floats& sums, const Floats& total) {
          auto new_sums = To<Colours>(sums);
          auto new_total = To<Plane>(total);
          simd::Accumulate(To<Colours>(colours), To<Plane>(weights), new_sums, new_total);
          return std::pair(ToArray(new_sums), ToArray(new_total));
        });
  m.def("normalise", [](const Floats& total, const Floats& sums) {
    auto out = To<Colours>(sums);
    simd::Normalise(To<Plane>(total), out);
    return ToArray(out);
  });
  // The tile goes to the left of `out`, which may be wider.
  m.def("store", [](const Floats& colours, Array<uint8_t>& out) {
    simd::Store(To<Colours>(colours), {reinterpret_cast<Rgb*>(out.mutable_data()), kTileWidth,
                                       kTileHeight, out.shape(1)});
  });
}

}  // namespace panoloom::bindings
