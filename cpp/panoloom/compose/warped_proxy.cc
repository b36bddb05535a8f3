#include "panoloom/compose/warped_proxy.h"

#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

// In grey levels. Reducing a photo rounds its clipped areas off.
constexpr float kClipped = 250;
// In nodes: the reach of a node's weight, of the excluded pixels that a proxy has mixed into their
// neighbours, and of the blend round what is to be kept.
constexpr float kFringe = 1.6F, kBleed = 3, kKeptRim = 2.5F;
// The priorities between a deep node at a photo's edge and one in its middle.
constexpr float kCentral = 65000;

// The size of a node in full-size pixels.
double NodeSize(const TileMap& map, const Texture& texture) {
  return std::max(map.Reduction(), 1.0) / texture.scale.x();
}

std::array<bool, kTileArea> Clipped(const PixelFormat& format, ConstPlanes values) {
  std::array<bool, kTileArea> clipped{};
  const float least = kClipped / 255 * format.FullScale();
  for (const Plane& plane : format.IsUnsigned() ? values : ConstPlanes()) {
    for (int i = 0; i < kTileArea; ++i) clipped[i] |= plane[i] >= least;
  }
  return clipped;
}

std::array<bool, kTileArea> HoldsData(const PixelFormat& format, ConstPlanes values) {
  std::array<bool, kTileArea> some;
  some.fill(format.type != SampleType::kFloat32);
  for (const Plane& plane : some[0] ? ConstPlanes() : values) {
    for (int i = 0; i < kTileArea; ++i) some[i] |= std::isfinite(plane[i]);
  }
  return some;
}

std::array<int, kTileArea> Priorities(const ProxyTile& tile, const Camera& camera) {
  std::array<int, kTileArea> priorities;
  for (int i = 0; i < kTileArea; ++i) {
    const float inset = tile.insets[i];
    const float deep = Node::kDeep + kCentral * tile.map.Centrality(i);
    const float fringe = std::max(Node::kDeep * (inset + kFringe) / (2 * kFringe), 0.0F);
    priorities[i] = static_cast<int>(inset < kFringe ? fringe : deep);
  }
  const PixelFormat& format = tile.texture.raster.format;
  if (camera.kept.Empty() && format.type != SampleType::kFloat32) return priorities;
  const std::array<bool, kTileArea> holds_data = HoldsData(format, tile.values);
  const double rim = kKeptRim * NodeSize(tile.map, tile.texture);
  for (int i = 0; i < kTileArea; ++i) {
    if (priorities[i] < Node::kDeep) continue;
    const Vec2 pixel = tile.texture.ToFull(tile.map.X()[i], tile.map.Y()[i]);
    if (camera.kept.Distance(pixel) < rim) priorities[i] = Node::kKept;
    if (!holds_data[i]) priorities[i] = Node::kDeep - 1;
  }
  return priorities;
}

}  // namespace

void WarpProxy(const Canvas& grid, const Rect& rect, const Reduced& proxy, const Camera& camera,
               const Correction& correction, const std::function<void(const ProxyTile&)>& visit) {
  const Texture texture = Texture::Of(proxy, camera.lens);
  const PixelFormat& format = texture.raster.format;
  std::vector<Plane> values(format.channels);
  for (int top = rect.y; top < rect.Bottom(); top += kTileHeight) {
    for (int left = rect.x; left < rect.Right(); left += kTileWidth) {
      const TileMap map(grid, left, top, camera, texture, TileMap::Use::kAnalysis);
      Plane insets;
      map.Insets(insets);
      const auto per_node = static_cast<float>(1 / std::clamp(map.Reduction(), 0.7, 1.8));
      for (float& inset : insets) inset *= per_node;
      if (std::ranges::none_of(insets, [](float inset) { return inset > -kFringe; })) continue;
      map.Sample(Interpolation::kCubic, values);
      const std::array<bool, kTileArea> clipped = Clipped(format, values);
      std::array<bool, kTileArea> pure = HoldsData(format, values);
      for (int i = 0; i < kTileArea; ++i) pure[i] &= insets[i] >= 0;
      const double bleed = kBleed * NodeSize(map, texture);
      for (int i = 0; !camera.IsWhole() && i < kTileArea; ++i) {
        const Vec2 pixel = texture.ToFull(map.X()[i], map.Y()[i]);
        pure[i] &=
            std::min(camera.excluded.Distance(pixel), camera.lens.valid.Inset(pixel)) >= bleed;
      }
      const Placement on_grid{static_cast<float>(left), static_cast<float>(top), 1};
      correction.Apply(
          format, [&](const Field& field, Plane& out) { field.Enlarge(on_grid, out); }, values);
      const Rect part = rect.Meet({left, top, kTileWidth, kTileHeight});
      visit({part, map, texture, insets, pure, clipped, values});
    }
  }
}

WarpedProxy WarpedProxy::Of(const Canvas& grid, const Rect& rect, const Reduced& proxy,
                            const Camera& camera, const Correction& correction,
                            const Window& levels, const Develop& develop) {
  WarpedProxy warped{{rect, grid.Wraps() ? grid.width : 0}};
  WarpProxy(grid, rect, proxy, camera, correction, [&](const ProxyTile& tile) {
    std::array<Plane, 3> shown;
    std::vector<Plane> developed;
    if (develop) {
      developed.assign(tile.values.begin(), tile.values.end());
      develop(tile.rect, developed);
    }
    levels.Apply(develop ? ConstPlanes(developed) : tile.values, shown);
    std::array<Rgb, kTileArea> colours;
    simd::Store(shown, {colours.data(), kTileWidth, kTileHeight, kTileWidth});
    const std::array<int, kTileArea> priorities = Priorities(tile, camera);
    for (int y = 0; y < tile.rect.height; ++y) {
      Node* row = warped.nodes.Row(tile.rect.y + y) + (tile.rect.x - rect.x);
      for (int x = 0, i = y * kTileWidth; x < tile.rect.width; ++x, ++i) {
        const float depth = tile.pure[i] ? std::min(tile.insets[i] + 1, 255.0F) : 0;
        row[x] = {colours[i], tile.clipped[i], static_cast<uint16_t>(priorities[i]),
                  static_cast<uint8_t>(depth), priorities[i] > 0};
      }
    }
  });
  return warped;
}

Rect WarpedProxy::OwnedRect() const {
  Rect owned;
  for (int y = nodes.rect.y; y < nodes.rect.Bottom(); ++y) {
    const Node* row = nodes.Row(y);
    int left = 0, right = nodes.rect.width;
    while (left < right && !row[left].owned) ++left;
    while (left < right && !row[right - 1].owned) --right;
    owned = owned.Join({nodes.rect.x + left, y, right - left, 1});
  }
  return owned;
}

std::vector<Meeting> Meetings(std::span<const Rect> rects, int period) {
  std::vector<Meeting> meetings;
  for (int a = 0; a < std::ssize(rects); ++a) {
    for (int b = a + 1; b < std::ssize(rects); ++b) {
      if (rects[a].Empty() || rects[b].Empty()) continue;
      const Rect common = Common(rects[a], rects[b], period);
      if (!common.Empty()) meetings.push_back({a, b, common});
    }
  }
  return meetings;
}

}  // namespace panoloom
