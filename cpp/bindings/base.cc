#include "bindings/pickle.h"
#include "panoloom/base/context.h"
#include "panoloom/base/reduce.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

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

void BindBase(py::module_& m) {
  // Python hears Ctrl-C only when it is asked.
  py::class_<Context>(m, "Context")
      .def(py::init([](int threads) {
             return std::make_unique<Context>(threads, [](size_t, size_t) {
               const py::gil_scoped_acquire locked;
               if (PyErr_CheckSignals() != 0) throw py::error_already_set();
             });
           }),
           "threads"_a);

  py::class_<Mask>(m, "Mask")
      .def(py::init())
      .def(py::init([](const Array<uint8_t>& marked, int factor) {
             if (marked.ndim() != 2) throw std::invalid_argument("a mask must be height x width");
             const int width = static_cast<int>(marked.shape(1)),
                       height = static_cast<int>(marked.shape(0));
             const py::gil_scoped_release unlocked;
             return Mask({marked.data(), width, height, width}, factor);
           }),
           "marked"_a, "factor"_a);

  py::class_<Reduced>(m, "Reduced")
      .def(Pickled<Reduced>())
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
  // glibc keeps freed memory for the thread that used it, where a later stage cannot reach it.
  m.def(
      "return_freed_memory",
      [] {
#ifdef __GLIBC__
        malloc_trim(0);
#endif
      },
      Unlocked());
  m.def("working_factor", &WorkingFactor, "width"_a, "height"_a);
  m.def("proxy_factor", &ProxyFactor, "width"_a, "height"_a);
  m.def("make_proxy", &MakeProxy, "working"_a, Unlocked());
}

}  // namespace panoloom::bindings
