#include "panoloom/render/locator.h"

#include <stdexcept>

#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

// Calls visit(placement, nodes) for each repeat in which a region of the canvas meets a rectangle
// of the grid.
template <typename Call>
void ForEachMeeting(const Plan& plan, const Rect& rect, const Canvas& canvas, const Rect& region,
                    const Call& call) {
  if (rect.Empty()) return;
  const double step = plan.grid.scale / canvas.scale;
  const Vec2 first = plan.grid.Pixel(canvas.Place(Vec2(region.x, region.y)));
  const Vec2 last = first + step * Vec2(region.width - 1, region.height - 1);
  if (last.y() < rect.y - 1 || first.y() > rect.Bottom()) return;
  const int period = plan.grid.Wraps() ? plan.grid.width : 0;
  const int first_lap = period > 0 ? Ceil((first.x() - rect.Right()) / period) : 0;
  const int last_lap = period > 0 ? Floor((last.x() - rect.x) / period) : 0;
  for (int lap = first_lap; lap <= last_lap; ++lap) {
    const double left = first.x() - 1.0 * lap * period, right = last.x() - 1.0 * lap * period;
    const auto column = [&](double x) {
      return Floor(std::clamp<double>(x, rect.x - 2, rect.Right() + 1));
    };
    const auto row = [&](double y) {
      return Floor(std::clamp<double>(y, rect.y - 2, rect.Bottom() + 1));
    };
    const Rect nodes = rect.Meet(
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

// Round a small part of a canvas. It holds everything if part of that shows nothing.
Cone ConeOf(const Canvas& canvas, const Rect& part) {
  constexpr int kParts = 4;
  const auto ray = [&](double i, double j) {
    return canvas.ToWorld(
        Vec2(part.x + i * part.width / kParts, part.y + j * part.height / kParts));
  };
  Cone cone{ray(0.5 * kParts, 0.5 * kParts).normalized(), 0};
  for (int j = 0; j < kParts; ++j) {
    for (int i = 0; i < kParts; ++i) {
      const Vec3 middle = ray(i + 0.5, j + 0.5);
      const double reach = AngleBetween(cone.axis, middle) + AngleBetween(ray(i, j), middle) +
                           AngleBetween(middle, ray(i + 1, j + 1));
      if (std::isnan(reach)) return {};
      cone.angle = std::max(cone.angle, reach);
    }
  }
  return cone;
}

}  // namespace

Rect WholeTiles(const Rect& region) {
  return Rect::Between(FloorDiv(region.x, kTileWidth) * kTileWidth,
                       FloorDiv(region.y, kTileHeight) * kTileHeight,
                       RoundUp(region.Right(), kTileWidth), RoundUp(region.Bottom(), kTileHeight));
}

std::vector<int> PhotosFor(const Plan& plan, const Canvas& canvas, const Rect& region) {
  if (!(canvas.scale > 0) || !canvas.corner.allFinite()) {
    throw std::invalid_argument("a canvas needs a scale and a corner");
  }
  const Rect tiles = WholeTiles(region);
  const bool square = canvas.surface == plan.grid.surface;
  constexpr int kSide = 512;
  std::vector<Cone> cones;
  for (int y = tiles.y; !square && y < tiles.Bottom(); y += kSide) {
    for (int x = tiles.x; x < tiles.Right(); x += kSide) {
      cones.push_back(ConeOf(canvas, tiles.Meet({x, y, kSide, kSide})));
    }
  }
  std::vector<int> photos;
  for (int i = 0; i < std::ssize(plan.parts); ++i) {
    const Part& part = plan.parts[i];
    // Where the owner has no data, any photo may have to step in.
    const Rect& rect = plan.format.type == SampleType::kFloat32 ? part.shown : part.owned;
    if (rect.Empty()) continue;
    bool meets =
        std::ranges::any_of(cones, [&](const Cone& cone) { return cone.Meets(part.cone); });
    if (square) {
      ForEachMeeting(plan, rect, canvas, tiles,
                     [&](const Placement&, const Rect&) { meets = true; });
    }
    if (meets) photos.push_back(i);
  }
  return photos;
}

Locator::Locator(const Plan& plan, const Canvas& canvas, const Rect& tile, bool by_mesh)
    : plan_(plan), canvas_(canvas), tile_(tile) {
  if (!by_mesh && canvas.surface == plan.grid.surface) return;
  step_ = 1;
  while (step_ < 8 && 1.5 * step_ * plan.grid.scale < canvas.scale) step_ *= 2;
  for (int y = 0; y <= kTileHeight; y += step_) {
    for (int x = 0; x <= kTileWidth; x += step_) {
      const Vec3 ray = canvas.ToWorld(Vec2(tile.x + x, tile.y + y));
      mesh_.emplace_back(plan.grid.Pixel(plan.grid.surface.Place(ray)).cast<float>());
    }
  }
}

std::vector<Visit> Locator::Visits(std::span<const int> candidates) const {
  std::vector<Visit> visits;
  const Cone cone = mesh_.empty() ? Cone{} : ConeOf(canvas_, tile_);
  const int period = Period();
  for (const int photo : candidates) {
    const Part& part = plan_.parts[photo];
    if (part.owned.Empty()) continue;
    if (mesh_.empty()) {
      ForEachMeeting(plan_, part.owned, canvas_, tile_,
                     [&](const Placement& on_grid, const Rect& nodes) {
                       if (HasShare(part.share, nodes)) visits.push_back({photo, on_grid});
                     });
    } else if (cone.Meets(part.cone) && std::ranges::any_of(mesh_, [&](const auto& node) {
                 return part.share.At(node.x(), node.y(), period) > 0;
               })) {
      visits.push_back({photo, std::nullopt});
    }
  }
  return visits;
}

void Locator::Enlarge(const Field& field, const Visit& visit, Plane& out) const {
  if (visit.on_grid) return field.Enlarge(*visit.on_grid, out);
  std::array<float, (kTileWidth + 1) * (kTileHeight + 1) + kRowSlack> values;
  const int period = Period();
  for (size_t k = 0; k < mesh_.size(); ++k)
    values[k] = field.At(mesh_[k].x(), mesh_[k].y(), period);
  std::fill_n(&values[mesh_.size()], kRowSlack, 0.0F);
  const int columns = kTileWidth / step_ + 1;
  simd::Enlarge({values.data(), columns, kTileHeight / step_ + 1, columns},
                {0, 0, 1.0F / static_cast<float>(step_)}, out);
}

}  // namespace panoloom
