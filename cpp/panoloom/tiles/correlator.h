// Measures the shift between two tiles of one size: on their proxies, and then on their pixels.
#pragma once

#include <optional>
#include <vector>

#include "panoloom/base/pixel_source.h"
#include "panoloom/features/features.h"
#include "panoloom/geometry/link.h"
#include "panoloom/tiles/correlation.h"

namespace panoloom {

// Where b's first pixel lies in a, by the median of the ties.
Vec2 ShiftOf(const Link& link);

// A link whose ties are the corners of this part of a.
Link ShiftLink(int a, int b, const Rect& overlap, const Vec2& shift);

// How far a link is to be believed, from most to least.
enum class Belief {
  kSure,
  kLikely,     // Only if the stage stepped that way elsewhere too.
  kAmbiguous,  // The subject repeats, and nothing tells this shift from its rivals.
  kNone,
};

struct Measurement {
  Belief belief = Belief::kNone;
  Link link;  // Without belief, it has only its ends.
  double evidence = 0;
  // Of the overlap: its correlation, and the mean energy of its detail in the tile that has more.
  double correlation = 0, energy = 0;
  // Whether the subject repeats, yet has blemishes that could have told the true shift.
  bool blemished = false;
};

struct Tile {
  int photo = 0;  // Its number for the pixel source.
  const Features* features = nullptr;
  const Reduced* proxy = nullptr;
};

// Numbers tiles by their places in its list. Thread-safe.
class Correlator {
 public:
  // Keeps a reference to the source.
  Correlator(std::vector<Tile> tiles, const PixelSource& pixels);

  // From now on, what the tiles share links nothing.
  void RemoveSharedPattern(const Context& context);

  bool Repeats(int tile) const;
  // How much detail it has, in a unit that is the same for all.
  double Richness(int tile) const;
  // Whether two tiles that have not moved show the same, besides what all share.
  bool ShowTheSame(int a, int b) const;

  // Among all shifts that leave an overlap. Of rivals that nothing tells apart, it takes the one
  // nearest to the hint.
  Measurement Search(int a, int b, const std::optional<Vec2>& hint) const;
  // Within `reach` pixels of an expected shift.
  Measurement SearchNear(int a, int b, const Vec2& expected, double reach) const;

 private:
  // Of a rectangle of its proxy, and of one of its pixels.
  Detail BandOf(int tile, const Rect& rect) const;
  Detail FineBandOf(int tile, const Raster& pixels, const Rect& rect, int step) const;
  Measurement Among(int a, int b, const Rect& window, const Vec2& hint, bool blind) const;
  Measurement AmongRivals(int a, int b, std::span<const Peak> rivals, const Vec2& hint,
                          bool blind) const;
  // A shift of the proxies, measured again on the pixels.
  Measurement Refined(int a, int b, const Likeness& rough) const;

  std::vector<Tile> tiles_;
  const PixelSource& pixels_;
  Rect bounds_;  // Of a proxy.
  int factor_;
  int step_;  // Pixels to one of the fine level.
  std::vector<float> weights_;
  Detail shared_;
};

}  // namespace panoloom
