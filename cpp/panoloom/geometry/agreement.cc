#include "panoloom/geometry/agreement.h"

#include <Eigen/LU>
#include <map>
#include <optional>

namespace panoloom {
namespace {

constexpr int kSamples = 7;          // Along the side of a cell.
constexpr double kSpacing = 2;       // In thumbnail pixels.
constexpr double kFullContrast = 4;  // In grey levels.
// In half diagonals: a cell whose middle lands further out misses the photo.
constexpr double kReach = 1.2;
// A cell of this weight has detail, and with this correlation that detail is the same.
constexpr double kDetailed = 0.4, kSame = 0.7;
// In half diagonals. Photos that moved less have their borders in the same place.
constexpr double kLeastMove = 0.2;
constexpr double kStrays = 0.1;  // The share of the matches, on either side, that may be chance.

// The brightness at a position in half diagonals from the middle, if that is in the photo.
std::optional<double> Brightness(const Features& photo, const Vec2& position) {
  const Grey& grey = photo.thumbnail.grey;
  const Vec2 pixel = photo.Middle() + photo.Radius() * position;
  const Vec2 p = photo.thumbnail.FromFull(pixel);
  if (!(p.x() >= 0 && p.y() >= 0 && p.x() < grey.Width() - 1 && p.y() < grey.Height() - 1) ||
      photo.excluded.Distance(pixel) < 2 * photo.thumbnail.step) {
    return std::nullopt;
  }
  const int x = static_cast<int>(p.x()), y = static_cast<int>(p.y());
  const double right = p.x() - x, down = p.y() - y;
  const double above = grey(x, y) + right * (grey(x + 1, y) - grey(x, y));
  const double below = grey(x, y + 1) + right * (grey(x + 1, y + 1) - grey(x, y + 1));
  return (above + down * (below - above)) / kGreyOne;
}

// A square of photo a, and how it compares with what b shows there.
struct Cell {
  Vec2 middle;
  double correlation, detail;
  double cover;   // The share of it that is in both photos.
  double weight;  // Its cover, or less if it lacks contrast.
};

double ContrastOf(const Mat2& spread) {
  return std::sqrt(std::max(spread(0, 0) * spread(1, 1), 1e-6));
}

// `step` is between samples, in half diagonals.
std::vector<Cell> OverlapCells(const Features& a, const Features& b, const PairMap& map,
                               double step) {
  const Vec2 half = a.Middle() / a.Radius();
  const int columns = Ceil(2 * half.x() / step / kSamples);
  const int rows = Ceil(2 * half.y() / step / kSamples);
  const Vec2 first = -0.5 * step * (kSamples * Vec2(columns, rows) - Vec2::Ones());
  std::vector<Cell> cells;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const Vec2 corner = first + step * kSamples * Vec2(column, row);
      const Vec2 middle = corner + Vec2::Constant(0.5 * step * kSamples);
      if (!(map(middle).norm() < kReach)) continue;
      Eigen::Vector4d mean = Eigen::Vector4d::Zero();
      Eigen::Matrix4d moments = Eigen::Matrix4d::Zero();
      int count = 0;
      for (int y = 0; y < kSamples; ++y) {
        for (int x = 0; x < kSamples; ++x) {
          const Vec2 position = corner + step * Vec2(x, y);
          const std::optional<double> there = Brightness(b, map(position));
          const std::optional<double> here = there ? Brightness(a, position) : std::nullopt;
          if (!here || !there) continue;
          const Eigen::Vector4d sample(*here, *there, x, y);
          mean += sample;
          moments += sample * sample.transpose();
          ++count;
        }
      }
      if (count < 2 * kSamples) continue;
      mean /= count;
      moments = moments / count - mean * mean.transpose();
      const Mat2 spread = moments.topLeftCorner<2, 2>(), slopes = moments.topRightCorner<2, 2>();
      const Mat2 rest =
          spread - slopes * moments.bottomRightCorner<2, 2>().inverse() * slopes.transpose();
      const double contrast = ContrastOf(spread);
      const double cover = 1.0 * count / Square(kSamples);
      cells.push_back({middle, spread(0, 1) / contrast, rest(0, 1) / ContrastOf(rest), cover,
                       std::min(contrast / Square(kFullContrast), 1.0) * cover});
    }
  }
  return cells;
}

double Span(std::span<const Cell> cells, double side, const PairMap& map,
            std::span<const Vec2> matched) {
  if (matched.empty()) return 0;
  const Vec2 move = (map(matched[0]) - matched[0]).cwiseAbs();
  if (!(move.maxCoeff() > kLeastMove)) return 0;
  const int along = move.x() > move.y() ? 0 : 1, across = 1 - along;
  std::vector<double> places;
  for (const Vec2& point : matched) places.push_back(point[across]);
  const double low = Quantile(places, kStrays) - side, high = Quantile(places, 1 - kStrays) + side;
  std::map<double, bool> steps;  // Whether each line of cells holds one that agrees.
  for (const Cell& cell : cells) {
    const double place = cell.middle[across];
    if (cell.cover < kDetailed || place < low || place > high) continue;
    steps[cell.middle[along]] |= cell.weight >= kDetailed && cell.correlation > kSame;
  }
  const auto agreeing = std::ranges::count_if(steps, [](const auto& step) { return step.second; });
  return static_cast<double>(agreeing) / std::max<double>(steps.size(), 1);
}

}  // namespace

Agreement MeasureAgreement(const Features& a, const Features& b, const PairMap& map,
                           std::span<const Vec2> matched) {
  const double step = kSpacing * a.thumbnail.step / a.Radius();
  const std::vector<Cell> cells = OverlapCells(a, b, map, step);
  double sum = 0, detail = 0, weight = 0;
  for (const Cell& cell : cells) {
    sum += cell.weight * cell.correlation;
    detail += cell.weight * cell.detail;
    weight += cell.weight;
  }
  return {weight > 0 ? sum / weight : 0, weight, weight > 0 ? detail / weight : 0,
          Span(cells, step * kSamples, map, matched)};
}

}  // namespace panoloom
