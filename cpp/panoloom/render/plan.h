// Everything about a picture that can be decided from the proxies: who draws what, in which
// colours. It does not depend on the picture's size or crop, so all sizes look alike.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/camera/overlaps.h"
#include "panoloom/compose/layer.h"
#include "panoloom/compose/seams.h"

namespace panoloom {

enum class Blend { kMultiband, kLinear, kNone };

struct PlanOptions {
  SeamMethod seams = SeamMethod::kGraphCut;
  Blend blend = Blend::kMultiband;
  // By default, the coarsest band is about a sixth of a photo across.
  std::optional<int> bands;
};

// One photo's part in the picture.
struct Part {
  Camera camera;
  Cone cone;
  Rect rect;  // Of the grid, round all that it may draw. Empty if it draws nothing.
  Field share;
  ColourField gains;
  Tone tone;
  std::optional<ColourField> offsets;
};

struct Plan {
  Canvas grid;
  Blend blend = Blend::kMultiband;
  std::vector<Part> parts;
};

// The plan serves any canvas, but one on the same surface is drawn fastest. Throws
// std::invalid_argument unless the surface is plain and holds the photos.
Plan PlanPicture(Proxies proxies, std::span<const Camera> cameras,
                 std::span<const Exposure> exposures, std::span<const double> sharpness,
                 const Surface& surface, const PlanOptions& options, const Context& context);

}  // namespace panoloom
