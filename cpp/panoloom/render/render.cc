#include "panoloom/render/render.h"

#include <stdexcept>

#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

// A part, and where the tile lies in that part's own repeat of the grid.
struct Visit {
  int photo;
  Placement on_grid;
};

Rect WholeTiles(const Rect& region) {
  return Rect::Between(FloorDiv(region.x, kTileWidth) * kTileWidth,
                       FloorDiv(region.y, kTileHeight) * kTileHeight,
                       RoundUp(region.Right(), kTileWidth), RoundUp(region.Bottom(), kTileHeight));
}

// Calls visit(placement, nodes) for each repeat in which a region of the canvas meets a part.
template <typename Call>
void ForEachMeeting(const Plan& plan, const Part& part, const Canvas& canvas, const Rect& region,
                    const Call& call) {
  if (part.rect.Empty()) return;
  const double step = plan.grid.scale / canvas.scale;
  const Vec2 first = plan.grid.Pixel(canvas.Place(Vec2(region.x, region.y)));
  const Vec2 last = first + step * Vec2(region.width - 1, region.height - 1);
  if (last.y() < part.rect.y - 1 || first.y() > part.rect.Bottom()) return;
  const int period = plan.grid.Wraps() ? plan.grid.width : 0;
  const int first_lap = period > 0 ? Ceil((first.x() - part.rect.Right()) / period) : 0;
  const int last_lap = period > 0 ? Floor((last.x() - part.rect.x) / period) : 0;
  for (int lap = first_lap; lap <= last_lap; ++lap) {
    const double left = first.x() - 1.0 * lap * period, right = last.x() - 1.0 * lap * period;
    const auto column = [&](double x) {
      return Floor(std::clamp<double>(x, part.rect.x - 2, part.rect.Right() + 1));
    };
    const auto row = [&](double y) {
      return Floor(std::clamp<double>(y, part.rect.y - 2, part.rect.Bottom() + 1));
    };
    const Rect nodes = part.rect.Meet(
        Rect::Between(column(left), row(first.y()), column(right) + 2, row(last.y()) + 2));
    if (nodes.Empty()) continue;
    call(Placement{static_cast<float>(left), static_cast<float>(first.y()),
                   static_cast<float>(step)},
         nodes);
  }
}

bool HasShare(const Field& share, const Rect& nodes) {
  for (int y = nodes.y; y < nodes.Bottom(); ++y) {
    const float* row = &share.nodes(nodes.x - share.left, y - share.top);
    if (std::any_of(row, row + nodes.width, [](float value) { return value > 0; })) return true;
  }
  return false;
}

void Draw(const Part& part, const TileMap& map, const Placement& on_grid, Colours& colours) {
  static const Colours no_offsets{};
  Colours gains, offsets;
  map.Sample(colours);
  for (int c = 0; c < 3; ++c) {
    part.gains[c].Enlarge(on_grid, gains[c]);
    if (part.offsets) (*part.offsets)[c].Enlarge(on_grid, offsets[c]);
  }
  simd::Correct(gains, part.tone, part.offsets ? offsets : no_offsets, colours);
}

void Weigh(const Plan& plan, const Part& part, const TileMap& map, PhotoView pixels,
           const Placement& on_grid, Plane& weights) {
  Plane insets;
  map.Insets(insets);
  part.share.Enlarge(on_grid, weights);
  if (plan.blend == Blend::kLinear) {
    for (int i = 0; i < kTileArea; ++i) {
      weights[i] = weights[i] > 0 ? Centrality(map.X()[i], map.Y()[i], pixels) + 1e-6F : 0;
    }
  } else {
    // The cube narrows the feather of the finest band to about one node, and keeps it above zero
    // further out, where the owner's own photo may end.
    for (float& weight : weights) weight = weight * weight * weight;
  }
  for (int i = 0; i < kTileArea; ++i) {
    weights[i] *= insets[i] >= 0 ? std::min(0.5F * insets[i] + 0.01F, 1.0F) : 0;
  }
  // A ring's repeats lie end to end, and each draws only its own.
  if (part.rect.width != plan.grid.width) return;
  for (int x = 0; x < kTileWidth; ++x) {
    const float column = on_grid.x + static_cast<float>(x) * on_grid.step;
    if (column > -0.6F && column < static_cast<float>(plan.grid.width) - 0.4F) continue;
    for (int y = 0; y < kTileHeight; ++y) weights[y * kTileWidth + x] = 0;
  }
}

void KeepHeaviest(const Colours& colours, const Plane& weights, Colours& best, Plane& heaviest) {
  for (int i = 0; i < kTileArea; ++i) {
    if (weights[i] <= heaviest[i]) continue;
    heaviest[i] = weights[i];
    for (int c = 0; c < 3; ++c) best[c][i] = colours[c][i];
  }
}

void DrawTile(const Plan& plan, const Canvas& canvas, std::span<const PhotoView> photos,
              std::span<const int> candidates, const Rect& tile, Colours& out) {
  std::vector<Visit> visits;
  for (const int photo : candidates) {
    const Part& part = plan.parts[photo];
    ForEachMeeting(plan, part, canvas, tile, [&](const Placement& on_grid, const Rect& nodes) {
      if (HasShare(part.share, nodes)) visits.push_back({photo, on_grid});
    });
  }
  Plane total;
  bool blank = true;
  for (const auto& [photo, on_grid] : visits) {
    const Part& part = plan.parts[photo];
    const TileMap map(canvas, tile.x, tile.y, part.camera,
                      Source::Of(photos[photo], part.camera.lens));
    // Most tiles have one owner, and need no weights.
    if (visits.size() == 1 && map.IsInside(1)) return Draw(part, map, on_grid, out);
    if (blank) out = {}, total = {}, blank = false;
    Colours colours;
    Plane weights;
    Draw(part, map, on_grid, colours);
    Weigh(plan, part, map, photos[photo], on_grid, weights);
    plan.blend == Blend::kNone ? KeepHeaviest(colours, weights, out, total)
                               : simd::Accumulate(colours, weights, out, total);
  }
  if (blank) {
    out = {};
  } else if (plan.blend != Blend::kNone) {
    simd::Normalise(total, out);
  }
}

}  // namespace

std::vector<int> PhotosFor(const Plan& plan, const Canvas& canvas, const Rect& region) {
  if (canvas.projection != plan.grid.projection || !(canvas.scale > 0) ||
      !canvas.corner.allFinite()) {
    throw std::invalid_argument("the canvas does not fit the plan");
  }
  std::vector<int> photos;
  for (int i = 0; i < std::ssize(plan.parts); ++i) {
    bool meets = false;
    ForEachMeeting(plan, plan.parts[i], canvas, WholeTiles(region),
                   [&](const Placement&, const Rect&) { meets = true; });
    if (meets) photos.push_back(i);
  }
  return photos;
}

void Render(const Plan& plan, const Canvas& canvas, std::span<const PhotoView> photos, int left,
            int top, View<Rgb> out, const Context& context) {
  const Rect region = out.Bounds().Moved(left, top);
  const std::vector<int> needed = PhotosFor(plan, canvas, region);
  for (const int photo : needed) {
    if (photo >= std::ssize(photos) || photos[photo].Bounds().Empty()) {
      throw std::invalid_argument("a photo that the region needs is missing");
    }
  }
  // Blocks of tiles keep the rows that they read in the cache.
  constexpr int kBlockWidth = 8 * kTileWidth, kBlockHeight = 4 * kTileHeight;
  const Rect tiles = WholeTiles(region);
  const int across = CeilDiv(tiles.width, kBlockWidth), down = CeilDiv(tiles.height, kBlockHeight);
  context.ParallelFor(static_cast<size_t>(across) * down, [&](size_t k) {
    const Rect block = tiles.Meet({tiles.x + static_cast<int>(k % across) * kBlockWidth,
                                   tiles.y + static_cast<int>(k / across) * kBlockHeight,
                                   kBlockWidth, kBlockHeight});
    std::vector<int> candidates;
    std::ranges::set_intersection(PhotosFor(plan, canvas, block), needed,
                                  std::back_inserter(candidates));
    Colours colours;
    for (int y = block.y; y < block.Bottom(); y += kTileHeight) {
      for (int x = block.x; x < block.Right(); x += kTileWidth) {
        DrawTile(plan, canvas, photos, candidates, {x, y, kTileWidth, kTileHeight}, colours);
        StoreTile(colours, left - x, top - y, out);
      }
    }
  });
}

}  // namespace panoloom
