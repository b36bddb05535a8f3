// Photos that are cut from one picture: screenshots of a scrolled page, or tiles without noise.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "panoloom/base/context.h"
#include "panoloom/base/pixel_source.h"
#include "panoloom/geometry/link.h"

namespace panoloom {

struct ExactMosaic {
  // Whole pixels apart. The bars that stay on a screen while its page scrolls lie outside the valid
  // regions, but for the first screen's top and the last one's bottom.
  std::vector<Camera> cameras;
  // Those that the pixels bear out. One is ambiguous if its screens differ in much besides their
  // bars.
  std::vector<Link> links;
};

// Whether the link's photos are identical where they overlap, but for the bars of a screen.
bool IsExact(const Link& link, const PixelSource& pixels);

// Whether two photos of one size are as often identical in place as screenshots are.
bool MayBeScreens(const Raster& a, const Raster& b);

// The link between two screens of which one was scrolled up or down, by their identical rows. It
// needs less overlap than features do.
std::optional<Link> FindScroll(int a, int b, const PixelSource& pixels);

// Gives nothing unless links whose overlaps are identical join all the photos. Of the lenses, only
// the sizes and valid regions count.
std::optional<ExactMosaic> FindExactMosaic(std::span<const Lens> lenses,
                                           std::span<const Link> links, const PixelSource& pixels,
                                           const Context& context);

}  // namespace panoloom
