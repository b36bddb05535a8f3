#include "bindings/bindings.h"
#include "panoloom/adjust/bundle.h"
#include "panoloom/adjust/solve.h"

namespace panoloom::bindings {

void BindAdjust(py::module_& m) {
  using Cameras = std::vector<Camera>;
  using Links = std::vector<Link>;
  py::enum_<Motion>(m, "Motion")
      .value("ROTATION", Motion::kRotation)
      .value("SHIFT", Motion::kShift)
      .value("RIGID", Motion::kRigid)
      .value("SIMILARITY", Motion::kSimilarity)
      .value("AFFINE", Motion::kAffine)
      .value("HOMOGRAPHY", Motion::kHomography);
  py::class_<LensPrior>(m, "LensPrior")
      .def(py::init<int, double, bool>(), "group"_a, "focal"_a, "trusted"_a);
  py::class_<Model>(m, "Model")
      .def(py::init([](Motion motion, std::vector<LensPrior> priors, bool distortion, bool shift,
                       bool zoom, bool rays) {
             return Model{.motion = motion,
                          .lens_priors = std::move(priors),
                          .distortion = distortion,
                          .centre = shift ? Centre::kNearMiddle : Centre::kMiddle,
                          .zoom = zoom,
                          .rays = rays};
           }),
           "motion"_a, "lens_priors"_a, "distortion"_a, "shift"_a, "zoom"_a, "rays"_a = false);
  py::enum_<Termination>(m, "Termination")
      .value("CONVERGED", Termination::kConverged)
      .value("OUT_OF_ITERATIONS", Termination::kOutOfIterations)
      .value("NOT_FINITE", Termination::kNotFinite)
      .value("STUCK", Termination::kStuck)
      .value("RAN_AWAY", Termination::kRanAway);
  py::class_<SolveSummary>(m, "SolveSummary")
      .def_readonly("termination", &SolveSummary::termination)
      .def_readonly("iterations", &SolveSummary::iterations)
      .def_readonly("initial_cost", &SolveSummary::initial_cost)
      .def_readonly("final_cost", &SolveSummary::final_cost)
      .def_property_readonly("usable", &SolveSummary::Usable);
  py::class_<Adjustment>(m, "Adjustment")
      .def_readonly("cameras", &Adjustment::cameras)
      .def_readonly("summary", &Adjustment::summary);
  py::class_<Solution>(m, "Solution")
      .def_readonly("summary", &Solution::summary)
      .def_readonly("cameras", &Solution::cameras)
      .def_readonly("kept", &Solution::kept)
      .def_readonly("typical_error", &Solution::typical_error);

  m.def(
      "solve_cameras",
      [](const std::vector<Lens>& lenses, const Links& links, const Model& model,
         const Context& context) { return SolveCameras(lenses, links, model, context); },
      "lenses"_a, "links"_a, "model"_a, "context"_a, Unlocked());
  m.def(
      "adjust_bundle",
      [](const Cameras& cameras, const Links& links, const Model& model, const Context& context) {
        return AdjustBundle(cameras, links, model, {}, context);
      },
      "cameras"_a, "links"_a, "model"_a, "context"_a, Unlocked());
}

}  // namespace panoloom::bindings
