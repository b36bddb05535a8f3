#include "panoloom/render/render.h"

#include "bindings/pickle.h"

namespace panoloom::bindings {
namespace {

// Checks that the samples of each row lie side by side.
void CheckRows(const py::array& array, py::ssize_t least_channels, py::ssize_t most_channels) {
  const py::ssize_t item = array.itemsize();
  if (array.ndim() != 3 || array.shape(2) < least_channels || array.shape(2) > most_channels ||
      (reinterpret_cast<uintptr_t>(array.data()) | array.strides(0)) % item != 0 ||
      (array.shape(2) > 1 && array.strides(2) != item) ||
      (array.shape(1) > 1 && array.strides(1) != item * array.shape(2)) ||
      !(array.dtype().equal(py::dtype::of<uint8_t>()) ||
        array.dtype().equal(py::dtype::of<uint16_t>()))) {
    throw std::invalid_argument("pixels must be rows of 8-bit or 16-bit samples");
  }
}

Raster RasterOf(const py::array& pixels, int white) {
  CheckRows(pixels, 3, 3);
  if ((pixels.flags() & py::array::c_style) == 0 || pixels.size() > INT32_MAX || white < 1) {
    throw std::invalid_argument("a photo must lie in one piece");
  }
  const int width = static_cast<int>(pixels.shape(1)), height = static_cast<int>(pixels.shape(0));
  if (pixels.itemsize() == 1)
    return {{static_cast<const Rgb*>(pixels.data()), width, height, width}};
  return {{}, {static_cast<const Rgb16*>(pixels.data()), width, height, width}, white};
}

Target TargetOf(py::array& out, int white) {
  CheckRows(out, 1, 4);
  if (white < 1) throw std::invalid_argument("white must be 1 or more");
  return {out.mutable_data(), static_cast<int>(out.shape(1)), static_cast<int>(out.shape(0)),
          out.strides(0),     static_cast<int>(out.shape(2)), out.itemsize() == 2 ? white : 0};
}

Plan MakePlan(const std::vector<const Reduced*>& proxies, const std::vector<Camera>& cameras,
              const std::vector<Exposure>& exposures, const std::vector<double>& sharpness,
              const Surface& surface, SeamMethod seams, Blend blend, std::optional<int> bands,
              const Context& context) {
  const py::gil_scoped_release unlocked;
  return PlanPicture(Present(proxies), cameras, exposures, sharpness, surface,
                     {seams, blend, bands}, context);
}

}  // namespace

void BindRender(py::module_& m) {
  py::enum_<SeamMethod>(m, "SeamMethod")
      .value("graphcut", SeamMethod::kGraphCut)
      .value("dp", SeamMethod::kPath)
      .value("nearest", SeamMethod::kNearest);
  py::enum_<Blend>(m, "Blend")
      .value("multiband", Blend::kMultiband)
      .value("linear", Blend::kLinear)
      .value("none", Blend::kNone);

  // `white` is the value of white in 16-bit samples, coming in and going out.
  py::class_<Plan>(m, "Plan")
      .def(py::init(&MakePlan), "proxies"_a, "cameras"_a, "exposures"_a, "sharpness"_a, "surface"_a,
           "seams"_a, "blend"_a, "bands"_a, "context"_a)
      .def(Pickled<Plan>())
      .def("only",
           [](const Plan& plan, const std::vector<int>& photos) {
             Plan part{plan.grid, plan.blend};
             for (const int photo : photos) part.parts.push_back(plan.parts.at(photo));
             return part;
           })
      .def(
          "photos_for",
          [](const Plan& plan, const Canvas& canvas, int left, int top, int width, int height) {
            return PhotosFor(plan, canvas, {left, top, width, height});
          },
          "canvas"_a, "left"_a, "top"_a, "width"_a, "height"_a, Unlocked())
      .def(
          "render",
          [](const Plan& plan, const Canvas& canvas, const std::map<int, py::array>& photos,
             int white, int left, int top, py::array out, const Context& context) {
            std::map<int, Raster> rasters;
            for (const auto& [photo, pixels] : photos) rasters[photo] = RasterOf(pixels, white);
            const Target target = TargetOf(out, white);
            const py::gil_scoped_release unlocked;
            Render(plan, canvas, rasters, left, top, target, context);
          },
          "canvas"_a, "photos"_a, "white"_a, "left"_a, "top"_a, "out"_a.noconvert(), "context"_a)
      .def(
          "render_layer",
          [](const Plan& plan, const Canvas& canvas, int photo, const py::array& pixels, int white,
             int left, int top, py::array out, const Context& context) {
            const Raster raster = RasterOf(pixels, white);
            const Target target = TargetOf(out, white);
            const py::gil_scoped_release unlocked;
            RenderLayer(plan, canvas, photo, raster, left, top, target, context);
          },
          "canvas"_a, "photo"_a, "pixels"_a, "white"_a, "left"_a, "top"_a, "out"_a.noconvert(),
          "context"_a)
      .def(
          "owners",
          [](const Plan& plan, const Canvas& canvas, int left, int top, int width, int height,
             const Context& context) {
            Array<int32_t> out({height, width});
            const View<int32_t> view{out.mutable_data(), width, height, width};
            {
              const py::gil_scoped_release unlocked;
              RenderOwners(plan, canvas, left, top, view, context);
            }
            return out;
          },
          "canvas"_a, "left"_a, "top"_a, "width"_a, "height"_a, "context"_a);
}

}  // namespace panoloom::bindings
