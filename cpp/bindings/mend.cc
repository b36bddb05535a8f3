#include "panoloom/mend/mend.h"

#include "bindings/bindings.h"

namespace panoloom::bindings {

// In Python, the runs of a photo are N x 3: a row, a left and a right.
using RunRows = Eigen::Matrix<int, Eigen::Dynamic, 3, Eigen::RowMajor>;

void BindMend(py::module_& m) {
  py::enum_<Flaw::Kind>(m, "FlawKind")
      .value("broken", Flaw::Kind::kBroken)
      .value("cut", Flaw::Kind::kCut)
      .value("doubled", Flaw::Kind::kDoubled)
      .value("tone", Flaw::Kind::kTone);
  py::enum_<Subject>(m, "Subject")
      .value("cropped_scene", Subject::kCroppedScene)
      .value("scene", Subject::kScene)
      .value("flat", Subject::kFlat);
  py::class_<Flaw>(m, "Flaw")
      .def_readonly("kind", &Flaw::kind)
      .def_readonly("a", &Flaw::a)
      .def_readonly("b", &Flaw::b)
      .def_readonly("pixel", &Flaw::pixel)
      .def_readonly("size", &Flaw::size);
  py::class_<Owners>(m, "Owners")
      .def(py::init([](const Surface& surface, double scale, const std::vector<RunRows>& runs) {
             Owners owners{GridOn(surface, scale)};
             for (const RunRows& rows : runs) {
               std::vector<Run>& own = owners.runs.emplace_back();
               for (const auto& row : rows.rowwise()) own.push_back({row[0], row[1], row[2]});
             }
             return owners;
           }),
           "surface"_a, "scale"_a, "runs"_a)
      .def_property_readonly("scale", [](const Owners& owners) { return owners.grid.scale; })
      .def_property_readonly("runs", [](const Owners& owners) {
        std::vector<RunRows> runs;
        for (const std::vector<Run>& own : owners.runs) {
          RunRows& rows = runs.emplace_back(own.size(), 3);
          for (int k = 0; k < rows.rows(); ++k)
            rows.row(k) << own[k].row, own[k].left, own[k].right;
        }
        return runs;
      });
  py::class_<Mending>(m, "Mending")
      .def_readonly("owners", &Mending::owners)
      .def_readonly("repairs", &Mending::repairs)
      .def_readonly("flaws", &Mending::flaws);
  m.def(
      "mend_seams",
      [](const std::vector<const Reduced*>& proxies, const std::vector<Camera>& cameras,
         const std::vector<Exposure>& exposures, const std::vector<double>& sharpness,
         const Surface& surface, const py::function& pixels, Subject subject,
         const Context& context, std::optional<Latitude> latitude) {
        return MendSeams(Present(proxies), cameras, exposures, sharpness, surface, PixelsOf(pixels),
                         subject, context, latitude);
      },
      "proxies"_a, "cameras"_a, "exposures"_a, "sharpness"_a, "surface"_a, "pixels"_a, "subject"_a,
      "context"_a, "latitude"_a = py::none(), Unlocked());
}

}  // namespace panoloom::bindings
