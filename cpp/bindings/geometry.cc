#include "bindings/pickle.h"
#include "panoloom/geometry/refine_ties.h"
#include "panoloom/geometry/verify.h"

namespace panoloom::bindings {
namespace {

using Cameras = std::vector<Camera>;
using Links = std::vector<Link>;
using FeatureList = std::vector<const Features*>;

Rows<4> TiesOf(const Link& link) {
  Rows<4> ties(link.ties.size(), 4);
  for (int i = 0; i < ties.rows(); ++i) {
    ties.row(i) << link.ties[i].a.transpose(), link.ties[i].b.transpose();
  }
  return ties;
}

void BindLink(py::module_& m) {
  py::class_<Link>(m, "Link")
      .def(Pickled<Link>())
      .def(py::init([](int a, int b, const Rows<4>& ties) {
             Link link{.a = a, .b = b};
             for (const auto& row : ties.rowwise())
               link.ties.push_back({row.head<2>(), row.tail<2>()});
             return link;
           }),
           "a"_a, "b"_a, "ties"_a = Rows<4>())
      .def_readonly("a", &Link::a)
      .def_readonly("b", &Link::b)
      .def_readonly("agreement", &Link::agreement)
      .def_readonly("noise", &Link::noise)
      .def("__len__", [](const Link& link) { return link.ties.size(); })
      .def_property_readonly("ties", &TiesOf)
      .def("between", [](Link link, int a, int b) {
        link.a = a;
        link.b = b;
        return link;
      });

  m.def(
      "summarise_link",
      [](const Camera& a, const Camera& b, Link link, size_t count) {
        link.a = 0, link.b = 1;
        return std::pair(RootMeanSquare(std::array{a, b}, {&link, 1}),
                         TiesOf(Thinned(link, count)));
      },
      "a"_a, "b"_a, "link"_a, "count"_a);
  const auto measure = [&](const char* name, auto* function) {
    m.def(
        name,
        [function](const Cameras& cameras, const Links& links) {
          CheckLinks(links, cameras.size());
          return function(cameras, links);
        },
        "cameras"_a, "links"_a, Unlocked());
  };
  measure("typical_error", &TypicalErrorOf);
  measure("root_mean_square", &RootMeanSquare);
}

}  // namespace

void BindGeometry(py::module_& m) {
  BindLink(m);
  py::class_<VerifyOptions>(m, "VerifyOptions")
      .def(py::init())
      .def_readwrite("max_ratio", &VerifyOptions::max_ratio)
      .def_readwrite("alpha", &VerifyOptions::alpha)
      .def_readwrite("beta", &VerifyOptions::beta);
  py::enum_<Outcome>(m, "Outcome")
      .value("LINKED", Outcome::kLinked)
      .value("PROBABLE", Outcome::kProbable)
      .value("TOO_FEW_MATCHES", Outcome::kTooFewMatches)
      .value("LOOKS_DIFFERENT", Outcome::kLooksDifferent);
  py::class_<Verdict>(m, "Verdict")
      .def_readonly("outcome", &Verdict::outcome)
      .def_readonly("link", &Verdict::link)
      .def_readonly("matches", &Verdict::matches);

  m.def(
      "match_features",
      [](const Features& a, const Features& b, const VerifyOptions& options) {
        return TiesOf({.ties = MatchFeatures(a, b, options)});
      },
      "a"_a, "b"_a, "options"_a, Unlocked());
  m.def(
      "verify_ties",
      [](const Lens& a, const Lens& b, const Link& link, const VerifyOptions& options) {
        return VerifyTies(a, b, link.ties, options);
      },
      "a"_a, "b"_a, "link"_a, "options"_a, Unlocked());
  m.def(
      "sharpness", [](size_t photos, const Links& links) { return Sharpness(photos, links); },
      "photos"_a, "links"_a, Unlocked());
  m.def("cells_for", &CellsFor, "links"_a);
  m.def(
      "verify_pairs",
      [](const FeatureList& photos, const std::vector<std::pair<int, int>>& pairs,
         const VerifyOptions& options,
         const Context& context) { return VerifyPairs(Present(photos), pairs, options, context); },
      "photos"_a, "pairs"_a, "options"_a, "context"_a, Unlocked());
  m.def(
      "verify_overlaps",
      [](const FeatureList& photos, const Cameras& cameras, const Links& known,
         const VerifyOptions& options, const Context& context) {
        return VerifyOverlaps(Present(photos), cameras, known, options, context);
      },
      "photos"_a, "cameras"_a, "known"_a, "options"_a, "context"_a, Unlocked());
  m.def(
      "refine_link",
      [](const std::array<Array<uint8_t>, 2>& pixels, const FeatureList& photos,
         const std::array<Camera, 2>& cameras, const Link& link, int cells) {
        const auto side = [&](int k) {
          return Shot{RasterOf(pixels[k], false), *Present(photos).at(k), cameras[k]};
        };
        const Shot a = side(0), b = side(1);
        const py::gil_scoped_release unlocked;
        return RefineLink(a, b, link, cells);
      },
      "pixels"_a, "photos"_a, "cameras"_a, "link"_a, "cells"_a);
}

}  // namespace panoloom::bindings
