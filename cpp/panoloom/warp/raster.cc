#include "panoloom/warp/raster.h"

#include <limits>

#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

// `colour(i, c)` is channel c of the tile's pixel i.
template <typename Sample, int kChannels, typename Colour>
void PackAs(const Colour& colour, const Plane* cover, const Rect& part, const Target& out) {
  for (int y = 0; y < part.height; ++y) {
    auto* to = reinterpret_cast<Sample*>(static_cast<uint8_t*>(out.data) + y * out.stride);
    for (int x = 0, i = (part.y + y) * kTileWidth + part.x; x < part.width; ++x, ++i) {
      if (kChannels > 2) *to++ = colour(i, 0);
      *to++ = colour(i, 1);
      if (kChannels > 2) *to++ = colour(i, 2);
      const bool shot = cover == nullptr || (*cover)[i] > 0;
      if (kChannels % 2 == 0) *to++ = shot ? std::numeric_limits<Sample>::max() : 0;
    }
  }
}

template <typename Sample, typename Colour>
void Pack(const Colour& colour, const Plane* cover, const Rect& part, const Target& out) {
  constexpr std::array kPackers{PackAs<Sample, 1, Colour>, PackAs<Sample, 2, Colour>,
                                PackAs<Sample, 3, Colour>, PackAs<Sample, 4, Colour>};
  kPackers.at(out.channels - 1)(colour, cover, part, out);
}

}  // namespace

void StoreTile(const Colours& colours, const Plane* cover, int out_x, int out_y,
               const Target& out) {
  const Rect tile{0, 0, kTileWidth, kTileHeight};
  const Rect part = tile.Meet(out.Bounds().Moved(out_x, out_y));
  const int pixel_bytes = out.channels * (out.deep_white > 0 ? 2 : 1);
  Target there = out;
  there.data = static_cast<uint8_t*>(out.data) + (part.y - out_y) * out.stride +
               (part.x - out_x) * pixel_bytes;
  if (out.deep_white > 0) {
    const float unit = static_cast<float>(out.deep_white) / 255;
    const auto colour = [&](int i, int c) {
      const float value = std::min(std::max(0.0F, colours[c][i]), 255.0F) * unit;
      return static_cast<uint16_t>(value + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
    };
    return Pack<uint16_t>(colour, cover, part, there);
  }
  if (part == tile && out.channels == 3 && out.stride % 3 == 0) {
    return simd::Store(colours,
                       {static_cast<Rgb*>(there.data), kTileWidth, kTileHeight, out.stride / 3});
  }
  std::array<uint8_t, 3 * kTileArea> bytes;
  simd::Store(colours, {reinterpret_cast<Rgb*>(bytes.data()), kTileWidth, kTileHeight, kTileWidth});
  Pack<uint8_t>([&](int i, int c) { return bytes[3 * i + c]; }, cover, part, there);
}

}  // namespace panoloom
