#include "panoloom/brackets/ghosts.h"

#include "panoloom/base/reduce.h"
#include "panoloom/warp/sample_simd.h"
#include "panoloom/warp/tile_simd.h"

namespace panoloom {
namespace {

using Bytes = Image<uint8_t>;

// In stops: a difference that only a moving thing makes, and one that counts beside such a one.
constexpr float kSureStops = 0.5F, kLikelyStops = 0.22F;
// In levels: noise, and a camera's black that is not zero.
constexpr int kSlack = 4;
// In levels. A black shot may have a cast up to here, so less is no sign of light; and up
// to the second, a cell may be mere grain.
constexpr int kBlack = 14, kGrainy = 48;
// In cells: how far a likely difference may lie from a sure one, the holes that are closed, the
// margin round a ghost, and a fade beyond it that is wide enough to hide a drifting cloud's
// outline.
constexpr int kReach = 6, kHole = 4, kMargin = 2, kFade = 24;
// A darker shot takes over a ghost of so many cells, if this share of it is burnt.
constexpr int kLeastCells = 150;
constexpr double kMostBurnt = 0.2;
// A brighter one takes over if this share is black.
constexpr double kMostBlack = 0.8;
// Ghosts within this share of the photo may be one walker, and must come from one shot, unless that
// is darker by more than these stops.
constexpr double kStride = 0.15, kMostNoise = 3.3;

// Each cell becomes the least or the greatest within `radius`.
template <typename Pick>
Bytes Spread(Bytes cells, int radius, const Pick& pick) {
  const int width = cells.Width(), height = cells.Height();
  Bytes across(width, height);
  for (int pass = 0; pass < radius; ++pass) {
    for (int y = 0; y < height; ++y) {
      const uint8_t* in = cells.Row(y);
      uint8_t* out = across.Row(y);
      out[0] = in[0], out[width - 1] = in[width - 1];
      for (int x = 1; x < width - 1; ++x) out[x] = pick(pick(in[x - 1], in[x]), in[x + 1]);
    }
    for (int y = 0; y < height; ++y) {
      const uint8_t *above = across.Row(std::max(y - 1, 0)), *here = across.Row(y);
      const uint8_t* below = across.Row(std::min(y + 1, height - 1));
      uint8_t* out = cells.Row(y);
      for (int x = 0; x < width; ++x) out[x] = pick(pick(above[x], here[x]), below[x]);
    }
  }
  return cells;
}

Bytes Dilated(Bytes cells, int radius) {
  return Spread(std::move(cells), radius, [](uint8_t a, uint8_t b) { return std::max(a, b); });
}

Bytes Eroded(Bytes cells, int radius) {
  return Spread(std::move(cells), radius, [](uint8_t a, uint8_t b) { return std::min(a, b); });
}

template <typename Value>
Bytes Tabulate(const Rect& cells, const Value& value) {
  Bytes made(cells.width, cells.height);
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) made(x, y) = static_cast<uint8_t>(value(x, y));
  }
  return made;
}

// The highest level in each cell.
template <typename T>
Bytes Peaks(const Raster& photo, int cell) {
  const int channels = photo.format.channels, samples = channels * photo.width;
  Bytes peaks(CeilDiv(photo.width, cell), CeilDiv(photo.height, cell));
  const int run = cell * channels;
  std::vector<T> line(static_cast<size_t>(peaks.Width()) * run);
  for (int y = 0; y < peaks.Height(); ++y) {
    std::ranges::fill(line, 0);
    T* highest = line.data();
    for (int row = y * cell; row < std::min((y + 1) * cell, photo.height); ++row) {
      const T* in = photo.At<T>(0, row);
      for (int i = 0; i < samples; ++i) highest[i] = std::max(highest[i], in[i]);
    }
    for (int x = 0; x < peaks.Width(); ++x, highest += run) {
      T peak = 0;
      for (int i = 0; i < run; ++i) peak = std::max(peak, highest[i]);
      peaks(x, y) = static_cast<uint8_t>(peak / (kFullScale<T> / 255));
    }
  }
  return peaks;
}

// A shot on the reference's cells.
struct Seen {
  std::vector<Bytes> levels, lowest, highest;  // For each channel; the last two of 3 x 3 cells.
  Bytes top;                                   // The strongest channel.
  Bytes burnt;  // Whether any pixel is clipped nearby, so that the levels may be too low.
  Bytes inside;

  static Seen Of(const Shot& shot, int cell) {
    const Raster& photo = shot.pixels;
    const Buffer means = Shrink(photo, cell).pixels;
    const Bytes peaks = photo.format.type == SampleType::kUint8 ? Peaks<uint8_t>(photo, cell)
                                                                : Peaks<uint16_t>(photo, cell);
    const Rect cells = means.Bounds();
    const int channels = photo.format.channels;
    const Bytes empty(cells.width, cells.height);
    Seen seen{std::vector(channels, empty), {}, {}, empty, empty, empty};
    const float per_unit = 255 / photo.format.FullScale();
    std::vector<Plane> values(channels);
    Plane xs, ys, insets;
    for (int top = 0; top < cells.height; top += kTileHeight) {
      for (int left = 0; left < cells.width; left += kTileWidth) {
        shot.drift.Map(photo.Bounds(), cell, left, top, xs, ys);
        simd::Sample(means, Interpolation::kLinear, xs, ys, values);
        simd::Insets(xs, ys, cells.width, cells.height, insets);
        const Rect part = cells.Meet({left, top, kTileWidth, kTileHeight});
        for (int y = top; y < part.Bottom(); ++y) {
          const int first = (y - top) * kTileWidth, count = part.width;
          uint8_t *strongest = &seen.top(left, y), *burnt = &seen.burnt(left, y),
                  *inside = &seen.inside(left, y);
          for (int c = 0; c < channels; ++c) {
            const float* in = &values[c][first];
            uint8_t* out = &seen.levels[c](left, y);
            for (int x = 0; x < count; ++x) {
              out[x] = static_cast<uint8_t>(std::min(per_unit * in[x] + 0.5F, 255.0F));
              strongest[x] = std::max(strongest[x], out[x]);
            }
          }
          for (int x = 0, i = first; x < count; ++x, ++i) {
            inside[x] = insets[i] > 0.01F;
            // Inside, a position is above -0.5, so the cast rounds down.
            const float column = xs[i] + 0.5F, row = ys[i] + 0.5F;
            burnt[x] =
                inside[x] && peaks(static_cast<int>(column), static_cast<int>(row)) > kBurntLevel;
          }
        }
      }
    }
    seen.burnt = Dilated(seen.burnt, 1);
    for (const Bytes& levels : seen.levels) {
      seen.lowest.push_back(Eroded(levels, 1));
      seen.highest.push_back(Dilated(levels, 1));
    }
    return seen;
  }
};

// For each level of one shot, the highest that another may have in the same place.
using Ceilings = std::array<uint8_t, 256>;

Ceilings CeilingsFor(const Curve& response, double stops) {
  Ceilings ceilings;
  for (int level = 0; level < 256; ++level) {
    const float light = response.At(std::max(static_cast<float>(level), kBlackLevel) + kSlack);
    const float most = response.LevelOf(light * static_cast<float>(std::exp2(stops))) + kSlack;
    ceilings[level] = static_cast<uint8_t>(std::clamp<float>(most, kBlack, 255));
  }
  return ceilings;
}

// Whether shot a shows more light than b can have had, at a cell or halfway to its neighbours.
bool Outshines(const Seen& a, const Seen& b, const Ceilings& ceilings, int x, int y) {
  if (b.burnt(x, y)) return false;
  for (size_t c = 0; c < a.levels.size(); ++c) {
    const int in_a = a.levels[c](x, y), in_b = b.levels[c](x, y);
    // The weak channels of a strong colour do not follow the curve.
    const int leak = (b.top(x, y) - in_b) / 6;
    if (in_a <= ceilings[in_b + leak]) continue;
    // In the grain of the shade, only a whole patch that is brighter counts.
    if (in_a < kGrainy && a.lowest[c](x, y) <= ceilings[in_b + leak]) continue;
    if (in_a > ceilings[std::min((in_b + b.highest[c](x, y)) / 2 + leak, 255)] ||
        (in_a + a.lowest[c](x, y)) / 2 > ceilings[in_b + leak]) {
      return true;
    }
  }
  return false;
}

class Judge {
 public:
  Judge(std::span<const Shot> shots, const Curve& response, int cell) : shots_(shots) {
    for (const Shot& shot : shots) {
      seen_.push_back(Seen::Of(shot, cell));
      for (const Shot& other : shots) {
        sure_.push_back(CeilingsFor(response, shot.stops - other.stops + kSureStops));
        likely_.push_back(CeilingsFor(response, shot.stops - other.stops + kLikelyStops));
      }
    }
  }

  Rect Cells() const { return seen_[0].top.Bounds(); }

  // Where each shot must not be used, given the shot that is right at each cell. Shots are held
  // against the nearest that is trusted, since the anchor itself may be burnt or black.
  std::vector<Bytes> Ghosts(const Bytes& anchors) const {
    const auto count = static_cast<int>(seen_.size());
    std::vector ghosts(count, Bytes(Cells().width, Cells().height));
    for (const int way : {-1, 1}) {
      Bytes witnesses = anchors;
      for (int k = way < 0 ? count - 2 : 1; k >= 0 && k < count; k += way) {
        const auto beyond = [&](int x, int y) { return (k - anchors(x, y)) * way > 0; };
        const Bytes own = Regions(Tabulate(Cells(), [&](int x, int y) {
          return beyond(x, y) ? Doubt(k, witnesses(x, y), x, y) : 0;
        }));
        for (int y = 0; y < own.Height(); ++y) {
          for (int x = 0; x < own.Width(); ++x) {
            if (!beyond(x, y)) continue;
            ghosts[k](x, y) = own(x, y);
            if (!own(x, y) && seen_[k].inside(x, y)) witnesses(x, y) = static_cast<uint8_t>(k);
          }
        }
      }
    }
    return ghosts;
  }

  // The nearest shot to the reference that is neither burnt nor black at these cells.
  int AnchorFor(std::span<const Eigen::Vector2i> cells, int reference) const {
    if (std::ssize(cells) < kLeastCells) return reference;
    const auto share_above = [&](int k, float level) {
      const auto above = [&](const Eigen::Vector2i& at) {
        return seen_[k].top(at.x(), at.y()) > level;
      };
      return static_cast<double>(std::ranges::count_if(cells, above)) / cells.size();
    };
    const auto burnt_share = [&](int k) { return share_above(k, kBurntLevel); };
    int anchor = reference;
    // What is burnt in all, such as the sun, is no reason to take the darkest.
    while (anchor > 0 && burnt_share(anchor) > burnt_share(0) + kMostBurnt) --anchor;
    while (anchor >= reference && anchor + 1 < std::ssize(seen_) &&
           1 - share_above(anchor, kBlack) > kMostBlack && burnt_share(anchor + 1) < kMostBurnt) {
      ++anchor;
    }
    return anchor;
  }

  bool Shows(int shot, int x, int y) const { return seen_[shot].inside(x, y) != 0; }

 private:
  // 2 if the shots surely differ, 1 if they likely do.
  int Doubt(int a, int b, int x, int y) const {
    if (!Shows(a, x, y)) return 0;
    const auto differ = [&](const std::vector<Ceilings>& ceilings) {
      return Outshines(seen_[a], seen_[b], ceilings[a * shots_.size() + b], x, y) ||
             Outshines(seen_[b], seen_[a], ceilings[b * shots_.size() + a], x, y);
    };
    return !differ(likely_) ? 0 : differ(sure_) ? 2 : 1;
  }

  // Whole things from doubtful cells. A sure cell among calm ones is noise.
  Bytes Regions(const Bytes& doubts) const {
    const Bytes near = Dilated(Tabulate(Cells(),
                                        [&](int x, int y) {
                                          if (doubts(x, y) < 2) return false;
                                          const Rect around =
                                              Rect{x - 1, y - 1, 3, 3}.Meet(Cells());
                                          int sum = 0;
                                          for (int j = around.y; j < around.Bottom(); ++j) {
                                            for (int i = around.x; i < around.Right(); ++i)
                                              sum += doubts(i, j);
                                          }
                                          return sum >= 7;
                                        }),
                               kReach);
    const Bytes parts = Tabulate(Cells(), [&](int x, int y) { return near(x, y) && doubts(x, y); });
    return Eroded(Dilated(parts, kHole + kMargin), kHole);
  }

  std::span<const Shot> shots_;
  std::vector<Seen> seen_;
  std::vector<Ceilings> sure_, likely_;  // For each pair of shots.
};

struct Ghost {
  std::vector<Eigen::Vector2i> cells;
  Rect bounds;
  int anchor;
};

std::vector<Ghost> Connected(Bytes marked) {
  std::vector<Ghost> ghosts;
  const auto take = [&](int x, int y) {
    if (Rect{x, y, 1, 1}.Meet(marked.Bounds()).Empty() || !marked(x, y)) return;
    marked(x, y) = 0;
    ghosts.back().cells.emplace_back(x, y);
    ghosts.back().bounds = ghosts.back().bounds.Join({x, y, 1, 1});
  };
  for (int y = 0; y < marked.Height(); ++y) {
    for (int x = 0; x < marked.Width(); ++x) {
      if (!marked(x, y)) continue;
      ghosts.emplace_back();
      take(x, y);
      for (size_t next = 0; next < ghosts.back().cells.size();) {  // They grow on the way.
        const int i = ghosts.back().cells[next].x(), j = ghosts.back().cells[next].y();
        ++next;
        take(i - 1, j), take(i + 1, j), take(i, j - 1), take(i, j + 1);
      }
    }
  }
  return ghosts;
}

// Returns whether any ghost is better taken from another shot.
bool MoveAnchors(const Judge& judge, std::span<const Shot> shots, std::span<const Bytes> masks,
                 int reference, Bytes& anchors) {
  std::vector<Ghost> ghosts = Connected(Tabulate(judge.Cells(), [&](int x, int y) {
    return std::ranges::any_of(masks, [&](const Bytes& mask) { return mask(x, y) != 0; });
  }));
  for (Ghost& ghost : ghosts) ghost.anchor = judge.AnchorFor(ghost.cells, reference);
  const int stride = Round(kStride * std::max(anchors.Width(), anchors.Height()));
  bool moved = false;
  for (const Ghost& ghost : ghosts) {
    int anchor = ghost.anchor;
    for (const Ghost& other : ghosts) {
      if (other.anchor < std::min(anchor, reference) &&
          !other.bounds.Grown(stride).Meet(ghost.bounds).Empty() &&
          shots[reference].stops - shots[other.anchor].stops < kMostNoise) {
        anchor = other.anchor;
      }
    }
    moved |= anchor != reference;
    for (const Eigen::Vector2i& at : ghost.cells) {
      if (judge.Shows(anchor, at.x(), at.y()))
        anchors(at.x(), at.y()) = static_cast<uint8_t>(anchor);
    }
  }
  return moved;
}

// Zero on the ghosts, and rising round them. `outweighs` is the shot's weight over the reference's.
Field TrustOutside(const Bytes& ghosts, float outweighs, int cell) {
  // Chamfer distances, in thirds of a cell.
  constexpr int kFar = 3 * kFade;
  const Rect cells = ghosts.Bounds();
  Bytes distances = Tabulate(cells, [&](int x, int y) { return ghosts(x, y) ? 0 : kFar; });
  for (const int way : {1, -1}) {
    for (int y = way > 0 ? 0 : cells.height - 1; y >= 0 && y < cells.height; y += way) {
      uint8_t* row = distances.Row(y);
      const uint8_t* last = distances.Row(std::clamp(y - way, 0, cells.height - 1));
      int before = kFar;
      for (int x = way > 0 ? 0 : cells.width - 1; x >= 0 && x < cells.width; x += way) {
        const int corner =
            std::min(last[std::max(x - 1, 0)], last[std::min(x + 1, cells.width - 1)]);
        before = std::min({int{row[x]}, before + 3, last[x] + 3, corner + 4});
        row[x] = static_cast<uint8_t>(before);
      }
    }
  }
  // It is the shot's share in the result that has to rise evenly, not its weight.
  std::array<float, kFar + 1> trusts;
  for (int k = 0; k <= kFar; ++k) {
    const float share = static_cast<float>(k) / kFar;
    trusts[k] = share / (1 + outweighs * (1 - share));
  }
  Field trust{{cells.width, cells.height}, 0, 0, cell};
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) trust.nodes(x, y) = trusts[distances(x, y)];
  }
  return trust;
}

}  // namespace

std::vector<Field> TrustShots(std::span<const Shot> shots, int reference, const Curve& response) {
  const Raster& photo = shots[reference].pixels;
  const int cell =
      std::clamp(3 * WorkingFactor(photo.width, photo.height) / 2, 2, kMaxShrinkFactor);
  const Judge judge(shots, response, cell);
  Bytes anchors = Tabulate(judge.Cells(), [&](int, int) { return reference; });
  std::vector<Bytes> ghosts = judge.Ghosts(anchors);
  if (MoveAnchors(judge, shots, ghosts, reference, anchors)) ghosts = judge.Ghosts(anchors);
  std::vector<Field> trusts;
  for (size_t k = 0; k < shots.size(); ++k) {
    const auto outweighs = static_cast<float>(std::exp2(shots[k].stops - shots[reference].stops));
    trusts.push_back(TrustOutside(ghosts[k], outweighs, cell));
  }
  return trusts;
}

}  // namespace panoloom
