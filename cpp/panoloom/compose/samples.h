// Reading the same point of the scene from two proxies.
#pragma once

#include <span>
#include <vector>

#include "panoloom/compose/exposure.h"

namespace panoloom {

// In grey levels of the format's range. Unless there are three channels, all three are their mean.
Vec3 ColourAt(const Raster& photo, int x, int y);

struct Reading {
  Vec2 pixel;  // Full-size.
  Vec3 colour;
  double roughness;  // How much the green changes within a proxy pixel.
};

Reading ReadProxy(const Reduced& proxy, const Vec2& pixel);

struct Sample {
  Reading a, b;
};

// The points of a side x side grid over photo a that photo b sees.
std::vector<Sample> SampleOverlap(Proxies proxies, std::span<const Camera> cameras, int a, int b,
                                  int side);

// Throws std::invalid_argument unless there is a proxy of the right size for each camera, and all
// share one format.
void CheckProxies(Proxies proxies, std::span<const Camera> cameras);

}  // namespace panoloom
