// Draws any region of a picture from its plan. The canvas is never needed whole.
#pragma once

#include <span>
#include <vector>

#include "panoloom/render/plan.h"

namespace panoloom {

// The photos that a region of the canvas is drawn from.
std::vector<int> PhotosFor(const Plan& plan, const Canvas& canvas, const Rect& region);

// Fills `out` with the canvas from (left, top) on; black where nothing was shot. The canvas has the
// plan's projection. Only the photos that PhotosFor names are read. They may come reduced to any
// size, which for a small picture is quicker and cleaner. Thread-safe.
void Render(const Plan& plan, const Canvas& canvas, std::span<const PhotoView> photos, int left,
            int top, View<Rgb> out, const Context& context);

}  // namespace panoloom
