#include "panoloom/features/scale_space.h"

#include <Eigen/LU>
#include <optional>

#include "panoloom/base/maths.h"
#include "panoloom/base/reduce.h"
#include "panoloom/features/sift_simd.h"

namespace panoloom {
namespace {

constexpr int kBorder = 4;
constexpr int kSmallestOctave = 20;
// The most that the two principal curvatures of a blob may differ by.
constexpr double kMaxElongation = 10;

Grey Double(const Grey& image) {
  Grey large(2 * image.Width() - 1, 2 * image.Height() - 1);
  for (int y = 0; y < large.Height(); ++y) {
    const int16_t *above = image.Row(y / 2), *below = image.Row((y + 1) / 2);
    int16_t* out = large.Row(y);
    for (int x = 0; x < large.Width(); ++x) {
      const int left = x / 2, right = (x + 1) / 2;
      out[x] = static_cast<int16_t>((above[left] + above[right] + below[left] + below[right]) / 4);
    }
  }
  return large;
}

Grey Halve(const Grey& image) {
  Grey small(CeilDiv(image.Width(), 2), CeilDiv(image.Height(), 2));
  for (int y = 0; y < small.Height(); ++y) {
    const int16_t* row = image.Row(2 * y);
    int16_t* out = small.Row(y);
    for (int x = 0, width = small.Width(); x < width; ++x) out[x] = row[2 * x];
  }
  return small;
}

double Sigma(int scale) { return kBaseSigma * std::exp2(1.0 * scale / kScalesPerOctave); }

// Fits a quadratic round an extremum, and moves on to a neighbour if its peak lies there.
std::optional<Blob> Locate(const Octave& octave, int number, int x, int y, int scale) {
  const Rect inner = octave[0].Bounds().Grown(-kBorder);
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto at = [&](int dx, int dy, int ds) -> double {
      return octave[scale + ds + 1](x + dx, y + dy) - octave[scale + ds](x + dx, y + dy);
    };
    const double centre = at(0, 0, 0);
    const double xx = at(1, 0, 0) + at(-1, 0, 0) - 2 * centre;
    const double yy = at(0, 1, 0) + at(0, -1, 0) - 2 * centre;
    const double xy = (at(1, 1, 0) - at(-1, 1, 0) - at(1, -1, 0) + at(-1, -1, 0)) / 4;
    if (Square(xx + yy) * kMaxElongation >= Square(kMaxElongation + 1) * (xx * yy - xy * xy)) break;
    const double ss = at(0, 0, 1) + at(0, 0, -1) - 2 * centre;
    const double xs = (at(1, 0, 1) - at(-1, 0, 1) - at(1, 0, -1) + at(-1, 0, -1)) / 4;
    const double ys = (at(0, 1, 1) - at(0, -1, 1) - at(0, 1, -1) + at(0, -1, -1)) / 4;
    const Vec3 slope =
        Vec3(at(1, 0, 0) - at(-1, 0, 0), at(0, 1, 0) - at(0, -1, 0), at(0, 0, 1) - at(0, 0, -1)) /
        2;
    const Vec3 peak = -(Mat3{{xx, xy, xs}, {xy, yy, ys}, {xs, ys, ss}}.inverse() * slope);
    if (!peak.allFinite() || peak.cwiseAbs().maxCoeff() > 3) break;
    if (peak.head<2>().cwiseAbs().maxCoeff() < 0.7 && std::abs(peak.z()) < 1) {
      return Blob{number, static_cast<float>(x + peak.x()), static_cast<float>(y + peak.y()),
                  static_cast<float>(scale + peak.z()),
                  static_cast<float>(std::abs(centre + slope.dot(peak) / 2) / kGreyOne)};
    }
    x += Round(peak.x());
    y += Round(peak.y());
    scale = std::clamp(scale + Round(peak.z()), 1, kScalesPerOctave);
    if (inner.Meet({x, y, 1, 1}).Empty()) break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Octave> BuildScaleSpace(const Grey& image, bool doubled) {
  // A photo is taken to come blurred by half a pixel.
  Grey base = doubled ? Blur(Double(image), std::sqrt(Square(kBaseSigma) - 1))
                      : Blur(image, std::sqrt(Square(kBaseSigma) - 0.25));
  std::vector<Octave> octaves;
  do {
    Octave& octave = octaves.emplace_back();
    octave[0] = std::move(base);
    for (int k = 1; k < static_cast<int>(octave.size()); ++k) {
      octave[k] = Blur(octave[k - 1], std::sqrt(Square(Sigma(k)) - Square(Sigma(k - 1))));
    }
    base = Halve(octave[kScalesPerOctave]);
  } while (std::min(base.Width(), base.Height()) >= kSmallestOctave);
  return octaves;
}

std::vector<Blob> FindBlobs(const std::vector<Octave>& octaves, double min_contrast) {
  const auto threshold = static_cast<int16_t>(std::clamp(min_contrast, 0.05, 255.0) * kGreyOne);
  std::vector<Blob> blobs;
  std::vector<int> columns(octaves[0][0].Width() + kRowSlack);
  for (int number = 0; number < static_cast<int>(octaves.size()); ++number) {
    const Octave& octave = octaves[number];
    const Rect inner = octave[0].Bounds().Grown(-kBorder);
    if (inner.Empty()) continue;
    for (int y = inner.y; y < inner.Bottom(); ++y) {
      for (int scale = 1; scale <= kScalesPerOctave; ++scale) {
        std::array<const int16_t*, 4> rows{};
        for (int k = 0; k < 4; ++k) rows[k] = &octave[scale - 1 + k](inner.x, y);
        const int found =
            simd::FindExtrema(rows, octave[0].Stride(), inner.width, threshold, columns.data());
        for (int k = 0; k < found; ++k) {
          const std::optional<Blob> blob = Locate(octave, number, inner.x + columns[k], y, scale);
          if (blob) blobs.push_back(*blob);
        }
      }
    }
  }
  return blobs;
}

}  // namespace panoloom
