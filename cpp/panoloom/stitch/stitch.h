// From the pixels of one group of photos to their panorama, for programs without Python.
//
// Which photos belong together, how they were shot and which way is up are the host's to say.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/adjust/model.h"
#include "panoloom/render/render.h"

namespace panoloom {

struct StitchOptions {
  Motion motion = Motion::kRotation;
  LensKind lens = LensKind::kRectilinear;
  // In pixels, if it is known to a few percent.
  std::optional<double> focal;
  // In the frame of the first photo: x right, y down, z forward. By default it is held level.
  Vec3 up = -Vec3::UnitY();
  // Planar, cylindrical or spherical. A flat subject is always planar.
  Projection projection = Projection::kSpherical;
  // Relative to the photos' own resolution.
  double scale = 1;
};

struct Panorama {
  std::vector<Camera> cameras;
  double rms = 0;  // Of the ties' errors, in pixels.
  Plan plan;
  Canvas canvas;  // The largest rectangle without a gap.
};

// Photos of one size are taken to share a lens. Throws std::invalid_argument if they do not all
// join up, or if the projection cannot hold them.
Panorama AlignGroup(std::span<const PhotoView> photos, const StitchOptions& options,
                    const Context& context);

// Draws the whole canvas, from those photos or from later frames of the same cameras. Each may
// come reduced to any size.
Image<Rgb> Draw(const Panorama& panorama, std::span<const PhotoView> photos,
                const Context& context);

}  // namespace panoloom
