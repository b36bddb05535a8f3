#include "panoloom/mend/trace.h"

#include <map>
#include <set>

namespace panoloom {
namespace {

using Corner = std::pair<int, int>;
// Sides of nodes, from corner to corner, with a on the same hand of each.
using Sides = std::multimap<Corner, Corner>;

Sides SidesBetween(const Patch<Node>& a, const Patch<Node>& b, const Rect& rect) {
  Sides sides;
  const auto is_b = [&](int x, int y) {
    const Node* node = b.Find({x, y});
    return node != nullptr && node->owned;
  };
  for (int y = rect.y; y < rect.Bottom(); ++y) {
    Patch<Node>::Runs(a, rect, y, [&](int skipped, const Node* nodes, int count) {
      // Most nodes lie among their own, and need no look at b.
      const Node *up = y > a.rect.y ? nodes - a.rect.width : nodes,
                 *down = y + 1 < a.rect.Bottom() ? nodes + a.rect.width : nodes;
      for (int i = 0, x = rect.x + skipped; i < count; ++i, ++x) {
        if (!nodes[i].owned) continue;
        if ((i == 0 || !nodes[i - 1].owned) && is_b(x - 1, y)) sides.insert({{x, y + 1}, {x, y}});
        if ((i + 1 == count || !nodes[i + 1].owned) && is_b(x + 1, y))
          sides.insert({{x + 1, y}, {x + 1, y + 1}});
        if (!up[i].owned && is_b(x, y - 1)) sides.insert({{x, y}, {x + 1, y}});
        if (!down[i].owned && is_b(x, y + 1)) sides.insert({{x + 1, y + 1}, {x, y + 1}});
      }
    });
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

std::vector<Path> TraceSeam(std::span<const WarpedProxy> proxies, const Meeting& pair) {
  Sides sides = SidesBetween(proxies[pair.a].nodes, proxies[pair.b].nodes, pair.rect);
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
