// Tells the exposure with which a camera answered the scene from flicker, brackets and mistakes.
#pragma once

#include <span>
#include <vector>

#include "panoloom/camera/overlaps.h"
#include "panoloom/compose/exposure.h"

namespace panoloom {

struct AutoExposure {
  // Whether the exposures differ by more than a camera's own flicker.
  bool varies = false;
  // Whether the darker ones are those of the brighter parts of the scene.
  bool follows_scene = false;
  // For each photo, the part of its green log gain that only undoes the camera's answer to the
  // scene.
  std::vector<double> gains;
  // How far each channel goes with the green, since white balance changes between sun and shade.
  Vec3 colour = Vec3::Ones();

  // Judged by the photos with a true `drawn` entry.
  static AutoExposure Of(Proxies proxies, std::span<const Camera> cameras,
                         const std::vector<bool>& drawn, std::span<const Overlap> overlaps,
                         std::span<const Exposure> exposures);
};

}  // namespace panoloom
