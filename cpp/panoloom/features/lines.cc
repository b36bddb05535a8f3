#include "panoloom/features/lines.h"

#include <optional>

namespace panoloom {
namespace {

using Eigen::Vector2f;

constexpr float kLeastGradient = 2.5F * kGreyOne;  // Across two pixels.
constexpr float kSameDirection = 0.975F;           // The cosine of about 13°.
constexpr double kMaxWobble = 0.22;                // RMS distance from the line, in pixels.

// A point on the crest of an edge. `normal` is zero where there is none, or once it is taken.
struct Crest {
  float normal_x, normal_y;
  float x, y;
};

Image<Crest> FindCrests(const Grey& grey) {
  const auto gradient = [&](int x, int y) {
    return Vector2f(grey(x + 1, y) - grey(x - 1, y), grey(x, y + 1) - grey(x, y - 1));
  };
  Image<float> strength(grey.Width(), grey.Height());
  for (int y = 1; y < grey.Height() - 1; ++y) {
    for (int x = 1; x < grey.Width() - 1; ++x) strength(x, y) = gradient(x, y).norm();
  }
  Image<Crest> crests(grey.Width(), grey.Height());
  for (int y = 3; y < grey.Height() - 3; ++y) {
    for (int x = 3; x < grey.Width() - 3; ++x) {
      const float here = strength(x, y);
      if (here < kLeastGradient) continue;
      const Vector2f normal = gradient(x, y) / here;
      const int dx = std::abs(normal.x()) > std::abs(normal.y()) ? 1 : 0, dy = 1 - dx;
      const float before = strength(x - dx, y - dy), after = strength(x + dx, y + dy);
      if (here <= before || here < after) continue;
      const float offset = 0.5F * (before - after) / (before + after - 2 * here);
      crests(x, y) = {normal.x(), normal.y(), x + dx * offset, y + dy * offset};
    }
  }
  return crests;
}

// Takes the connected crest points that face the same way as the first.
std::vector<Vec2> TakeRun(Image<Crest>& crests, int x, int y) {
  std::vector<Vec2> points;
  std::vector<std::pair<int, int>> queue;
  Vector2f normals = Vector2f::Zero();
  const auto take = [&](int at_x, int at_y) {
    Crest& crest = crests(at_x, at_y);
    normals += Vector2f(crest.normal_x, crest.normal_y);
    points.emplace_back(crest.x, crest.y);
    queue.emplace_back(at_x, at_y);
    crest = {};
  };
  take(x, y);
  for (size_t next = 0; next < queue.size();) {  // The queue grows on the way.
    const auto [from_x, from_y] = queue[next++];
    const Vector2f normal = normals.normalized();
    for (int ny = from_y - 1; ny <= from_y + 1; ++ny) {
      for (int nx = from_x - 1; nx <= from_x + 1; ++nx) {
        const Crest& crest = crests(nx, ny);
        if (normal.dot(Vector2f(crest.normal_x, crest.normal_y)) > kSameDirection) take(nx, ny);
      }
    }
  }
  return points;
}

std::optional<Segment> FitSegment(const std::vector<Vec2>& points) {
  const auto count = static_cast<double>(points.size());
  const Vec2 mean = std::accumulate(points.begin(), points.end(), Vec2(0, 0)) / count;
  Mat2 spread = Mat2::Zero();
  for (const Vec2& point : points) spread += (point - mean) * (point - mean).transpose() / count;
  const double angle = 0.5 * std::atan2(2 * spread(0, 1), spread(0, 0) - spread(1, 1));
  const Vec2 along(std::cos(angle), std::sin(angle));
  const double variance = along.dot(spread * along);
  // Lens distortion bows a long line a little.
  const double half_length = std::sqrt(3 * variance);
  if (spread.trace() - variance > Square(kMaxWobble + 0.003 * half_length)) return std::nullopt;
  return Segment{mean - half_length * along, mean + half_length * along};
}

// The run as one segment; or else, if it may be bent, its straight halves and so on.
void AddRun(std::vector<Vec2> points, double shortest, bool bent, std::vector<Segment>& segments) {
  for (std::vector<std::vector<Vec2>> runs{std::move(points)}; !runs.empty();) {
    std::vector<Vec2> run = std::move(runs.back());
    runs.pop_back();
    if (const std::optional<Segment> segment = FitSegment(run)) {
      segments.push_back(*segment);
    } else if (bent && static_cast<double>(run.size()) >= 2 * shortest) {
      const Vec2 along = run.back() - run.front();  // The last was taken furthest from the first.
      std::ranges::stable_sort(run, {}, [&](const Vec2& point) { return along.dot(point); });
      const auto half = run.begin() + std::ssize(run) / 2;
      runs.emplace_back(run.begin(), half);
      runs.emplace_back(half, run.end());
    }
  }
}

}  // namespace

std::vector<Segment> FindSegments(const Features& features, bool bent) {
  const Level& level = features.coarse;
  const double shortest = std::max(bent ? 0 : 0.07 * features.Radius() / level.step, 12.0);
  Image<Crest> crests = FindCrests(level.grey);
  std::vector<Segment> segments;
  for (int y = 0; y < crests.Height(); ++y) {
    for (int x = 0; x < crests.Width(); ++x) {
      if (crests(x, y).normal_x == 0 && crests(x, y).normal_y == 0) continue;
      std::vector<Vec2> points = TakeRun(crests, x, y);
      if (static_cast<double>(points.size()) < shortest) continue;
      if (features.excluded.Distance(level.ToFull(points[0])) < 3 * level.step) continue;
      AddRun(std::move(points), shortest, bent, segments);
    }
  }
  for (auto& [from, to] : segments) from = level.ToFull(from), to = level.ToFull(to);
  return segments;
}

}  // namespace panoloom
