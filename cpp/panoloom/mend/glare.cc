#include "panoloom/mend/glare.h"

namespace panoloom {
namespace {

using Eigen::ArrayXXf;

// In pixels: that of Compare's window, and a little more, so that a seam keeps clear.
constexpr double kSigma = 4.5;

// Along y, the means over the pixels of each node. The result is transposed.
template <typename Values>
ArrayXXf PooledDown(const Values& values, int nodes) {
  ArrayXXf pooled = ArrayXXf::Zero(values.rows(), nodes);
  for (int k = 0; k < nodes; ++k) {
    const Eigen::Index first = k * values.cols() / nodes, end = (k + 1) * values.cols() / nodes;
    const float share = 1.0F / static_cast<float>(end - first);
    for (Eigen::Index y = first; y < end; ++y) pooled.col(k) += share * values.col(y);
  }
  return pooled.transpose();
}

}  // namespace

ArrayXXf GlareMap(CloseUp& in_a, CloseUp& in_b, const Rect& nodes, double zoom) {
  const int smoothings = std::max(Round(2 * Square(kSigma / zoom)), 1);
  const Rect rect = nodes.Grown(smoothings);
  const Rect pixels = Rect::Between(Round(zoom * rect.x), Round(zoom * rect.y),
                                    Round(zoom * rect.Right()), Round(zoom * rect.Bottom()));
  auto a = Sight<ArrayXXf>::Of(in_a, pixels), b = Sight<ArrayXXf>::Of(in_b, pixels);
  ArrayXXf seen = ArrayXXf::Ones(pixels.width, pixels.height);
  ZeroUnseen(a, b, seen);
  const auto sum = [&](const auto& values) {
    ArrayXXf pooled = PooledDown(PooledDown(values, rect.height), rect.width);
    for (int k = 0; k < smoothings; ++k) pooled = Smoothed(pooled);
    return pooled;
  };
  const ArrayXXf weight = sum(seen).max(kLeastSeen);
  const auto mean = [&](const auto& values) -> ArrayXXf { return sum(values) / weight; };
  const auto anisotropy = [&](const Sight<ArrayXXf>& own) -> ArrayXXf {
    return (mean(own.x * own.x - own.y * own.y).square() + 4 * mean(own.x * own.y).square()).sqrt();
  };
  const auto gap = a.value - b.value;
  const ArrayXXf misfit = (mean(gap.square()) - mean(gap).square()).max(0.0F).sqrt();
  const ArrayXXf energy_a = mean(a.x * a.x + a.y * a.y) + kNoise;
  const ArrayXXf energy_b = mean(b.x * b.x + b.y * b.y) + kNoise;
  const ArrayXXf agreement = mean(a.x * b.x + a.y * b.y) / (energy_a * energy_b).sqrt();
  const ArrayXXf edge_a = anisotropy(a), edge_b = anisotropy(b);
  const ArrayXXf coherence = (edge_a > edge_b).select(edge_a / energy_a, edge_b / energy_b);
  ArrayXXf glare(nodes.width, nodes.height);
  for (int k = 0; k < glare.size(); ++k) {
    glare(k) = static_cast<float>(Comparison{misfit(k), agreement(k), coherence(k)}.Glare());
  }
  return glare;
}

}  // namespace panoloom
