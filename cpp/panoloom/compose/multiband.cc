#include "panoloom/compose/multiband.h"

#include "panoloom/compose/pyramid.h"

namespace panoloom {
namespace {

// Red, green and blue times a weight, and the weight.
using Weighted = Eigen::Array4f;
using Offsets = Patch<Weighted>;

// A difference well above this many grey levels is a thing that moved. Its colour must not bleed
// across the seam that went round it.
constexpr float kOutlier = 20;

// Index 0 is half the grid's size.
template <typename T>
std::vector<Patch<T>> Pyramid(const Patch<T>& base, int levels, const T& zero) {
  std::vector<Patch<T>> pyramid;
  pyramid.reserve(levels);
  for (int level = 0; level < levels; ++level) {
    pyramid.push_back(Reduce(level == 0 ? base : pyramid.back(), zero));
  }
  return pyramid;
}

Patch<float> Ownership(const Layer& layer, const Rect& rect) {
  Patch<float> mask(rect, layer.sites.period);
  for (int y = rect.y; y < rect.Bottom(); ++y) {
    Patch<Site>::Runs(layer.sites, rect, y, [&](int x, const Site* sites, int count) {
      for (int i = 0; i < count; ++i) mask.Row(y)[x + i] = sites[i].owned ? 1 : 0;
    });
  }
  return mask;
}

// b - a.
Patch<Weighted> Difference(const Layer& a, const Layer& b, const Rect& rect) {
  const Patch<Site> in_a = a.sites.Window(rect), in_b = b.sites.Window(rect);
  Patch<Weighted> difference(rect, a.sites.period, Weighted::Zero());
  for (size_t i = 0; i < difference.values.size(); ++i) {
    const Site &p = in_a.values[i], &q = in_b.values[i];
    if (p.depth == 0 || q.depth == 0) continue;
    const Weighted gap =
        Eigen::Array4i(q.colour.r - p.colour.r, q.colour.g - p.colour.g, q.colour.b - p.colour.b, 1)
            .cast<float>();
    difference.values[i] = gap / Square(1 + gap.square().sum() / (3 * Square(kOutlier)));
  }
  return difference;
}

// Near a pole a row is a small circle, along which an offset may not change quickly: it would
// pinch.
void SmoothNearPoles(Offsets& offsets) {
  if (!offsets.IsRing()) return;
  const int period = offsets.period;
  std::vector<Weighted> sums(period + 1, Weighted::Zero());
  for (int y = offsets.rect.y; y < offsets.rect.Bottom(); ++y) {
    const double circle = std::max(std::sin(2 * kPi * y / period), 1e-6);
    const int span = std::min(2 * Floor(0.5 / circle - 0.5) + 1, period);
    if (span < 3) continue;
    Weighted* row = offsets.Row(y);
    for (int x = 0; x < period; ++x) sums[x + 1] = sums[x] + row[x];
    const auto sum_to = [&](int x) -> Weighted {
      return sums[Modulo(x, period)] + static_cast<float>(FloorDiv(x, period)) * sums[period];
    };
    for (int x = 0; x < offsets.rect.width; ++x) {
      row[x] = (sum_to(x - span / 2 + span) - sum_to(x - span / 2)) / static_cast<float>(span);
    }
  }
}

struct Neighbour {
  int layer;
  size_t pair;
  float sign;  // Of the pair's difference, as seen from here.
};

// Adds the pull of one neighbour: its weight times what still differs after the coarser bands.
void AddPull(const Offsets& own, const Offsets& theirs, const Patch<float>& their_weights,
             const Patch<Weighted>& difference, float sign, Offsets& pulls) {
  // Their weights and offsets lie on one rectangle.
  for (int y = own.rect.y; y < own.rect.Bottom(); ++y) {
    Patch<float>::Runs(their_weights, own.rect, y, [&](int x, const float* weights, int count) {
      const Weighted* their_row = theirs.values.data() + (weights - their_weights.values.data());
      const Rect run{own.rect.x + x, y, count, 1};
      Patch<Weighted>::Runs(difference, run, y, [&](int skipped, const Weighted* gap, int length) {
        for (int i = skipped; i < skipped + length; ++i, ++gap) {
          if (weights[i] == 0 || (*gap)[3] < 1e-12F) continue;
          Weighted pull = sign / (*gap)[3] * *gap + their_row[i] - own.Row(y)[x + i];
          pull[3] = 1;
          pulls.Row(y)[x + i] += weights[i] * pull;
        }
      });
    });
  }
}

ColourField ToField(const Offsets& offsets) {
  // A ring gets a node more at each end, to be enlarged across its join.
  const Rect& rect = offsets.rect;
  const Offsets padded =
      offsets.IsRing()
          ? offsets.Window({rect.x - 1, rect.y, rect.width + 3, rect.height}, Weighted::Zero())
          : offsets;
  ColourField field;
  for (int c = 0; c < 3; ++c) {
    field[c] = {{padded.rect.width, rect.height}, 2 * padded.rect.x, 2 * rect.y, 2};
    for (int y = 0; y < rect.height; ++y) {
      for (int x = 0; x < padded.rect.width; ++x)
        field[c].nodes(x, y) = padded.Row(rect.y + y)[x][c];
    }
  }
  return field;
}

}  // namespace

std::vector<ColourField> BlendBands(std::span<const Layer> layers, int levels, bool poles,
                                    const Context& context) {
  const size_t count = layers.size();
  const int period = layers[0].sites.period;
  std::vector<Rect> owned(count);
  std::vector<std::vector<Patch<float>>> weights(count);
  context.ParallelFor(count, [&](size_t i) {
    const Rect rect = layers[i].OwnedRect();
    if (rect.Empty()) return;
    owned[i] = RingIfWide(rect.Grown(2), period);
    weights[i] = Pyramid(Ownership(layers[i], owned[i]), levels, 0.0F);
  });
  const std::vector<LayerPair> pairs = MeetingPairs(owned, period);
  std::vector<std::vector<Patch<Weighted>>> differences(pairs.size());
  context.ParallelFor(pairs.size(), [&](size_t k) {
    const Layer &a = layers[pairs[k].a], &b = layers[pairs[k].b];
    // What lies further from the seam than the coarsest band reaches has no say.
    const Rect near = RingIfWide(pairs[k].rect.Grown(1 << levels), period);
    const Rect rect = Common(Common(a.sites.rect, b.sites.rect, period), near, period);
    differences[k] = Pyramid<Weighted>(Difference(a, b, rect), levels, Weighted::Zero());
  });
  std::vector<std::vector<Neighbour>> neighbours(count);
  for (size_t k = 0; k < pairs.size(); ++k) {
    neighbours[pairs[k].a].push_back({pairs[k].b, k, 1});
    neighbours[pairs[k].b].push_back({pairs[k].a, k, -1});
  }

  std::vector<Offsets> before(count), after(count);
  for (int level = levels - 1; level >= 0; --level) {
    context.ParallelFor(count, [&](size_t i) {
      if (owned[i].Empty()) return;
      const Patch<float>& own = weights[i][level];
      before[i] = level == levels - 1 ? Offsets(own.rect, own.period, Weighted::Zero())
                                      : Expand<Weighted>(after[i], own.rect, Weighted::Zero());
    });
    context.ParallelFor(count, [&](size_t i) {
      if (owned[i].Empty()) return;
      const Patch<float>& own = weights[i][level];
      Offsets pulls(own.rect, own.period, Weighted::Zero());
      for (const auto& [other, pair, sign] : neighbours[i]) {
        AddPull(before[i], before[other], weights[other][level], differences[pair][level], sign,
                pulls);
      }
      for (size_t k = 0; k < pulls.values.size(); ++k) {
        Weighted& value = pulls.values[k];
        value = before[i].values[k] + value / (value[3] + own.values[k] + 1e-12F);
      }
      if (poles) SmoothNearPoles(pulls);
      after[i] = std::move(pulls);
    });
  }
  std::vector<ColourField> fields(count);
  context.ParallelFor(count, [&](size_t i) {
    if (!owned[i].Empty()) fields[i] = ToField(after[i]);
  });
  return fields;
}

}  // namespace panoloom
