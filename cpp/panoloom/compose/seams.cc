#include "panoloom/compose/seams.h"

#include "panoloom/compose/cut.h"

namespace panoloom {
namespace {

// Costs count in sixteenths of a grey level.
constexpr int kLengthCost = 12;
constexpr int kSafeDepth = 7, kEdgeCost = 24;  // For each node nearer to a photo's edge than that.
// Past this mismatch the cost grows as its square: a broken post is worse than a long, faint seam.
constexpr int kGlaring = 200;
constexpr int kClippedBias = 6;
constexpr double kSharpBias = 120, kEquallySharp = 0.06;

// Each node stays with the proxy of the higher priority, or of the lower number.
// Priorities below `least` take nothing.
void YieldTo(WarpedProxy& proxy, const WarpedProxy& other, const Rect& common, bool wins_ties,
             int least) {
  const Patch<Node> theirs = other.nodes.Window(common);
  for (int y = common.y; y < common.Bottom(); ++y) {
    Patch<Node>::Runs(proxy.nodes, common, y, [&](int x, Node* own, int count) {
      const Node* rival = theirs.Row(y) + x;
      for (int i = 0; i < count; ++i) {
        own[i].owned &=
            own[i].priority + (wins_ties ? 1 : 0) > rival[i].priority || rival[i].priority < least;
      }
    });
  }
}

// How much a seam would show at each node: the difference of the photos, and more so its changes,
// which blending cannot hide. Widened by the reach of the blend.
Image<int16_t> Mismatch(const Patch<Node>& a, const Patch<Node>& b) {
  const int width = a.rect.width, height = a.rect.height;
  Image<int16_t> signed_gap(width, height), local(width, height), widened(width, height);
  for (int y = 0; y < height; ++y) {
    const Node *in_a = a.Row(a.rect.y + y), *in_b = b.Row(a.rect.y + y);
    for (int x = 0; x < width; ++x) {
      if (in_a[x].depth == 0 || in_b[x].depth == 0) continue;
      const Rgb &p = in_a[x].colour, &q = in_b[x].colour;
      const int red = p.r - q.r, green = p.g - q.g, blue = p.b - q.b;
      signed_gap(x, y) = static_cast<int16_t>(red + 2 * green + blue);
      local(x, y) = static_cast<int16_t>(3 * (std::abs(red) + std::abs(green) + std::abs(blue)));
    }
  }
  for (int y = 1; y < height - 1; ++y) {
    const int16_t *up = signed_gap.Row(y - 1), *row = signed_gap.Row(y),
                  *down = signed_gap.Row(y + 1);
    int16_t* out = local.Row(y);
    for (int x = 1; x < width - 1; ++x) {
      out[x] += 2 * (std::abs(row[x + 1] - row[x - 1]) + std::abs(down[x] - up[x]));
    }
  }
  for (int y = 0; y < height; ++y) {
    const int16_t *up = local.Row(std::max(y - 1, 0)), *row = local.Row(y);
    const int16_t* down = local.Row(std::min(y + 1, height - 1));
    int16_t* out = widened.Row(y);
    for (int x = 1; x < width - 1; ++x) {
      out[x] = static_cast<int16_t>(
          (row[x] + std::max({row[x - 1], row[x + 1], up[x], down[x], row[x]})) / 2);
    }
  }
  return widened;
}

// The smallest rectangle round the nodes that could change hands, if both proxies own some.
Rect Contested(const Patch<Node>& a, const Patch<Node>& b) {
  Rect contested;
  bool some_a = false, some_b = false;
  for (int y = a.rect.y; y < a.rect.Bottom(); ++y) {
    const Node *in_a = a.Row(y), *in_b = b.Row(y);
    int left = a.rect.width, right = 0;
    for (int x = 0; x < a.rect.width; ++x) {
      some_a |= in_a[x].owned;
      some_b |= in_b[x].owned;
      if ((in_a[x].owned || in_b[x].owned) &&
          std::min(in_a[x].priority, in_b[x].priority) >= Node::kDeep) {
        left = std::min(left, x);
        right = x + 1;
      }
    }
    contested = contested.Join(Rect::Between(a.rect.x + left, y, a.rect.x + right, y + 1));
  }
  return some_a && some_b ? contested : Rect{};
}

void Recut(WarpedProxy& a, WarpedProxy& b, const Rect& common, double sharper, SeamMethod method) {
  const Rect contested = Contested(a.nodes.Window(common), b.nodes.Window(common));
  if (contested.Area() < 16) return;
  // A rim of fixed nodes anchors the cut, also where it goes all the way round a pole.
  const Rect rect =
      contested.width == a.nodes.period ? contested.Grown(1).Meet(common) : contested.Grown(1);
  const Patch<Node> in_a = a.nodes.Window(rect), in_b = b.nodes.Window(rect);
  const Image<int16_t> mismatch = Mismatch(in_a, in_b);
  const int sharp_bias =
      Round(kSharpBias * (sharper - std::clamp(sharper, -kEquallySharp, kEquallySharp)));
  CutGrid grid(rect.width, rect.height);
  for (int y = 0; y < rect.height; ++y) {
    for (int x = 0; x < rect.width; ++x) {
      const Node &p = in_a.Row(rect.y + y)[x], &q = in_b.Row(rect.y + y)[x];
      if (!p.owned && !q.owned) continue;
      const bool free = std::min(p.priority, q.priority) >= Node::kDeep &&
                        std::max(p.priority, q.priority) < Node::kKept && x > 0 &&
                        x < rect.width - 1;
      const int shallow = std::max(kSafeDepth - std::min(p.depth, q.depth), 0);
      grid(x, y) = {p.owned ? Side::kA : Side::kB, free,
                    kLengthCost + mismatch(x, y) + Square<int>(mismatch(x, y)) / kGlaring +
                        kEdgeCost * shallow,
                    free ? sharp_bias + kClippedBias * (int{q.clipped} - int{p.clipped}) : 0};
    }
  }
  method == SeamMethod::kGraphCut ? CoarseToFineCut(grid) : PathCut(grid);
  for (const auto& [proxy, side] : {std::pair(&a, Side::kA), std::pair(&b, Side::kB)}) {
    for (int y = 0; y < rect.height; ++y) {
      Patch<Node>::Runs(proxy->nodes, rect, rect.y + y,
                        [&, own = side](int x, Node* nodes, int count) {
                          for (int i = 0; i < count; ++i)
                            nodes[i].owned = grid(x + i, y).side == own;
                        });
    }
  }
}

// Rounds of pairs that share no proxy, and so can run side by side. The largest overlaps go first.
std::vector<std::vector<Meeting>> Schedule(const std::vector<Meeting>& pairs, size_t proxies) {
  std::vector<std::vector<Meeting>> rounds;
  std::vector<std::vector<bool>> busy;
  for (const int k : OrderBy(pairs.size(), [&](int i) { return -pairs[i].rect.Area(); })) {
    const Meeting& pair = pairs[k];
    size_t round = 0;
    while (round < rounds.size() && (busy[round][pair.a] || busy[round][pair.b])) ++round;
    if (round == rounds.size()) {
      rounds.emplace_back();
      busy.emplace_back(proxies);
    }
    rounds[round].push_back(pair);
    busy[round][pair.a] = busy[round][pair.b] = true;
  }
  return rounds;
}

}  // namespace

void FindSeams(std::span<WarpedProxy> proxies, std::span<const double> sharpness, SeamMethod method,
               const Context& context) {
  std::vector<Rect> rects;
  for (const WarpedProxy& proxy : proxies) rects.push_back(proxy.nodes.rect);
  const auto rounds = Schedule(Meetings(rects, proxies[0].nodes.period), proxies.size());
  const auto for_each_pair = [&](const auto& job) {
    for (const auto& round : rounds)
      context.ParallelFor(round.size(), [&](size_t k) { job(round[k]); });
  };
  const int least = method == SeamMethod::kNone ? Node::kKept : 0;
  for_each_pair([&](const Meeting& pair) {
    YieldTo(proxies[pair.a], proxies[pair.b], pair.rect, true, least);
    YieldTo(proxies[pair.b], proxies[pair.a], pair.rect, false, least);
  });
  if (method == SeamMethod::kNone || method == SeamMethod::kNearest) return;
  for_each_pair([&](const Meeting& pair) {
    Recut(proxies[pair.a], proxies[pair.b], pair.rect, sharpness[pair.a] - sharpness[pair.b],
          method);
  });
}

}  // namespace panoloom
