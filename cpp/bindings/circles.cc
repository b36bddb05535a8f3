#include "bindings/bindings.h"
#include "panoloom/circles/find.h"
#include "panoloom/circles/rims.h"

namespace panoloom::bindings {

void BindCircles(py::module_& m) {
  m.def("find_circles", &FindCircles, "working"_a, "width"_a, "height"_a, Unlocked());
  m.def(
      "agree_on_circles",
      [](const std::vector<ValidRegion>& found, const std::vector<const Reduced*>& proxies) {
        return AgreeOnCircles(found, Present(proxies));
      },
      "found"_a, "proxies"_a, Unlocked());
  m.def(
      "unlit_cells",
      [](const Lens& lens) {
        const Image<uint8_t> marked = UnlitCells(lens);
        return py::array_t<uint8_t>({marked.Height(), marked.Width()},
                                    std::vector<py::ssize_t>{marked.Stride(), 1}, marked.Row(0));
      },
      "lens"_a);
  m.def(
      "are_back_to_back", [](const std::vector<Camera>& cameras) { return AreBackToBack(cameras); },
      "cameras"_a);
}

}  // namespace panoloom::bindings
