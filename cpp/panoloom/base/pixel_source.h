// Full-size photos, fetched only while they are needed.
#pragma once

#include <functional>
#include <memory>

#include "panoloom/base/raster.h"

namespace panoloom {

// A photo at full size, valid for as long as `owner` is held.
struct HeldPixels {
  Raster view;
  std::shared_ptr<const void> owner;
};

// Gives a photo by its number. It is called from any thread, and each holds two photos at most.
using PixelSource = std::function<HeldPixels(int photo)>;

}  // namespace panoloom
