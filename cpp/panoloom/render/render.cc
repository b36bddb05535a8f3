#include "panoloom/render/render.h"

#include <stdexcept>

#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

void Draw(const Part& part, const TileMap& map, const Locator& locator, const Visit& visit,
          Colours& colours) {
  static const Colours no_offsets{};
  Colours gains, offsets;
  map.Sample(colours);
  for (int c = 0; c < 3; ++c) {
    locator.Enlarge(part.gains[c], visit, gains[c]);
    if (part.offsets) locator.Enlarge((*part.offsets)[c], visit, offsets[c]);
  }
  simd::Correct(gains, part.tone, part.offsets ? offsets : no_offsets, colours);
}

void Weigh(const Plan& plan, const TileMap& map, const Locator& locator, const Visit& visit,
           Plane& weights) {
  const Part& part = plan.parts[visit.photo];
  Plane insets;
  map.Insets(insets);
  locator.Enlarge(part.share, visit, weights);
  if (plan.blend == Blend::kLinear) {
    for (int i = 0; i < kTileArea; ++i) weights[i] = weights[i] > 0 ? map.Centrality(i) + 1e-6F : 0;
  } else {
    // The cube narrows the feather of the finest band to about one node, and keeps it above zero
    // further out, where the owner's own photo may end.
    for (float& weight : weights) weight = weight * weight * weight;
  }
  for (int i = 0; i < kTileArea; ++i) {
    weights[i] *= insets[i] >= 0 ? std::min(0.5F * insets[i] + 0.01F, 1.0F) : 0;
  }
  // A ring's repeats lie end to end, and each draws only its own.
  if (!visit.on_grid || part.rect.width != plan.grid.width) return;
  for (int x = 0; x < kTileWidth; ++x) {
    const float column = visit.on_grid->x + static_cast<float>(x) * visit.on_grid->step;
    if (column > -0.6F && column < static_cast<float>(plan.grid.width) - 0.4F) continue;
    for (int y = 0; y < kTileHeight; ++y) weights[y * kTileWidth + x] = 0;
  }
}

// Calls take(i) where a weight is the highest so far.
template <typename Take>
void KeepHeaviest(const Plane& weights, Plane& heaviest, const Take& take) {
  for (int i = 0; i < kTileArea; ++i) {
    if (weights[i] <= heaviest[i]) continue;
    heaviest[i] = weights[i];
    take(i);
  }
}

void DrawTile(const Plan& plan, const Canvas& canvas, const std::map<int, Raster>& photos,
              std::span<const int> candidates, const Rect& tile, int left, int top,
              const Target& out) {
  const Locator locator(plan, canvas, tile);
  const std::vector<Visit> visits = locator.Visits(candidates);
  Colours sums, colours;
  Plane total, weights;
  if (visits.empty()) sums = {}, total = {};
  for (const Visit& visit : visits) {
    const Part& part = plan.parts[visit.photo];
    const TileMap map(canvas, tile.x, tile.y, part.camera,
                      Source::Of(photos.at(visit.photo), part.camera.lens));
    Draw(part, map, locator, visit, colours);
    // Most tiles have one owner, and need no weights.
    if (visits.size() == 1 && map.IsInside(1)) {
      return StoreTile(colours, nullptr, left - tile.x, top - tile.y, out);
    }
    if (&visit == visits.data()) sums = {}, total = {};
    Weigh(plan, map, locator, visit, weights);
    if (plan.blend == Blend::kNone) {
      KeepHeaviest(weights, total, [&](int i) {
        for (int c = 0; c < 3; ++c) sums[c][i] = colours[c][i];
      });
    } else {
      simd::Accumulate(colours, weights, sums, total);
    }
  }
  if (plan.blend != Blend::kNone) simd::Normalise(total, sums);
  StoreTile(sums, &total, left - tile.x, top - tile.y, out);
}

// Calls draw(tile, candidates). Blocks of tiles keep the rows that they read in the cache.
template <typename Call>
void ForEachTile(const Plan& plan, const Canvas& canvas, const Rect& region, const Context& context,
                 const Call& draw) {
  constexpr int kBlockWidth = 8 * kTileWidth, kBlockHeight = 4 * kTileHeight;
  const std::vector<int> needed = PhotosFor(plan, canvas, region);
  const Rect tiles = WholeTiles(region);
  const int across = CeilDiv(tiles.width, kBlockWidth), down = CeilDiv(tiles.height, kBlockHeight);
  context.ParallelFor(static_cast<size_t>(across) * down, [&](size_t k) {
    const Rect block = tiles.Meet({tiles.x + static_cast<int>(k % across) * kBlockWidth,
                                   tiles.y + static_cast<int>(k / across) * kBlockHeight,
                                   kBlockWidth, kBlockHeight});
    std::vector<int> candidates;
    std::ranges::set_intersection(PhotosFor(plan, canvas, block), needed,
                                  std::back_inserter(candidates));
    for (int y = block.y; y < block.Bottom(); y += kTileHeight) {
      for (int x = block.x; x < block.Right(); x += kTileWidth) {
        draw(Rect{x, y, kTileWidth, kTileHeight}, candidates);
      }
    }
  });
}

}  // namespace

void Render(const Plan& plan, const Canvas& canvas, const std::map<int, Raster>& photos, int left,
            int top, const Target& out, const Context& context) {
  const Rect region = out.Bounds().Moved(left, top);
  for (const int photo : PhotosFor(plan, canvas, region)) {
    if (!photos.contains(photo) || photos.at(photo).Bounds().Empty()) {
      throw std::invalid_argument("a photo that the region needs is missing");
    }
  }
  ForEachTile(plan, canvas, region, context, [&](const Rect& tile, std::span<const int> near) {
    DrawTile(plan, canvas, photos, near, tile, left, top, out);
  });
}

void RenderLayer(const Plan& plan, const Canvas& canvas, int photo, const Raster& raster, int left,
                 int top, const Target& out, const Context& context) {
  const Part& part = plan.parts.at(photo);
  if (raster.Bounds().Empty()) throw std::invalid_argument("the photo is missing");
  const Rect region = out.Bounds().Moved(left, top);
  ForEachTile(plan, canvas, region, context, [&](const Rect& tile, std::span<const int>) {
    const TileMap map(canvas, tile.x, tile.y, part.camera, Source::Of(raster, part.camera.lens));
    Colours colours;
    Plane cover;
    map.Insets(cover);
    for (float& inset : cover) inset = inset >= 0 ? 1 : 0;
    if (std::ranges::count(cover, 1.0F) > 0) {
      Draw(part, map, Locator(plan, canvas, tile, true), {photo, std::nullopt}, colours);
    }
    for (Plane& plane : colours) {
      for (int i = 0; i < kTileArea; ++i) plane[i] = cover[i] > 0 ? plane[i] : 0;
    }
    StoreTile(colours, &cover, left - tile.x, top - tile.y, out);
  });
}

void RenderOwners(const Plan& plan, const Canvas& canvas, int left, int top, View<int32_t> out,
                  const Context& context) {
  const Rect region = out.Bounds().Moved(left, top);
  ForEachTile(plan, canvas, region, context, [&](const Rect& tile, std::span<const int> near) {
    const Locator locator(plan, canvas, tile);
    std::array<int32_t, kTileArea> owners;
    owners.fill(-1);
    Plane heaviest{}, weights;
    for (const Visit& visit : locator.Visits(near)) {
      const Camera& camera = plan.parts[visit.photo].camera;
      const Source unread{{{nullptr, camera.lens.width, camera.lens.height}}};
      Weigh(plan, TileMap(canvas, tile.x, tile.y, camera, unread), locator, visit, weights);
      KeepHeaviest(weights, heaviest, [&](int i) { owners[i] = visit.photo; });
    }
    const Rect part = tile.Meet(region);
    for (int y = part.y; y < part.Bottom(); ++y) {
      std::copy_n(&owners[(y - tile.y) * kTileWidth + part.x - tile.x], part.width,
                  &out(part.x - left, y - top));
    }
  });
}

}  // namespace panoloom
