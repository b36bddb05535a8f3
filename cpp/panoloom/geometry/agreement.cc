#include "panoloom/geometry/agreement.h"

#include <optional>

namespace panoloom {
namespace {

constexpr int kSamples = 7;          // Along the side of a cell.
constexpr double kSpacing = 2;       // In thumbnail pixels.
constexpr double kFullContrast = 4;  // In grey levels.
// In half diagonals: a cell whose middle lands further out misses the photo.
constexpr double kReach = 1.2;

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

}  // namespace

Agreement MeasureAgreement(const Features& a, const Features& b, const PairMap& map) {
  const double step = kSpacing * a.thumbnail.step / a.Radius();
  const Vec2 half = a.Middle() / a.Radius();
  const int columns = Ceil(2 * half.x() / step / kSamples);
  const int rows = Ceil(2 * half.y() / step / kSamples);
  const Vec2 first = -0.5 * step * (kSamples * Vec2(columns, rows) - Vec2::Ones());
  double sum = 0, cells = 0;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const Vec2 corner = first + step * kSamples * Vec2(column, row);
      const Vec2 middle = map(corner + Vec2::Constant(0.5 * step * kSamples));
      if (!(middle.norm() < kReach)) continue;
      Vec2 mean = Vec2::Zero();
      Mat2 moments = Mat2::Zero();
      int count = 0;
      for (int y = 0; y < kSamples; ++y) {
        for (int x = 0; x < kSamples; ++x) {
          const Vec2 position = corner + step * Vec2(x, y);
          const std::optional<double> there = Brightness(b, map(position));
          const std::optional<double> here = there ? Brightness(a, position) : std::nullopt;
          if (!here || !there) continue;
          const Vec2 both(*here, *there);
          mean += both;
          moments += both * both.transpose();
          ++count;
        }
      }
      if (count < 2 * kSamples) continue;
      mean /= count;
      const Mat2 spread = moments / count - mean * mean.transpose();
      const double contrast = std::sqrt(std::max(spread(0, 0) * spread(1, 1), 1e-6));
      const double weight =
          std::min(contrast / Square(kFullContrast), 1.0) * count / Square(kSamples);
      sum += weight * spread(0, 1) / contrast;
      cells += weight;
    }
  }
  return {cells > 0 ? sum / cells : 0, cells};
}

}  // namespace panoloom
