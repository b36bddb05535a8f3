#include "panoloom/compose/samples.h"

#include <stdexcept>

#include "panoloom/camera/overlaps.h"

namespace panoloom {

Vec3 ColourAt(const Raster& photo, int x, int y) {
  return WithSample(photo.format.type, [&]<typename T>(T) -> Vec3 {
    const Eigen::Map<const Eigen::ArrayX<T>> pixel(photo.At<T>(x, y), photo.format.channels);
    constexpr double kPerUnit = 255.0 / kFullScale<T>;
    if (pixel.size() == 3) return kPerUnit * Vec3(pixel[0], pixel[1], pixel[2]);
    return Vec3::Constant(kPerUnit * pixel.template cast<double>().mean());
  });
}

Reading ReadProxy(const Reduced& proxy, const Vec2& pixel) {
  const Raster image = proxy.pixels;
  const Eigen::Array2d last(image.width - 1, image.height - 1);
  const Eigen::Array2d at = ((pixel.array() + 0.5) / proxy.factor - 0.5).max(0).min(last);
  const int x = static_cast<int>(at.x()), y = static_cast<int>(at.y());
  const auto colour = [&](int dx, int dy) {
    return ColourAt(image, std::min(x + dx, image.width - 1), std::min(y + dy, image.height - 1));
  };
  const Vec3 a = colour(0, 0), b = colour(1, 0), c = colour(0, 1), d = colour(1, 1);
  const Vec3 above = a + (at.x() - x) * (b - a), below = c + (at.x() - x) * (d - c);
  const auto [least, most] = std::minmax({a.y(), b.y(), c.y(), d.y()});
  return {pixel, above + (at.y() - y) * (below - above), most - least};
}

std::vector<Sample> SampleOverlap(Proxies proxies, std::span<const Camera> cameras, int a, int b,
                                  int side) {
  const auto clear = [&](int i, const Vec2& pixel) {
    const Camera& camera = cameras[i];
    return std::min(camera.excluded.Distance(pixel), camera.lens.valid.Inset(pixel)) >
           2 * proxies[i]->factor;
  };
  std::vector<Sample> samples;
  for (const Vec2& pixel : PixelGrid(cameras[a].lens, side)) {
    const Vec2 there = Transfer(cameras[a], cameras[b], pixel);
    if (cameras[b].lens.Inset(there) < 0.5 || !clear(a, pixel) || !clear(b, there)) continue;
    const Sample sample{ReadProxy(*proxies[a], pixel), ReadProxy(*proxies[b], there)};
    if ((sample.a.colour + sample.b.colour).allFinite()) samples.push_back(sample);
  }
  return samples;
}

void CheckProxies(Proxies proxies, std::span<const Camera> cameras) {
  bool fit = !cameras.empty() && proxies.size() == cameras.size();
  for (size_t i = 0; fit && i < cameras.size(); ++i) {
    const auto& [pixels, factor] = *proxies[i];
    fit = pixels.Width() == CeilDiv(cameras[i].lens.width, factor) &&
          pixels.Height() == CeilDiv(cameras[i].lens.height, factor) &&
          pixels.Format() == proxies[0]->pixels.Format();
  }
  if (!fit) throw std::invalid_argument("each camera needs the proxy of its photo, in one format");
}

}  // namespace panoloom
