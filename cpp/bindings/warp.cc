#include "bindings/bindings.h"
#include "panoloom/warp/crop.h"

namespace panoloom::bindings {

void BindWarp(py::module_& m) {
  using Cameras = std::vector<Camera>;

  py::enum_<Projection>(m, "Projection")
      .value("planar", Projection::kPlanar)
      .value("cylindrical", Projection::kCylindrical)
      .value("spherical", Projection::kSpherical)
      .value("mercator", Projection::kMercator)
      .value("transverse_mercator", Projection::kTransverseMercator)
      .value("panini", Projection::kPanini)
      .value("stereographic", Projection::kStereographic)
      .value("fisheye", Projection::kFisheye);

  py::class_<Surface>(m, "Surface")
      .def(py::init<Projection, Mat3>(), "projection"_a,
           "world_from_view"_a = Mat3(Mat3::Identity()))
      .def("places",
           [](const Surface& surface, const Rows<3>& rays) {
             return MapRows<3, 2>(rays, [&](const Vec3& ray) { return surface.Place(ray); });
           })
      .def(
          "bounds",
          [](const Surface& surface, const Cameras& cameras) {
            Rows<4> all(cameras.size(), 4);
            for (int i = 0; i < all.rows(); ++i) {
              const auto [left, top, right, bottom] = surface.BoundsOf(cameras[i]);
              all.row(i) << left, top, right, bottom;
            }
            return all;
          },
          Unlocked());

  py::class_<Canvas>(m, "Canvas")
      .def(py::init<Surface, double, Vec2, int, int>(), "surface"_a, "scale"_a, "corner"_a,
           "width"_a, "height"_a)
      .def("to_world",
           [](const Canvas& canvas, const Rows<2>& pixels) {
             return MapRows<2, 3>(pixels, [&](const Vec2& pixel) { return canvas.ToWorld(pixel); });
           })
      .def("to_pixel", [](const Canvas& canvas, const Rows<3>& rays) {
        return MapRows<3, 2>(rays, [&](const Vec3& ray) { return canvas.ToPixel(ray); });
      });

  m.def(
      "clean_rectangle",
      [](const Canvas& canvas, const Cameras& cameras, const Context& context) {
        const auto [x, y, width, height] = CleanRectangle(canvas, cameras, context);
        return std::tuple(x, y, width, height);
      },
      "canvas"_a, "cameras"_a, "context"_a, Unlocked());
}

}  // namespace panoloom::bindings
