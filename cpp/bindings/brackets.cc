#include "bindings/bindings.h"
#include "panoloom/brackets/find.h"
#include "panoloom/brackets/merge.h"
#include "panoloom/brackets/steady.h"
#include "panoloom/render/tone_map.h"

namespace panoloom::bindings {
namespace {

using Pixels = decltype(Drift::pixels);
using LevelRows = decltype(ExposureStep::levels);
using Table = std::array<float, 256>;

auto Steady(const std::vector<py::array>& photos, int reference) {
  std::vector<Raster> shots(photos.size());
  for (size_t k = 0; k < shots.size(); ++k) shots[k] = RasterOf(photos[k], false);
  const py::gil_scoped_release unlocked;
  const Steadied steadied = SteadyBracket(shots, reference);
  std::pair<std::vector<Pixels>, std::vector<LevelRows>> found;
  for (const Drift& drift : steadied.drifts) found.first.push_back(drift.pixels);
  for (const ExposureStep& step : steadied.steps) found.second.push_back(step.levels);
  return found;
}

auto Fit(const std::vector<std::pair<LevelRows, std::optional<double>>>& given) {
  std::vector<ExposureStep> steps(given.size());
  for (size_t k = 0; k < steps.size(); ++k) steps[k] = {given[k].first, given[k].second};
  const Response response = FitResponse(steps);
  return std::pair(Table(response.light), response.stops);
}

void Merge(const std::vector<std::tuple<py::array, Pixels, double>>& given, int reference,
           const Table& response, py::array out) {
  std::vector<Shot> shots;
  shots.reserve(given.size());
  for (const auto& [photo, drift, stops] : given)
    shots.push_back({RasterOf(photo, false), {drift}, stops});
  const Raster shape = RasterOf(out, false);
  const Target target{out.mutable_data(), shape.width, shape.height, out.strides(0), shape.format};
  const py::gil_scoped_release unlocked;
  MergeBracket(shots, reference, {response}, target);
}

}  // namespace

void BindBrackets(py::module_& m) {
  py::class_<Latitude>(m, "Latitude").def(py::init<float, float>(), "headroom"_a, "footroom"_a);
  m.def(
      "find_brackets",
      [](const std::vector<const Reduced*>& proxies, const std::vector<Mask>& masks,
         const Context& context) { return FindBrackets(Present(proxies), masks, context); },
      "proxies"_a, "masks"_a, "context"_a, Unlocked());
  m.def("steady_bracket", &Steady, "shots"_a, "reference"_a);
  m.def("fit_response", &Fit, "steps"_a);
  m.def("merge_bracket", &Merge, "shots"_a, "reference"_a, "response"_a, "out"_a.noconvert());
  m.def(
      "drifted",
      [](const Pixels& drift, int width, int height, const Rows<2>& pixels) {
        return MapRows<2, 2>(
            pixels, [&](const Vec2& at) { return Drift{drift}({0, 0, width, height}, at); });
      },
      "drift"_a, "width"_a, "height"_a, "pixels"_a);
}

}  // namespace panoloom::bindings
