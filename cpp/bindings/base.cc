#include "bindings/bindings.h"
#include "panoloom/base/context.h"
#include "panoloom/base/reduce.h"

namespace panoloom::bindings {

PhotoView ViewOf(const Array<uint8_t>& pixels) {
  if (pixels.ndim() != 3 || pixels.shape(2) != 3 || pixels.size() == 0 ||
      pixels.size() / 3 > INT32_MAX / 3) {
    throw std::invalid_argument("pixels must be height x width x 3");
  }
  const int width = static_cast<int>(pixels.shape(1));
  return {reinterpret_cast<const Rgb*>(pixels.data()), width, static_cast<int>(pixels.shape(0)),
          width};
}

std::vector<PhotoView> ViewsOf(const std::vector<std::optional<Array<uint8_t>>>& photos) {
  std::vector<PhotoView> views;
  views.reserve(photos.size());
  for (const auto& photo : photos) views.push_back(photo ? ViewOf(*photo) : PhotoView{});
  return views;
}

void BindBase(py::module_& m) {
  py::class_<Context>(m, "Context").def(py::init<int>(), "threads"_a);

  py::class_<Reduced>(m, "Reduced")
      .def_readonly("factor", &Reduced::factor)
      .def_property_readonly("pixels", [](const py::object& self) {
        const Image<Rgb>& image = self.cast<const Reduced&>().pixels;
        return py::array_t<uint8_t>({image.Height(), image.Width(), 3},
                                    std::vector<py::ssize_t>{3 * image.Stride(), 3, 1},
                                    &image(0, 0).r, self);
      });
  m.def(
      "shrink",
      [](const Array<uint8_t>& pixels, int factor) {
        const PhotoView view = ViewOf(pixels);
        const py::gil_scoped_release unlocked;
        return Shrink(view, factor);
      },
      "pixels"_a, "factor"_a);
  m.def("working_factor", &WorkingFactor, "width"_a, "height"_a);
  m.def("make_proxy", &MakeProxy, "working"_a, Unlocked());
}

}  // namespace panoloom::bindings
