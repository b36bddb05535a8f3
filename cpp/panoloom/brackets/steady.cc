#include "panoloom/brackets/steady.h"

#include <Eigen/Cholesky>

#include "panoloom/brackets/glance.h"
#include "panoloom/geometry/track.h"

namespace panoloom {
namespace {

// Patches are tracked from copies of about this width, where a small roll is under two pixels.
constexpr int kCoarsestWidth = 100;
// One patch is taken from each of so many cells along a side, at the steepest of a few points.
constexpr int kCellsAcross = 9, kTriesAcross = 5;
// In pixels of a level: the error of a good track, and how far each degree of the cubic may still
// move. With few tracks, what is left is a shift.
constexpr double kTrackError = 0.1;
constexpr std::array<double, 10> kFreedom{4, 1.5, 1.5, 0.3, 0.3, 0.3, 0.08, 0.08, 0.08, 0.08};
// In pixels. A shot that moved less stood on a tripod, and is not resampled.
constexpr double kStill = 0.1;

// For each level of the darker shot, that of the brighter with as many pixels below it.
Curve MatchLevels(const Raster& dark, const Raster& bright) {
  const auto shares = [](const Raster& photo) {
    Curve below{};
    for (int y = 0; y < photo.height; y += 3) {
      for (int x = 0; x < photo.width; x += 3) ++below[Round(GreenAt(photo, x, y))];
    }
    float sum = 0;
    for (float& count : below) sum += count, count = sum - count / 2;
    return below;
  };
  Curve matched = shares(dark);
  const Curve wanted = shares(bright);
  for (float& value : matched) value = wanted.LevelOf(value);
  return matched;
}

// One shot of a pair, in the tones of the brighter.
struct Side {
  Raster full;
  const Reduced& working;
  Curve tones;

  Level Around(const Vec2& centre, const Reduced* reduced, int step) const {
    constexpr int kRadius = kTrackRadius + 5;
    const Raster photo = reduced != nullptr ? Raster(reduced->pixels) : full;
    const int factor = reduced != nullptr ? reduced->factor : 1, box = step / factor;
    const Rect middle{Round(centre.x() / factor), Round(centre.y() / factor), 0, 0};
    const Rect rect = middle.Grown(kRadius * box).Meet(photo.Bounds());
    Level level{{std::max(rect.width / box, 1), std::max(rect.height / box, 1)},
                factor * Vec2(rect.x, rect.y) + Vec2::Constant(0.5 * (step - 1)),
                1.0 * step};
    for (int j = 0; j < rect.height / box; ++j) {
      for (int i = 0; i < rect.width / box; ++i) {
        float sum = 0;
        for (int y = rect.y + j * box; y < rect.y + (j + 1) * box; ++y) {
          for (int x = 0; x < box; ++x) sum += GreenAt(photo, rect.x + i * box + x, y);
        }
        level.grey(i, j) =
            static_cast<int16_t>(kGreyOne * tones.At(sum / static_cast<float>(box * box)));
      }
    }
    return level;
  }
};

// Points of the reference at which the pair has detail.
std::vector<Vec2> ChoosePoints(const Side& dark, const Drift& drift) {
  const Raster small = dark.working.pixels;
  const Rect photo = dark.full.Bounds();
  const auto steepness = [&](const Vec2& point) {
    const Vec2 at = drift(photo, point) / dark.working.factor;
    const int x = Round(at.x()), y = Round(at.y());
    if (Rect{x - 2, y - 2, 5, 5}.Meet(small.Bounds()).Area() < 25) return 0.0F;
    const auto tone = [&](int dx, int dy) { return dark.tones.At(GreenAt(small, x + dx, y + dy)); };
    return std::abs(tone(2, 0) - tone(-2, 0)) + std::abs(tone(0, 2) - tone(0, -2));
  };
  constexpr int kAcross = kCellsAcross * kTriesAcross;
  std::vector<Vec2> points(Square(kCellsAcross), Vec2::Zero());
  std::vector<float> best(points.size(), -1);
  for (int j = 0; j < kAcross; ++j) {
    for (int i = 0; i < kAcross; ++i) {
      const Vec2 point = Vec2(photo.width * (i + 1.5), photo.height * (j + 1.5)) / (kAcross + 2);
      const int cell = j / kTriesAcross * kCellsAcross + i / kTriesAcross;
      if (const float here = steepness(point); here > best[cell])
        best[cell] = here, points[cell] = point;
    }
  }
  return points;
}

// How far a patch lay from where it was expected, along one direction.
struct Miss {
  Eigen::Matrix<double, 20, 1> terms;
  double distance;
};

// Robust, since some patches lie on things that moved.
void Correct(std::span<const Miss> misses, int step, Drift& drift) {
  Eigen::Matrix<double, 20, 1> change = Eigen::Matrix<double, 20, 1>::Zero();
  for (const double tolerance : {2.0, 1.0, 0.5, 0.3, 0.2, 0.2}) {
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(20, 20);
    Eigen::VectorXd right = Eigen::VectorXd::Zero(20);
    for (int k = 0; k < 20; ++k) normal(k, k) = Square(kTrackError / kFreedom[k / 2]);
    for (const Miss& miss : misses) {
      const double error = (miss.distance - miss.terms.dot(change)) / (tolerance * step);
      const double weight = 1 / Square(1 + Square(error));
      normal.noalias() += weight * miss.terms * miss.terms.transpose();
      right += weight * miss.distance * miss.terms;
    }
    change = normal.ldlt().solve(right);
  }
  drift.pixels += change.reshaped(2, 10);
}

// The drift of `to`, from that of its neighbour and from a first guess.
Drift Follow(const Side& from, const Drift& known, const Side& to, Drift drift,
             std::span<const Vec2> points) {
  const Rect photo = from.full.Bounds();
  const int factor = from.working.factor;
  int step = factor;
  while (1.5 * step * kCoarsestWidth < std::max(photo.width, photo.height) &&
         step < kMaxShrinkFactor * factor) {
    step *= 2;
  }
  for (; step >= 1; step /= 2) {
    std::array<std::optional<Reduced>, 2> reduced;
    for (int k = 0; step >= factor && step > 1 && k < 2; ++k) {
      reduced[k] = Reduced{Shrink((k == 0 ? from : to).working.pixels, step / factor).pixels, step};
    }
    const auto copy = [&](int k) { return reduced[k] ? &*reduced[k] : nullptr; };
    std::vector<Miss> misses;
    for (const Vec2& point : points) {
      const Vec2 start = known(photo, point), guess = drift(photo, point);
      Mat2 axes = Mat2::Identity();
      axes += (drift.pixels - known.pixels).middleCols<2>(1) * 2 /
              std::hypot(photo.width, photo.height);
      const std::optional<Track> track = TrackPatch(from.Around(start, copy(0), step), start,
                                                    to.Around(guess, copy(1), step), guess, axes);
      if (!track) continue;
      const auto add = [&](const Vec2& direction) {
        const Eigen::Matrix<double, 2, 10> terms =
            direction * Drift::TermsAt(photo, point).transpose();
        misses.push_back({terms.reshaped(), direction.dot(track->b - guess)});
      };
      track->normal.isZero() ? (add(Vec2::UnitX()), add(Vec2::UnitY())) : add(track->normal);
    }
    Correct(misses, step, drift);
  }
  std::vector<double> moves;
  for (const Vec2& point : points)
    moves.push_back((drift(photo, point) - known(photo, point)).norm());
  return Quantile(moves, 0.9) < kStill ? known : drift;
}

// For each few levels of the brighter, the middle of what the darker has at the same plain places.
ExposureStep CompareLevels(const Side& dark, const Drift& dark_drift, const Side& bright,
                           const Drift& bright_drift) {
  constexpr int kBin = 4, kStride = 3;
  // In levels across two pixels. On a steeper slope, a slight misalignment would count.
  constexpr float kPlain = 8, kPlainShare = 0.15F;
  const Raster a = dark.working.pixels, b = bright.working.pixels;
  const Rect photo = dark.full.Bounds();
  const int factor = dark.working.factor;
  const auto place = [&](const Drift& drift, int x, int y) -> Eigen::Vector2i {
    const Vec2 shift = drift.pixels * Drift::TermsAt(photo, factor * Vec2(x, y)) / factor;
    return {x + Round(shift.x()), y + Round(shift.y())};
  };
  const auto plain = [](const Raster& shot, const Eigen::Vector2i& at) {
    if (Rect{at.x() - 1, at.y() - 1, 3, 3}.Meet(shot.Bounds()).Area() < 9) return false;
    const auto green = [&](int dx, int dy) { return GreenAt(shot, at.x() + dx, at.y() + dy); };
    return std::abs(green(1, 0) - green(-1, 0)) + std::abs(green(0, 1) - green(0, -1)) <
           kPlain + kPlainShare * green(0, 0);
  };
  const auto levels = [](const Raster& shot, const Eigen::Vector2i& at) {
    Eigen::Array3f colour;
    for (int c = 0; c < 3; ++c) colour[c] = shot.Value(at.x(), at.y(), c % shot.format.channels);
    return Eigen::Array3f(colour * 255 / shot.format.FullScale());
  };
  std::vector<std::vector<Eigen::Vector2f>> bins(256 / kBin);
  for (int y = 0; y < a.height; y += kStride) {
    for (int x = 0; x < a.width; x += kStride) {
      const Eigen::Vector2i in_a = place(dark_drift, x, y), in_b = place(bright_drift, x, y);
      if (!plain(b, in_b) || !plain(a, in_a)) continue;
      const Eigen::Array3f low = levels(a, in_a), high = levels(b, in_b);
      if (high.maxCoeff() > kBurntLevel) continue;
      for (int c = 0; c < 3; ++c) {
        // A camera makes the weak channels of a strong colour from the others.
        if (high[c] < 0.6F * high.maxCoeff()) continue;
        bins[static_cast<int>(high[c]) / kBin].emplace_back(low[c], high[c]);
      }
    }
  }
  std::erase_if(bins, [](const auto& bin) { return bin.size() < 8; });
  ExposureStep step{{std::ssize(bins), 3}};
  for (int k = 0; k < std::ssize(bins); ++k) {
    std::vector<float> lows;
    Vec2 sum = Vec2::Zero();
    for (const Eigen::Vector2f& pair : bins[k]) lows.push_back(pair.x());
    const float first = Quantile(lows, 0.25) - 1, last = Quantile(lows, 0.75) + 1;
    double count = 0;
    for (const Eigen::Vector2f& pair : bins[k]) {
      if (pair.x() >= first && pair.x() <= last) sum += pair.cast<double>(), ++count;
    }
    step.levels.row(k) << sum.x() / count, sum.y() / count, count;
  }
  return step;
}

}  // namespace

Steadied SteadyBracket(std::span<const Raster> shots, int reference) {
  CheckShots(shots, reference);
  const auto count = static_cast<int>(shots.size());
  std::vector<Reduced> working;
  std::vector<Glance> glances;
  for (const Raster& shot : shots) {
    working.push_back(Shrink(shot, WorkingFactor(shot.width, shot.height)));
    glances.push_back(Glance::Of(working.back(), kFineGlance));
  }
  Curve same;
  std::iota(same.begin(), same.end(), 0.0F);
  Steadied steadied{std::vector<Drift>(count), std::vector<ExposureStep>(count - 1)};
  std::vector<Drift>& drifts = steadied.drifts;
  for (const int way : {-1, 1}) {
    for (int k = reference + way; k >= 0 && k < count; k += way) {
      const int known = k - way, low = std::min(k, known), high = low + 1;
      const Side dark{shots[low], working[low],
                      MatchLevels(working[low].pixels, working[high].pixels)};
      const Side bright{shots[high], working[high], same};
      drifts[k] = drifts[known];
      if (const auto shake = FindShake(glances[low], glances[high])) {
        drifts[k].pixels.col(0) += way * shake->shift;
      }
      drifts[k] = Follow(way > 0 ? dark : bright, drifts[known], way > 0 ? bright : dark, drifts[k],
                         ChoosePoints(dark, drifts[low]));
      steadied.steps[low] = CompareLevels(dark, drifts[low], bright, drifts[high]);
    }
  }
  return steadied;
}

}  // namespace panoloom
