#include "bindings/spline.h"
#include "panoloom/compose/gain.h"
#include "panoloom/compose/radiance_exposure.h"

namespace panoloom::bindings {

void BindCompose(py::module_& m) {
  using Cameras = std::vector<Camera>;
  using ProxyList = std::vector<const Reduced*>;

  py::class_<Shading>(m, "Shading")
      .def(py::init([](const Array<double>& field, double background) {
             return Shading{ToSpline<2>(field), background};
           }),
           "field"_a, "background"_a)
      .def_readonly("background", &Shading::background)
      .def_property_readonly("field",
                             [](const Shading& shading) { return ToArray(shading.field); });
  py::class_<Exposure>(m, "Exposure")
      .def(py::init())
      .def(py::init([](const Vec3& log_gain, const Vec3& falloff,
                       const std::optional<Array<double>>& local, double toe, double white,
                       const Vec3& clipped, bool linear, const std::vector<Shading>& shading) {
             return Exposure{log_gain, falloff, ToSpline<3>(local), toe, white, clipped,
                             linear,   shading};
           }),
           "log_gain"_a, "falloff"_a, "local"_a, "toe"_a, "white"_a, "clipped"_a, "linear"_a,
           "shading"_a = std::vector<Shading>())
      .def_readonly("shading", &Exposure::shading)
      .def_readonly("linear", &Exposure::linear)
      .def_readonly("clipped", &Exposure::clipped)
      .def_readonly("white", &Exposure::white)
      .def_readonly("log_gain", &Exposure::log_gain)
      .def_readonly("falloff", &Exposure::falloff)
      .def_readonly("toe", &Exposure::toe)
      .def_property_readonly("local",
                             [](const Exposure& exposure) { return ToArray(exposure.local); });
  m.def(
      "solve_exposures",
      [](const ProxyList& proxies, const Cameras& cameras, const std::vector<int>& lens_groups,
         const std::vector<bool>& drawn, const Context& context, bool flat, bool radiance) {
        if (radiance)
          return SolveRadianceExposures(Present(proxies), cameras, lens_groups, drawn, flat,
                                        context);
        const auto solve = flat ? SolveFlatExposures : SolveExposures;
        return solve(Present(proxies), cameras, lens_groups, drawn, context);
      },
      "proxies"_a, "cameras"_a, "lens_groups"_a, "drawn"_a, "context"_a, "flat"_a = false,
      "radiance"_a = false, Unlocked());
  m.def(
      "solve_gains",
      [](const ProxyList& proxies, const Cameras& cameras, const Context& context) {
        return SolveGains(Present(proxies), cameras, {}, context);
      },
      "proxies"_a, "cameras"_a, "context"_a, Unlocked());
}

}  // namespace panoloom::bindings
