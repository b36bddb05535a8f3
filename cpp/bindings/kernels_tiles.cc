// Kernels on tiles. In Python a Plane is a float32 array of height x width, and Planes are several
// stacked. They are copied in and out, as NumPy does not align its arrays as they need.
#include <cstring>

#include "bindings/kernels.h"
#include "panoloom/warp/sample_simd.h"
#include "panoloom/warp/tile_simd.h"

namespace panoloom::bindings {
namespace {

using Floats = Array<float>;

std::vector<Plane> ToPlanes(const Floats& array) {
  std::vector<Plane> planes(array.size() / kTileArea);
  if (planes.empty() || array.size() % kTileArea != 0) {
    throw std::invalid_argument("the array is not a tile");
  }
  std::memcpy(planes[0].data(), array.data(), array.nbytes());
  return planes;
}

Plane ToPlane(const Floats& array) { return ToPlanes(array)[0]; }

Floats ToArray(const Plane& plane) { return Floats({kTileHeight, kTileWidth}, plane.data()); }

Floats ToArray(const std::vector<Plane>& planes) {
  return Floats({static_cast<int>(planes.size()), kTileHeight, kTileWidth}, planes[0].data());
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
  m.attr("SAMPLE_REACH") = simd::kSampleReach;
  m.def("sample",
        [](const py::array& photo, Interpolation interpolation, const Floats& x, const Floats& y) {
          const Raster raster = RasterOf(photo, true);
          std::vector<Plane> out(raster.format.channels, Unwritten());
          simd::Sample(raster, interpolation, ToPlane(x), ToPlane(y), out);
          return ToArray(out);
        });
  m.def("correct_tones", [](const Floats& gains, float toe, float white, float peak,
                            std::array<float, 3> clipped, float unit, const Floats& offsets,
                            const Floats& values) {
    std::vector<Plane> out = ToPlanes(values);
    simd::CorrectTones(ToPlanes(gains), {toe, white, peak, clipped}, unit, ToPlanes(offsets), out);
    return ToArray(out);
  });
  m.def("correct_linear",
        [](const Floats& gains, float black, const Floats& offsets, const Floats& values) {
          Plane out = ToPlane(values);
          simd::CorrectLinear(ToPlane(gains), black, ToPlane(offsets), out);
          return ToArray(out);
        });
  // `out` is a tile of one channel.
  m.def("quantise", [](const Floats& values, bool linear, py::array& out) {
    if (out.size() != kTileArea) throw std::invalid_argument("the array is not a tile");
    simd::Quantise(ToPlane(values), RasterOf(out, linear).format, out.mutable_data());
  });
  m.def("enlarge", [](const Floats& nodes, int width, float x, float y, float step) {
    Plane out = Unwritten();
    simd::Enlarge(LeftPart(nodes, width), {x, y, step}, out);
    return ToArray(out);
  });
  m.def("insets", [](const Floats& x, const Floats& y, int width, int height) {
    Plane out = Unwritten();
    simd::Insets(ToPlane(x), ToPlane(y), width, height, out);
    return ToArray(out);
  });
  m.def("accumulate",
        [](const Floats& colours, const Floats& weights, const Floats& sums, const Floats& total) {
          auto new_sums = ToPlanes(sums);
          auto new_total = ToPlane(total);
          simd::Accumulate(ToPlanes(colours), ToPlane(weights), new_sums, new_total);
          return std::pair(ToArray(new_sums), ToArray(new_total));
        });
  m.def("normalise", [](const Floats& total, const Floats& sums) {
    auto out = ToPlanes(sums);
    simd::Normalise(ToPlane(total), out);
    return ToArray(out);
  });
  // The tile goes to the left of `out`, which may be wider.
  m.def("store", [](const Floats& colours, Array<uint8_t>& out) {
    simd::Store(ToPlanes(colours), {reinterpret_cast<Rgb*>(out.mutable_data()), kTileWidth,
                                    kTileHeight, out.shape(1)});
  });
}

}  // namespace panoloom::bindings
