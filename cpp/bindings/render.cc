#include "panoloom/render/render.h"

#include "bindings/spline.h"
#include "panoloom/compose/gain.h"
#include "panoloom/compose/selection.h"
#include "panoloom/warp/crop.h"

namespace panoloom::bindings {
namespace {

using Cameras = std::vector<Camera>;
using ProxyList = std::vector<const Reduced*>;

void BindCanvas(py::module_& m) {
  py::enum_<Projection>(m, "Projection")
      .value("planar", Projection::kPlanar)
      .value("cylindrical", Projection::kCylindrical)
      .value("spherical", Projection::kSpherical);
  py::class_<Canvas>(m, "Canvas")
      .def(py::init<Projection, double, Vec2, int, int>(), "projection"_a, "scale"_a, "corner"_a,
           "width"_a, "height"_a)
      .def("to_world",
           [](const Canvas& canvas, const Rows<2>& pixels) {
             return MapRows<2, 3>(pixels, [&](const Vec2& pixel) { return canvas.ToWorld(pixel); });
           })
      .def("to_pixel", [](const Canvas& canvas, const Rows<3>& rays) {
        return MapRows<3, 2>(rays, [&](const Vec3& ray) { return canvas.ToPixel(ray); });
      });
  m.def(
      "surface_bounds",
      [](Projection projection, const Cameras& cameras) {
        Rows<4> all(cameras.size(), 4);
        for (int i = 0; i < all.rows(); ++i) {
          const auto [left, top, right, bottom] = SurfaceBounds(projection, cameras[i]);
          all.row(i) << left, top, right, bottom;
        }
        return all;
      },
      "projection"_a, "cameras"_a, Unlocked());
  m.def(
      "clean_rectangle",
      [](const Canvas& canvas, const Cameras& cameras, const Context& context) {
        const auto [x, y, width, height] = CleanRectangle(canvas, cameras, context);
        return std::tuple(x, y, width, height);
      },
      "canvas"_a, "cameras"_a, "context"_a, Unlocked());
}

void BindExposure(py::module_& m) {
  py::class_<Exposure>(m, "Exposure")
      .def(py::init())
      .def(py::init([](const Vec3& log_gain, const Vec3& falloff,
                       const std::optional<Array<double>>& local, double toe, double white) { return Exposure{log_gain, falloff, ToSpline<3>(local), toe, white}; }), "log_gain"_a, "falloff"_a, "local"_a, "toe"_a, "white"_a) .def_readonly("white", &Exposure::white)
      .def_readonly("log_gain", &Exposure::log_gain)
      .def_readonly("falloff", &Exposure::falloff)
      .def_readonly("toe", &Exposure::toe)
      .def_property_readonly("local",
                             [](const Exposure& exposure) { return ToArray(exposure.local); });
  m.def(
      "solve_exposures",
      [](const ProxyList& proxies, const Cameras& cameras, const std::vector<int>& lens_groups,
         const std::vector<bool>& drawn, const Context& context) {
        return SolveExposures(Present(proxies), cameras, lens_groups, drawn, context);
      },
      "proxies"_a, "cameras"_a, "lens_groups"_a, "drawn"_a, "context"_a, Unlocked());
  m.def(
      "solve_gains",
      [](const ProxyList& proxies, const Cameras& cameras, const Context& context) {
        return SolveGains(Present(proxies), cameras, {}, context);
      },
      "proxies"_a, "cameras"_a, "context"_a, Unlocked());
  m.def(
      "choose_drawn",
      [](const Cameras& cameras, const std::vector<double>& qualities) {
        return ChooseDrawn(cameras, qualities);
      },
      "cameras"_a, "qualities"_a, Unlocked());
}

}  // namespace

void BindRender(py::module_& m) {
  BindCanvas(m);
  BindExposure(m);
  py::enum_<SeamMethod>(m, "SeamMethod")
      .value("graphcut", SeamMethod::kGraphCut)
      .value("dp", SeamMethod::kPath)
      .value("nearest", SeamMethod::kNearest);
  py::enum_<Blend>(m, "Blend")
      .value("multiband", Blend::kMultiband)
      .value("linear", Blend::kLinear)
      .value("none", Blend::kNone);
  py::class_<Plan>(m, "Plan")
      .def(py::init([](const ProxyList& proxies, const Cameras& cameras,
                       const std::vector<Exposure>& exposures, const std::vector<double>& sharpness,
                       Projection projection, SeamMethod seams, Blend blend,
                       std::optional<int> bands, const Context& context) {
             const py::gil_scoped_release unlocked;
             return PlanPicture(Present(proxies), cameras, exposures, sharpness, projection,
                                {seams, blend, bands}, context);
           }),
           "proxies"_a, "cameras"_a, "exposures"_a, "sharpness"_a, "projection"_a, "seams"_a,
           "blend"_a, "bands"_a, "context"_a)
      .def(
          "photos_for",
          [](const Plan& plan, const Canvas& canvas, int left, int top, int width, int height) {
            return PhotosFor(plan, canvas, {left, top, width, height});
          },
          "canvas"_a, "left"_a, "top"_a, "width"_a, "height"_a)
      .def(
          "render",
          [](const Plan& plan, const Canvas& canvas,
             const std::vector<std::optional<Array<uint8_t>>>& photos, int left, int top,
             py::array_t<uint8_t> out, const Context& context) {
            if (out.ndim() != 3 || out.shape(2) != 3 || out.strides(2) != 1 ||
                out.strides(1) != 3 || out.strides(0) % 3 != 0) {
              throw std::invalid_argument("out must be rows of RGB pixels");
            }
            const View<Rgb> view{reinterpret_cast<Rgb*>(out.mutable_data()),
                                 static_cast<int>(out.shape(1)), static_cast<int>(out.shape(0)),
                                 out.strides(0) / 3};
            const std::vector<PhotoView> views = ViewsOf(photos);
            const py::gil_scoped_release unlocked;
            Render(plan, canvas, views, left, top, view, context);
          },
          "canvas"_a, "photos"_a, "left"_a, "top"_a, "out"_a.noconvert(), "context"_a);
}

}  // namespace panoloom::bindings
