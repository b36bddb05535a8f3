#include "panoloom/render/plan.h"

#include <Eigen/LU>
#include <stdexcept>

#include "panoloom/compose/multiband.h"
#include "panoloom/compose/samples.h"

namespace panoloom {
namespace {

constexpr int kMaxLevels = 12;
constexpr double kManyPhotos = 24;
// Positions on the grid must stay exact in single precision.
constexpr double kLargestGrid = 1 << 21;

// Nodes to a unit of the surface: as fine as the proxies, unless the surface blows them up.
double GridScale(Proxies proxies, std::span<const Camera> cameras, std::span<const Bounds> bounds) {
  std::vector<double> scales;
  double proxy_pixels = 0, area = 0;
  for (size_t i = 0; i < cameras.size(); ++i) {
    const double magnification = std::cbrt(std::abs(cameras[i].CameraFromWorld().determinant()));
    scales.push_back(cameras[i].lens.focal * magnification / proxies[i]->factor);
    proxy_pixels += static_cast<double>(proxies[i]->pixels.Bounds().Area());
    area += (bounds[i].right - bounds[i].left) * (bounds[i].bottom - bounds[i].top);
  }
  if (!std::isfinite(area)) throw std::invalid_argument("the projection cannot hold the photos");
  // Seams matter less where each is a small part of the whole, and all layers are held at once.
  const double thrift = std::min(std::pow(kManyPhotos / cameras.size(), 0.25), 1.0);
  return thrift * std::min(Median(scales), std::sqrt(3 * proxy_pixels / area));
}

// A surface that repeats is taken whole. That costs nothing, as only the layers hold values, and
// puts a node on each pole.
Canvas GridFor(const Surface& surface, double scale, int levels) {
  if (surface.Period() == 0) return {surface, scale, Vec2::Zero(), 0, 0};
  const int width =
      RoundUp(Ceil(std::min(2 * kPi * scale, kLargestGrid)), std::max(2 << levels, 64));
  return {surface, width / (2 * kPi), Vec2(-0.5 * width - 0.5, -0.25 * width - 0.5), width,
          width / 2 + 1};
}

Rect RectOn(const Canvas& grid, const Bounds& bounds) {
  const Vec2 first = grid.Pixel({bounds.left, bounds.top}),
             last = grid.Pixel({bounds.right, bounds.bottom});
  if (std::max(first.norm(), last.norm()) > 4 * kLargestGrid) {
    throw std::invalid_argument("the photos lie too far apart");
  }
  Rect rect =
      Rect::Between(Floor(first.x()), Floor(first.y()), Ceil(last.x()) + 1, Ceil(last.y()) + 1)
          .Grown(2);
  if (grid.surface.projection == Projection::kSpherical) {
    rect = rect.Meet({rect.x, 0, rect.width, grid.height});
  }
  // With room to spare, so that what a layer owns is a ring only if the layer is one.
  const bool ring = grid.Wraps() && RingIfWide(rect.Grown(2), grid.width).width == grid.width;
  return ring ? Rect{0, rect.y, grid.width, rect.height} : rect;
}

// The owned nodes, blurred so that the seam has no stairs.
Field ShareOf(const Layer& layer, const Rect& rect, bool poles, int last_row) {
  const Patch<Site> sites = layer.sites.Window(rect.Grown(1));
  Field share{{rect.width, rect.height}, rect.x, rect.y, 1};
  std::vector<int> line(rect.width + 2);
  for (int y = rect.y; y < rect.Bottom(); ++y) {
    const auto row = [&](int dy) {
      return sites.Row(poles ? std::clamp(y + dy, std::min(y, 0), std::max(y, last_row)) : y + dy);
    };
    const Site *up = row(-1), *here = row(0), *down = row(1);
    for (int x = 0; x < rect.width + 2; ++x) {
      line[x] = int{up[x].owned} + 2 * int{here[x].owned} + int{down[x].owned};
    }
    float* out = share.nodes.Row(y - rect.y);
    for (int x = 0; x < rect.width; ++x) {
      out[x] = static_cast<float>(line[x] + 2 * line[x + 1] + line[x + 2]) / 16;
    }
  }
  return share;
}

}  // namespace

Plan PlanPicture(Proxies proxies, std::span<const Camera> cameras,
                 std::span<const Exposure> exposures, std::span<const double> sharpness,
                 const Surface& surface, const PlanOptions& options, const Context& context) {
  CheckProxies(proxies, cameras);
  const size_t count = cameras.size();
  if (exposures.size() != count || sharpness.size() != count) {
    throw std::invalid_argument("each photo needs an exposure and a sharpness");
  }
  if (!surface.IsPlain()) throw std::invalid_argument("a plan needs a plain surface");
  std::vector<Bounds> bounds;
  std::vector<double> sides;
  for (size_t i = 0; i < count; ++i) {
    bounds.push_back(surface.BoundsOf(cameras[i]));
    sides.push_back(std::min(proxies[i]->pixels.Width(), proxies[i]->pixels.Height()));
  }
  const int bands = options.bands.value_or(Round(std::log2(Median(sides) / 6)) + 1);
  const int levels = options.blend == Blend::kMultiband ? std::clamp(bands - 1, 0, kMaxLevels) : 0;
  Plan plan{GridFor(surface, GridScale(proxies, cameras, bounds), levels), options.blend,
            std::vector<Part>(count)};

  std::vector<Layer> layers(count);
  context.ParallelFor(count, [&](size_t i) {
    layers[i] =
        MakeLayer(plan.grid, RectOn(plan.grid, bounds[i]), *proxies[i], cameras[i], exposures[i]);
  });
  // A linear blend has no seams: every photo keeps all that it covers.
  FindSeams(layers, sharpness, options.blend == Blend::kLinear ? SeamMethod::kNone : options.seams,
            context);
  const bool poles = surface.projection == Projection::kSpherical;
  std::vector<ColourField> offsets;
  if (levels > 0) offsets = BlendBands(layers, levels, poles, context);

  context.ParallelFor(count, [&](size_t i) {
    Layer& layer = layers[i];
    Part& part = plan.parts[i];
    part.camera = cameras[i];
    part.cone = Cone::Of(cameras[i]);
    part.gains = std::move(layer.gains);
    part.tone = layer.tone;
    const Rect owned = layer.OwnedRect();
    if (owned.Empty()) return;
    part.rect = RingIfWide(owned.Grown(2), layer.sites.period);
    const bool ring = part.rect.width == layer.sites.period;
    part.share = ShareOf(layer, ring ? part.rect.Grown(1) : part.rect, poles, plan.grid.height - 1);
    if (levels > 0) part.offsets = std::move(offsets[i]);
    layer.sites = {};
  });
  return plan;
}

}  // namespace panoloom
