#include "panoloom/stitch/stitch.h"

#include <Eigen/Geometry>
#include <stdexcept>

#include "panoloom/adjust/bundle.h"
#include "panoloom/adjust/local_warp.h"
#include "panoloom/adjust/solve.h"
#include "panoloom/geometry/refine_ties.h"
#include "panoloom/matching/candidates.h"
#include "panoloom/warp/crop.h"

namespace panoloom {
namespace {

constexpr double kMostPixels = 4e9;

template <typename T>
std::vector<const T*> Pointers(const std::vector<T>& values) {
  std::vector<const T*> pointers;
  pointers.reserve(values.size());
  for (const T& value : values) pointers.push_back(&value);
  return pointers;
}

std::vector<Link> FindLinks(Photos photos, const Context& context) {
  std::vector<int> groups(photos.size());
  std::iota(groups.begin(), groups.end(), 0);
  const auto pairs = CandidatePairs(photos, groups, {}, context);
  std::vector<Link> links;
  for (Verdict& verdict : VerifyPairs(photos, pairs, {}, context)) {
    if (verdict.outcome == Outcome::kLinked) links.push_back(std::move(verdict.link));
  }
  return links;
}

void Require(const SolveSummary& summary) {
  if (!summary.Usable()) throw std::invalid_argument("no cameras could be fitted to the photos");
}

// Leaves the exact links in `links`.
std::vector<Camera> Place(std::span<const PhotoView> pixels, Photos photos,
                          std::span<const Lens> lenses, const Model& model,
                          std::vector<Link>& links, const Context& context) {
  Solution solution = SolveCameras(lenses, links, model, context);
  Require(solution.summary);
  for (Link& link : VerifyOverlaps(photos, solution.cameras, links, {}, context)) {
    links.push_back(std::move(link));
  }
  solution = ResolveCameras(solution.cameras, links, model, context);
  Require(solution.summary);
  context.ParallelFor(links.size(), [&](size_t k) {
    const auto shot = [&](int i) { return Shot{pixels[i], *photos[i], solution.cameras[i]}; };
    Link& link = links[k];
    link = solution.kept[k] ? RefineLink(shot(link.a), shot(link.b), link, CellsFor(links.size()))
                            : Link{};
  });
  std::erase_if(links, [](const Link& link) { return link.ties.empty(); });
  const Adjustment adjusted = AdjustBundle(solution.cameras, links, model, {}, context);
  Require(adjusted.summary);
  return FitLocalWarps(photos, adjusted.cameras, links, context);
}

// Makes the world's y point down and its z at the middle; for a flat subject, at the first photo.
void Orient(std::vector<Camera>& cameras, const StitchOptions& options) {
  Mat3 old_from_new = cameras[0].WorldFromCamera();
  if (options.motion == Motion::kRotation) {
    const Vec3 down = -(old_from_new * options.up).normalized();
    Vec3 middle = 0.01 * down.unitOrthogonal();
    for (const Camera& camera : cameras) middle += camera.Axis();
    const Vec3 right = down.cross(middle).normalized();
    old_from_new << right, down, right.cross(down);
  }
  for (Camera& camera : cameras) camera.SetCameraFromWorld(camera.CameraFromWorld() * old_from_new);
}

Canvas Frame(const Surface& surface, std::span<const Camera> cameras, double scale,
             const Context& context) {
  Eigen::AlignedBox2d box;
  for (const Camera& camera : cameras) {
    const auto [left, top, right, bottom] = surface.BoundsOf(camera);
    box.extend(Vec2(left, top)).extend(Vec2(right, bottom));
  }
  if (!(box.volume() * Square(scale) < kMostPixels)) {
    throw std::invalid_argument("the picture would be too large for this projection and scale");
  }
  if (surface.Period() > 0 && box.sizes().x() >= surface.Period()) {
    box.min().x() = -kPi, box.max().x() = kPi;
    scale = std::max(Round(2 * kPi * scale), 1) / (2 * kPi);
  }
  const Vec2 size = (scale * box.sizes()).cwiseMax(1);
  const Canvas whole{surface, scale, scale * box.min(), Round(size.x()), Round(size.y())};
  const Rect clean = CleanRectangle(whole, cameras, context);
  return {surface, scale, whole.corner + Vec2(clean.x, clean.y), clean.width, clean.height};
}

}  // namespace

Panorama AlignGroup(std::span<const PhotoView> photos, const StitchOptions& options,
                    const Context& context) {
  const auto tiny = [](PhotoView p) { return std::min(p.width, p.height) < kSmallestSide; };
  if (photos.size() < 2 || std::ranges::any_of(photos, tiny)) {
    throw std::invalid_argument("there must be two photos or more, each 32 pixels a side or more");
  }
  if (!(options.scale > 0) || !std::isnormal(options.up.norm())) {
    throw std::invalid_argument("scale must be above zero, and up a direction");
  }
  std::vector<Features> features(photos.size());
  std::vector<Reduced> proxies(photos.size());
  context.ParallelFor(photos.size(), [&](size_t i) {
    const PhotoView photo = photos[i];
    const Reduced working = Shrink(photo, WorkingFactor(photo.width, photo.height));
    features[i] = DetectFeatures(working, photo.width, photo.height, {});
    proxies[i] = MakeProxy(working);
  });

  Model model{options.motion};
  std::vector<Lens> lenses;
  std::vector<int> groups;
  for (const PhotoView& photo : photos) {
    const auto same_size = [&](PhotoView other) { return other.Bounds() == photo.Bounds(); };
    groups.push_back(static_cast<int>(std::ranges::find_if(photos, same_size) - photos.begin()));
    lenses.push_back({photo.width, photo.height, options.lens});
    model.priors.push_back(LensPrior::For(lenses.back(), groups.back(), options.focal));
  }
  std::vector<Link> links = FindLinks(Pointers(features), context);
  Panorama panorama{Place(photos, Pointers(features), lenses, model, links, context)};
  std::vector<Camera>& cameras = panorama.cameras;
  panorama.rms = RootMeanSquare(cameras, links);
  Orient(cameras, options);

  const Surface surface{options.motion == Motion::kRotation ? options.projection
                                                            : Projection::kPlanar};
  const std::vector<bool> drawn(photos.size(), true);
  const auto exposures = SolveExposures(Pointers(proxies), cameras, groups, drawn, context);
  panorama.plan = PlanPicture(Pointers(proxies), cameras, exposures,
                              Sharpness(photos.size(), links), surface, {}, context);
  std::vector<double> focals(cameras.size());
  std::ranges::transform(cameras, focals.begin(), [](const Camera& c) { return c.lens.focal; });
  panorama.canvas = Frame(surface, cameras, options.scale * Median(focals), context);
  return panorama;
}

Image<Rgb> Draw(const Panorama& panorama, std::span<const PhotoView> photos,
                const Context& context) {
  if (photos.size() != panorama.cameras.size())
    throw std::invalid_argument("each camera needs a photo");
  std::vector<Reduced> proxies(photos.size());
  context.ParallelFor(photos.size(), [&](size_t i) {
    proxies[i] = MakeProxy(Shrink(photos[i], WorkingFactor(photos[i].width, photos[i].height)));
  });
  std::map<int, Raster> rasters;
  for (int i = 0; i < std::ssize(photos); ++i) rasters[i] = photos[i];
  Image<Rgb> picture(panorama.canvas.width, panorama.canvas.height);
  Render(Reblend(panorama.plan, Pointers(proxies), context), panorama.canvas, rasters, 0, 0,
         Target::Of(picture.Mutable()), context);
  return picture;
}

}  // namespace panoloom
