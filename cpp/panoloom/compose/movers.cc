#include "panoloom/compose/movers.h"

#include <utility>

namespace panoloom {
namespace {

// In grey levels, summed over the channels: far more than noise and uneven light leave.
constexpr int kMoved = 40;
// Of the nine nodes round one.
constexpr int kSolid = 5;
// Parts that lie at most this many nodes apart are one thing.
constexpr int kJoined = 2;
// Fewer nodes are a speck, which the cost of a seam avoids by itself.
constexpr size_t kLeastNodes = 8;
// A wider gap lies between two things, and a seam may need it.
constexpr int kWidestGap = 10;

// From a colour to the nearest of those round a node of the other photo.
int DistanceAround(const Rgb& colour, const Node* other, int stride) {
  int least = INT32_MAX;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx)
      least = std::min(least, Distance(colour, other[dy * stride + dx].colour));
  }
  return least;
}

// The strange nodes that are among others, and no mere speck or hairline.
Image<uint8_t> Solid(const Image<uint8_t>& strangeness) {
  Image<uint8_t> solid(strangeness.Width(), strangeness.Height());
  for (int y = 1; y < solid.Height() - 1; ++y) {
    for (int x = 1; x < solid.Width() - 1; ++x) {
      if (strangeness(x, y) < kMoved) continue;
      int strange = 0;
      for (int k = 0; k < 9; ++k)
        strange += strangeness(x + k % 3 - 1, y + k / 3 - 1) >= kMoved ? 1 : 0;
      solid(x, y) = strange >= kSolid ? 1 : 0;
    }
  }
  return solid;
}

Region TakeRegion(Image<uint8_t>& solid, const Point& first) {
  Region region;
  region.Add(first);
  solid(first.x(), first.y()) = 0;
  for (size_t next = 0; next < region.nodes.size(); ++next) {
    const Point from = region.nodes[next];
    const Rect near = solid.Bounds().Meet(Rect{from.x(), from.y(), 1, 1}.Grown(kJoined));
    for (int y = near.y; y < near.Bottom(); ++y) {
      for (int x = near.x; x < near.Right(); ++x) {
        if (std::exchange(solid(x, y), 0) != 0) region.Add({x, y});
      }
    }
  }
  return region;
}

// With the short gaps in its rows and columns, and moved by `offset`.
Region Filled(const Region& core, const Point& offset) {
  constexpr uint8_t kCore = 1, kGap = 2;
  const Point corner(core.rect.x, core.rect.y);
  Image<uint8_t> marks(core.rect.width, core.rect.height);
  const auto mark = [&](const Point& node) -> uint8_t& { return marks(node.x(), node.y()); };
  for (const Point& node : core.nodes) mark(node - corner) = kCore;
  for (const Point& node : core.nodes) {
    for (const int axis : {0, 1}) {
      const Point from = node - corner, step = Point::Unit(axis);
      const int most = std::min(kWidestGap + 1, from[axis]);
      int back = 1;
      while (back <= most && mark(from - back * step) != kCore) ++back;
      for (int k = 1; back <= most && k < back; ++k) mark(from - k * step) = kGap;
    }
  }
  Region filled;
  for (int y = 0; y < marks.Height(); ++y) {
    for (int x = 0; x < marks.Width(); ++x) {
      if (marks(x, y) != 0) filled.Add(Point(x, y) + corner + offset);
    }
  }
  return filled;
}

}  // namespace

Image<uint8_t> Strangeness(const Patch<Node>& a, const Patch<Node>& b) {
  const Rect& rect = a.rect;
  Image<uint8_t> strangeness(rect.width, rect.height);
  for (int y = 1; y < rect.height - 1; ++y) {
    const Node *p = a.Row(rect.y + y), *q = b.Row(rect.y + y);
    for (int x = 1; x < rect.width - 1; ++x) {
      if (p[x].depth == 0 || q[x].depth == 0) continue;
      int distance = Distance(p[x].colour, q[x].colour);
      if (distance >= kMoved) {
        distance = std::max(DistanceAround(p[x].colour, q + x, rect.width),
                            DistanceAround(q[x].colour, p + x, rect.width));
      }
      strangeness(x, y) = static_cast<uint8_t>(std::min(distance, 255));
    }
  }
  return strangeness;
}

std::vector<Region> FindMovers(const Image<uint8_t>& strangeness, const Rect& rect) {
  Image<uint8_t> solid = Solid(strangeness);
  std::vector<Region> movers;
  for (int y = 0; y < solid.Height(); ++y) {
    for (int x = 0; x < solid.Width(); ++x) {
      if (solid(x, y) == 0) continue;
      const Region core = TakeRegion(solid, {x, y});
      if (core.nodes.size() >= kLeastNodes) movers.push_back(Filled(core, {rect.x, rect.y}));
    }
  }
  return movers;
}

}  // namespace panoloom
