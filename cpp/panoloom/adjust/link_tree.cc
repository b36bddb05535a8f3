#include "panoloom/adjust/link_tree.h"

#include <Eigen/LU>
#include <map>
#include <queue>

#include "panoloom/adjust/relative_pose.h"

namespace panoloom {

std::vector<double> LinkStrengths(std::span<const Camera> cameras, std::span<const Link> links,
                                  Motion motion) {
  // In half diagonals; loose, since the lenses are only guessed.
  constexpr double kTriangleGap = 0.25;
  std::vector<std::map<int, Mat3>> other_from(cameras.size());
  for (const Link& link : links) {
    const Mat3 b_from_a = RelativePose(cameras[link.a].lens, cameras[link.b].lens, link, motion);
    other_from[link.a][link.b] = b_from_a;
    other_from[link.b][link.a] = b_from_a.inverse();
  }
  std::vector<double> strengths;
  for (const Link& link : links) {
    const Lens &a = cameras[link.a].lens, &b = cameras[link.b].lens;
    const Tie& tie = link.ties[0];
    double closed = 1, open = 0;
    for (const auto& [third, third_from_a] : other_from[link.a]) {
      const auto b_from_third = other_from[third].find(link.b);
      if (b_from_third == other_from[third].end()) continue;
      const Vec2 around = b.Project(b_from_third->second * third_from_a * a.Unproject(tie.a));
      ++((around - tie.b).norm() < kTriangleGap * b.Radius() ? closed : open);
    }
    strengths.push_back(std::sqrt(link.ties.size()) * std::pow(link.agreement, 4) *
                        Square(closed / (closed + open)));
  }
  return strengths;
}

std::vector<int> SpanningForest(size_t photos, std::span<const Link> links,
                                std::span<const double> strengths) {
  std::vector<std::vector<int>> links_of(photos);
  for (int k = 0; k < std::ssize(links); ++k) {
    links_of[links[k].a].push_back(k);
    links_of[links[k].b].push_back(k);
  }
  std::vector<bool> placed(photos);
  std::priority_queue<std::pair<double, int>> frontier;
  const auto place = [&](int photo) {
    placed[photo] = true;
    for (const int k : links_of[photo]) frontier.emplace(strengths[k], k);
  };
  std::vector<int> tree;
  for (const int root : OrderBy(links.size(), [&](int k) { return -strengths[k]; })) {
    if (!placed[links[root].a]) place(links[root].a);
    while (!frontier.empty()) {
      const int k = frontier.top().second;
      frontier.pop();
      if (placed[links[k].a] && placed[links[k].b]) continue;
      tree.push_back(k);
      place(placed[links[k].a] ? links[k].b : links[k].a);
    }
  }
  return tree;
}

void ChainPoses(std::vector<Camera>& cameras, std::span<const Link> links,
                std::span<const int> tree, Motion motion) {
  std::vector<bool> placed(cameras.size());
  for (const int k : tree) {
    const Link& link = links[k];
    Camera &a = cameras[link.a], &b = cameras[link.b];
    const Mat3 b_from_a = RelativePose(a.lens, b.lens, link, motion);
    if (!placed[link.a] && !placed[link.b]) a.SetCameraFromWorld(Mat3::Identity());
    if (!placed[link.b]) {
      b.SetCameraFromWorld(b_from_a * a.CameraFromWorld());
    } else {
      a.SetCameraFromWorld(b_from_a.inverse() * b.CameraFromWorld());
    }
    placed[link.a] = placed[link.b] = true;
  }
}

}  // namespace panoloom
