#include "panoloom/compose/owners.h"

namespace panoloom {
namespace {

// On another grid, a square of this many nodes a side goes by its corners if they agree.
constexpr int kBlock = 4;

std::vector<Run> RunsOf(const Patch<Node>& nodes) {
  std::vector<Run> runs;
  for (int y = nodes.rect.y; y < nodes.rect.Bottom(); ++y) {
    const Node *row = nodes.Row(y), *end = row + nodes.rect.width;
    for (const Node* first = row;
         (first = std::find_if(first, end, std::mem_fn(&Node::owned))) != end;) {
      const Node* last = std::find_if_not(first, end, std::mem_fn(&Node::owned));
      runs.push_back({y, nodes.rect.x + static_cast<int>(first - row),
                      nodes.rect.x + static_cast<int>(last - row)});
      first = last;
    }
  }
  return runs;
}

void ClaimRun(const Run& run, Patch<Node>& nodes) {
  const Rect rect = Rect::Between(run.left, run.row, run.right, run.row + 1);
  Patch<Node>::Runs(nodes, rect, run.row, [](int, Node* first, int count) {
    for (Node& node : std::span(first, count)) {
      if (node.priority >= Node::kDeep)
        node.priority = std::max<int>(node.priority, Node::kClaimed);
    }
  });
}

bool IsSameGrid(const Canvas& a, const Canvas& b) {
  constexpr double kRounding = 1e-9;
  return a.surface == b.surface && a.corner == b.corner &&
         std::abs(a.scale / b.scale - 1) < kRounding;
}

}  // namespace

Canvas GridOn(const Surface& surface, double scale) {
  if (surface.Period() == 0) return {surface, scale, Vec2::Zero(), 0, 0};
  const int width = std::max(Round(2 * kPi * scale), 1);
  return {surface, width / (2 * kPi), Vec2(-0.5 * width - 0.5, -0.25 * width - 0.5), width,
          width / 2 + 1};
}

Owners Owners::Of(const Canvas& grid, std::span<const WarpedProxy> proxies,
                  const Context& context) {
  Owners owners{grid, std::vector<std::vector<Run>>(proxies.size())};
  context.ParallelFor(proxies.size(), [&](size_t i) { owners.runs[i] = RunsOf(proxies[i].nodes); });
  return owners;
}

bool Owners::Holds(int photo, const Vec3& ray) const {
  const Vec2 node = grid.ToPixel(ray);
  if (!(node.norm() < INT32_MAX / 4)) return false;
  const int x = Round(node.x()), period = grid.Wraps() ? grid.width : 0;
  const int y = Round(node.y());
  const std::vector<Run>& own = runs[photo];
  return std::any_of(std::ranges::lower_bound(own, y, {}, &Run::row),
                     std::ranges::upper_bound(own, y, {}, &Run::row), [&](const Run& run) {
                       const int along = period > 0 ? Modulo(x - run.left, period) : x - run.left;
                       return along >= 0 && along < run.right - run.left;
                     });
}

void Owners::Claim(int photo, const Canvas& onto, WarpedProxy& proxy) const {
  if (IsSameGrid(grid, onto)) {
    for (const Run& run : runs[photo]) ClaimRun(run, proxy.nodes);
    return;
  }
  const Rect& rect = proxy.nodes.rect;
  const auto holds = [&](int x, int y) { return Holds(photo, onto.ToWorld(Vec2(x, y))); };
  Image<uint8_t> corners(CeilDiv(rect.width, kBlock) + 1, CeilDiv(rect.height, kBlock) + 1);
  for (int j = 0; j < corners.Height(); ++j) {
    for (int i = 0; i < corners.Width(); ++i) {
      corners(i, j) = holds(rect.x + i * kBlock, rect.y + j * kBlock) ? 1 : 0;
      if (i == 0 || j == 0) continue;
      const int held =
          corners(i, j) + corners(i - 1, j) + corners(i, j - 1) + corners(i - 1, j - 1);
      const Rect block{rect.x + (i - 1) * kBlock, rect.y + (j - 1) * kBlock, kBlock, kBlock};
      for (int y = block.y; held > 0 && y < block.Bottom(); ++y) {
        for (int x = block.x; x < block.Right(); ++x) {
          if (held == 4 || holds(x, y)) ClaimRun({y, x, x + 1}, proxy.nodes);
        }
      }
    }
  }
}

}  // namespace panoloom
