#include "panoloom/mend/trace.h"

#include <map>
#include <set>

namespace panoloom {
namespace {

using Corner = std::pair<int, int>;
// Sides of nodes, from corner to corner, with a on the same hand of each.
using Sides = std::multimap<Corner, Corner>;

Sides SidesBetween(const Patch<Node>& a, const Patch<Node>& b) {
  Sides sides;
  const Rect& rect = a.rect;
  for (int y = rect.y; y < rect.Bottom(); ++y) {
    const Node *in_a = a.Row(y), *in_b = b.Row(y);
    for (int i = 0, x = rect.x; i < rect.width; ++i, ++x) {
      if (!in_a[i].owned) continue;
      if (i > 0 && in_b[i - 1].owned) sides.insert({{x, y + 1}, {x, y}});
      if (i + 1 < rect.width && in_b[i + 1].owned) sides.insert({{x + 1, y}, {x + 1, y + 1}});
      if (y > rect.y && b.Row(y - 1)[i].owned) sides.insert({{x, y}, {x + 1, y}});
      if (y + 1 < rect.Bottom() && b.Row(y + 1)[i].owned)
        sides.insert({{x + 1, y + 1}, {x, y + 1}});
    }
  }
  return sides;
}

Path TakePath(Sides& sides, Corner at) {
  Path path{{at.first, at.second}};
  for (auto side = sides.lower_bound(at); side != sides.end() && side->first == at;
       side = sides.lower_bound(at)) {
    at = side->second;
    sides.erase(side);
    path.emplace_back(at.first, at.second);
  }
  return path;
}

}  // namespace

std::vector<Path> TraceSeam(const WarpedProxy& a, const WarpedProxy& b, const Rect& rect) {
  Sides sides = SidesBetween(a.nodes.Window(rect), b.nodes.Window(rect));
  std::set<Corner> starts;
  for (const auto& side : sides) starts.insert(side.first);
  for (const auto& side : sides) starts.erase(side.second);
  std::vector<Path> paths;
  paths.reserve(starts.size());
  for (const Corner& start : starts) paths.push_back(TakePath(sides, start));
  while (!sides.empty()) paths.push_back(TakePath(sides, sides.begin()->first));  // Loops.
  return paths;
}

}  // namespace panoloom
