// Kernels on rows. They write into arrays of the caller's, which must have the exact type.
#include "bindings/kernels.h"
#include "panoloom/base/pixels_simd.h"
#include "panoloom/features/sift_simd.h"
#include "panoloom/matching/nearest_simd.h"

namespace panoloom::bindings {
namespace {

using Bytes = Array<uint8_t>;
using Words = Array<uint16_t>;
using Shorts = Array<int16_t>;
using Floats = Array<float>;

template <typename T>
std::vector<const T*> RowsOf(const Array<T>& array) {
  std::vector<const T*> rows(array.shape(0));
  for (size_t y = 0; y < rows.size(); ++y) rows[y] = array.data(y);
  return rows;
}

void BindPixels(py::module_& m) {
  m.attr("ROW_SLACK") = kRowSlack;
  m.def("sum_rows", [](const Bytes& rows, int count, Words& sums) {
    simd::SumRows(RowsOf(rows), count, sums.mutable_data());
  });
  m.def("box_means", [](const Words& sums, int channels, int factor, int count, Bytes& out) {
    simd::BoxMeans(sums.data(), channels, factor, count, out.mutable_data());
  });
  m.def("luma", [](const Bytes& row, int count, Shorts& out) {
    simd::Luma(reinterpret_cast<const Rgb*>(row.data()), count, out.mutable_data());
  });
  m.def("filter_rows",
        [](const Shorts& rows, const std::vector<int16_t>& taps, int count, Shorts& out) {
          simd::FilterRows(RowsOf(rows).data(), taps, count, out.mutable_data());
        });
  m.def("sample_lattice", [](const Shorts& image, int width, const std::array<float, 6>& lattice,
                             int columns, int rows, Floats& out) {
    const auto [x, y, across_x, across_y, down_x, down_y] = lattice;
    simd::SampleLattice(LeftPart(image, width), {x, y, across_x, across_y, down_x, down_y}, columns,
                        rows, out.mutable_data());
  });
}

void BindSift(py::module_& m) {
  // `stack` is 4 Gaussians x 3 rows x columns, and the search starts at (1, 1).
  m.def("find_extrema", [](const Shorts& stack, int count, int16_t threshold) {
    const std::array rows{stack.data(0, 1, 1), stack.data(1, 1, 1), stack.data(2, 1, 1),
                          stack.data(3, 1, 1)};
    std::vector<int> columns(count + kRowSlack);
    columns.resize(simd::FindExtrema(rows, stack.shape(2), count, threshold, columns.data()));
    return columns;
  });
  m.def("polar_gradients",
        [](const Floats& samples, const Floats& weights, Floats& lengths, Floats& turns) {
          simd::PolarGradients(samples.data(), weights.data(), lengths.mutable_data(),
                               turns.mutable_data());
        });
  m.def("pool_gradients", [](const Floats& lengths, const Floats& turns, Floats& histogram) {
    simd::PoolGradients(lengths.data(), turns.data(), histogram.mutable_data());
  });
}

void BindNearest(py::module_& m) {
  m.attr("QUERY_GROUP") = simd::kQueryGroup;
  m.attr("PACKED_BLOCK") = simd::kPackedBlock;
  m.def("dot_products", [](const Bytes& queries, const Words& packed, int count, Words& out) {
    simd::DotProducts(RowsOf(queries).data(), packed.data(), count, out.mutable_data());
  });
  m.def("scan_row", [](const Words& row, int count, Words& column_best) {
    const auto [best, second] = simd::ScanRow(row.data(), count, column_best.mutable_data());
    return std::pair(best, second);
  });
}

}  // namespace

void BindRowKernels(py::module_& m) {
  BindPixels(m);
  BindSift(m);
  BindNearest(m);
}

}  // namespace panoloom::bindings
