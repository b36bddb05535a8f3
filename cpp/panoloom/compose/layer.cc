#include "panoloom/compose/layer.h"

#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

constexpr int kGainStep = 8;
constexpr float kClipped = 250;
// The reach of a node's weight, in nodes.
constexpr float kFringe = 1.6F;

ColourField GainField(const Canvas& grid, const Rect& rect, const Camera& camera,
                      const Exposure& exposure) {
  const Rect area = rect.Grown(kGainStep);
  ColourField gains;
  for (Field& field : gains) {
    field = {{area.width / kGainStep + 1, area.height / kGainStep + 1}, area.x, area.y, kGainStep};
  }
  for (int y = 0; y < gains[0].nodes.Height(); ++y) {
    for (int x = 0; x < gains[0].nodes.Width(); ++x) {
      Vec2 pixel =
          camera.ToPixel(grid.ToWorld(Vec2(area.x + x * kGainStep, area.y + y * kGainStep)));
      if (pixel.hasNaN()) pixel.setZero();
      const Vec3 log_gain = exposure.LogGainAt(camera.lens, pixel);
      for (int c = 0; c < 3; ++c) {
        gains[c].nodes(x, y) = std::exp(std::clamp(static_cast<float>(log_gain[c]), -4.0F, 4.0F));
      }
    }
  }
  return gains;
}

Tone ToneOf(const Image<Rgb>& proxy, const Exposure& exposure) {
  uint8_t peak = 0;
  for (int y = 0; y < proxy.Height(); ++y) {
    const uint8_t* row = &proxy.Row(y)->r;
    for (int i = 0; i < 3 * proxy.Width(); ++i) peak = std::max(peak, row[i]);
  }
  const Eigen::Vector3f clipped = exposure.clipped.cast<float>();
  return {static_cast<float>(exposure.toe),
          static_cast<float>(exposure.white),
          static_cast<float>(peak),
          {clipped[0], clipped[1], clipped[2]}};
}

void ApplyMasks(const Camera& camera, const Source& source, const TileMap& map,
                std::array<int, kTileArea>& claims, std::array<int, kTileArea>& depths) {
  if (camera.excluded.Empty() && camera.kept.Empty()) return;
  const double node = std::max(map.Reduction(), 1.0) / source.scale.x();
  for (int i = 0; i < kTileArea; ++i) {
    const Vec2 pixel = source.ToFull(map.X()[i], map.Y()[i]);
    // The proxy has mixed excluded pixels into their neighbours, which so must not tint the blend.
    if (camera.excluded.Distance(pixel) < 3 * node) depths[i] = 0;
    if (claims[i] >= Site::kDeep && camera.kept.Distance(pixel) < 2.5 * node)
      claims[i] = Site::kKept;
  }
}

}  // namespace

void Field::Enlarge(const Placement& on_grid, Plane& out) const {
  const auto size = static_cast<float>(step);
  simd::Enlarge(nodes,
                {(on_grid.x - static_cast<float>(left)) / size,
                 (on_grid.y - static_cast<float>(top)) / size, on_grid.step / size},
                out);
}

float Field::At(float x, float y, int period) const {
  const auto size = static_cast<float>(step), lap = static_cast<float>(period) / size;
  const auto last_x = static_cast<float>(nodes.Width() - 1),
             last_y = static_cast<float>(nodes.Height() - 1);
  x = (x - static_cast<float>(left)) / size;
  if (period > 0) x -= lap * std::floor((x - 0.5F * last_x) / lap + 0.5F);
  x = std::min(std::max(0.0F, x), last_x);  // In this order, NaN becomes zero.
  y = std::min(std::max(0.0F, (y - static_cast<float>(top)) / size), last_y);
  const int column = static_cast<int>(x), row = static_cast<int>(y);
  const auto along = [&](int at) {
    const float* pair = &nodes(column, at);
    return pair[0] + (x - static_cast<float>(column)) * (pair[1] - pair[0]);
  };
  const float above = along(row), below = along(std::min(row + 1, nodes.Height() - 1));
  return above + (y - static_cast<float>(row)) * (below - above);
}

Rect Layer::OwnedRect() const {
  Rect owned;
  for (int y = sites.rect.y; y < sites.rect.Bottom(); ++y) {
    const Site* row = sites.Row(y);
    int left = 0, right = sites.rect.width;
    while (left < right && !row[left].owned) ++left;
    while (left < right && !row[right - 1].owned) --right;
    owned = owned.Join({sites.rect.x + left, y, right - left, 1});
  }
  return owned;
}

Layer MakeLayer(const Canvas& grid, const Rect& rect, const Reduced& proxy, const Camera& camera,
                const Exposure& exposure) {
  Layer layer{{rect, grid.Wraps() ? grid.width : 0},
              GainField(grid, rect, camera, exposure),
              ToneOf(proxy.pixels, exposure)};
  const Source source{{proxy.pixels}, Vec2::Constant(1.0 / proxy.factor)};
  const Colours no_offsets{};
  for (int top = rect.y; top < rect.Bottom(); top += kTileHeight) {
    for (int left = rect.x; left < rect.Right(); left += kTileWidth) {
      const TileMap map(grid, left, top, camera, source);
      Plane insets, brightest;
      map.Insets(insets);
      const auto per_node = static_cast<float>(1 / std::clamp(map.Reduction(), 0.7, 1.8));
      if (*std::ranges::max_element(insets) * per_node <= -kFringe) continue;
      Colours colours, gains;
      map.Sample(colours);
      for (int i = 0; i < kTileArea; ++i) {
        brightest[i] = std::max({colours[0][i], colours[1][i], colours[2][i]});
      }
      for (int c = 0; c < 3; ++c) {
        layer.gains[c].Enlarge({static_cast<float>(left), static_cast<float>(top), 1}, gains[c]);
      }
      simd::Correct(gains, layer.tone, no_offsets, colours);
      std::array<Rgb, kTileArea> rounded;
      simd::Store(colours, {rounded.data(), kTileWidth, kTileHeight, kTileWidth});

      std::array<int, kTileArea> claims, depths;
      for (int i = 0; i < kTileArea; ++i) {
        const float inset = insets[i] * per_node;
        const float deep = Site::kDeep + 65000 * map.Centrality(i);
        const float fringe = std::max(Site::kDeep * (inset + kFringe) / (2 * kFringe), 0.0F);
        claims[i] = static_cast<int>(inset < kFringe ? fringe : deep);
        depths[i] = static_cast<int>(std::clamp(inset + 1, 0.0F, 255.0F));
      }
      ApplyMasks(camera, source, map, claims, depths);
      const Rect part = rect.Meet({left, top, kTileWidth, kTileHeight});
      for (int y = 0; y < part.height; ++y) {
        Site* row = layer.sites.Row(top + y) + (left - rect.x);
        for (int x = 0, i = y * kTileWidth; x < part.width; ++x, ++i) {
          row[x] = {rounded[i], brightest[i] >= kClipped, static_cast<uint16_t>(claims[i]),
                    static_cast<uint8_t>(depths[i]), claims[i] > 0};
        }
      }
    }
  }
  return layer;
}

std::vector<LayerPair> MeetingPairs(std::span<const Rect> rects, int period) {
  std::vector<LayerPair> pairs;
  for (int a = 0; a < std::ssize(rects); ++a) {
    for (int b = a + 1; b < std::ssize(rects); ++b) {
      if (rects[a].Empty() || rects[b].Empty()) continue;
      const Rect common = Common(rects[a], rects[b], period);
      if (!common.Empty()) pairs.push_back({a, b, common});
    }
  }
  return pairs;
}

}  // namespace panoloom
