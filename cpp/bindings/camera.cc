#include "panoloom/camera/camera.h"

#include "bindings/spline.h"
#include "panoloom/camera/overlaps.h"

namespace panoloom::bindings {

void BindCamera(py::module_& m) {
  py::class_<ValidRegion>(m, "ValidRegion")
      .def(py::init())
      .def(py::init(
               [](const Vec2& top_left, const Vec2& bottom_right, const Vec2& centre,
                  double radius) { return ValidRegion{top_left, bottom_right, centre, radius}; }),
           "top_left"_a, "bottom_right"_a, "centre"_a, "radius"_a)
      .def_readonly("top_left", &ValidRegion::top_left)
      .def_readonly("bottom_right", &ValidRegion::bottom_right)
      .def_readonly("centre", &ValidRegion::centre)
      .def_readonly("radius", &ValidRegion::radius)
      .def("insets", [](const ValidRegion& region, const Rows<2>& pixels) {
        Eigen::VectorXd insets(pixels.rows());
        for (int i = 0; i < pixels.rows(); ++i) insets[i] = region.Inset(pixels.row(i).transpose());
        return insets;
      });

  py::class_<Lens>(m, "Lens")
      .def(py::init([](int width, int height, double focal, bool fisheye, double k1, double k2,
                       const Vec2& shift, const ValidRegion& valid) {
             return Lens{width, height, fisheye ? LensKind::kFisheye : LensKind::kRectilinear,
                         focal, k1,     k2,
                         shift, valid};
           }),
           "width"_a, "height"_a, "focal"_a, "fisheye"_a = false, "k1"_a = 0.0, "k2"_a = 0.0,
           "shift"_a = Vec2(0, 0), "valid"_a = ValidRegion())
      .def_readonly("width", &Lens::width)
      .def_readonly("height", &Lens::height)
      .def_readonly("focal", &Lens::focal)
      .def_readonly("k1", &Lens::k1)
      .def_readonly("k2", &Lens::k2)
      .def_readonly("shift", &Lens::shift)
      .def_readonly("valid", &Lens::valid)
      .def_property_readonly("fisheye",
                             [](const Lens& lens) { return lens.kind == LensKind::kFisheye; })
      .def_property_readonly("circular", &Lens::IsCircular)
      .def_property_readonly("view_middle", &Lens::ViewMiddle)
      .def_property_readonly("view_radius", &Lens::ViewRadius)
      .def_property_readonly("radius", &Lens::Radius);

  // Each bump is a row: its centre, its axis, its width and its shift.
  py::class_<Repair>(m, "Repair")
      .def(py::init([](const Rows<7>& rows, int width, int height) {
             std::vector<Bump> bumps;
             for (const auto& row : rows.rowwise()) {
               bumps.push_back({{row[0], row[1]}, {row[2], row[3]}, row[4], {row[5], row[6]}});
             }
             return Repair(std::move(bumps), width, height);
           }),
           "bumps"_a, "width"_a, "height"_a)
      .def_property_readonly("bumps", [](const Repair& repair) {
        const std::vector<Bump> bumps = repair.Bumps();
        Rows<7> rows(bumps.size(), 7);
        for (int k = 0; k < rows.rows(); ++k) {
          rows.row(k) << bumps[k].centre.transpose(), bumps[k].axis.transpose(), bumps[k].width,
              bumps[k].shift.transpose();
        }
        return rows;
      });

  py::class_<Camera>(m, "Camera")
      .def(py::init([](const Lens& lens, const Mat3& camera_from_world,
                       const std::optional<Array<double>>& warp,
                       const std::optional<Repair>& repair) {
             Camera camera(lens, camera_from_world);
             camera.warp = ToSpline<2>(warp);
             camera.repair = repair.value_or(Repair());
             return camera;
           }),
           "lens"_a, "camera_from_world"_a, "warp"_a = py::none(), "repair"_a = py::none())
      .def(
          "masked",
          [](Camera camera, const Mask& excluded, const Mask& kept, double margin) {
            camera.excluded = excluded;
            camera.kept = kept;
            camera.margin = margin;
            return camera;
          },
          "excluded"_a, "kept"_a, "margin"_a)
      .def("outline",
           [](const Camera& camera, int per_side) {
             const std::vector<Vec3> rays = camera.Outline(std::max(per_side, 1));
             return Rows<3>(Rows<3>::Map(rays[0].data(), std::ssize(rays), 3));
           })
      .def("sees",
           [](const Camera& camera, const Rows<3>& rays) {
             Eigen::Matrix<bool, Eigen::Dynamic, 1> seen(rays.rows());
             for (int i = 0; i < rays.rows(); ++i) seen[i] = camera.Sees(rays.row(i).transpose());
             return seen;
           })
      .def_readonly("lens", &Camera::lens)
      .def_readonly("repair", &Camera::repair)
      .def_property_readonly("camera_from_world",
                             [](const Camera& c) { return c.CameraFromWorld(); })
      .def_property_readonly("warp", [](const Camera& camera) { return ToArray(camera.warp); })
      .def("to_world",
           [](const Camera& camera, const Rows<2>& pixels) {
             return MapRows<2, 3>(pixels, [&](const Vec2& pixel) { return camera.ToWorld(pixel); });
           })
      .def("to_pixel", [](const Camera& camera, const Rows<3>& rays) {
        return MapRows<3, 2>(rays, [&](const Vec3& ray) { return camera.ToPixel(ray); });
      });

  m.def(
      "distinct_overlaps",
      [](const std::vector<Camera>& cameras) {
        std::vector<std::tuple<int, int, double>> pairs;
        for (const auto& [a, b, share] : DistinctOverlaps(cameras, 0))
          pairs.emplace_back(a, b, share);
        return pairs;
      },
      "cameras"_a, Unlocked());
}

}  // namespace panoloom::bindings
