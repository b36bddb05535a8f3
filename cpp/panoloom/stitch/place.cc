#include "panoloom/stitch/place.h"

#include "panoloom/align/evidence.h"
#include "panoloom/align/pair_search.h"
#include "panoloom/align/selection.h"

namespace panoloom {

Placed PlacePhotos(std::span<const PhotoView> photos, std::optional<double> known_focal,
                   std::vector<PosePrior> priors, const AlignOptions& options,
                   const Context& context) {
  const size_t count = photos.size();
  CheckPosePriors(priors, count);
  std::vector<Features> features(count);
  std::vector<Reduced> proxies(count);
  std::vector<uint32_t> hashes(count);
  context.ParallelFor(count, [&](size_t i) {
    const PhotoView photo = photos[i];
    const Reduced working = Shrink(photo, WorkingFactor(photo.width, photo.height));
    features[i] = DetectFeatures(working, photo.width, photo.height, {});
    proxies[i] = MakeProxy(working);
    hashes[i] = ContentHash(proxies[i]);
  });

  const std::vector<int> order = OrderBy(count, [&](int i) { return hashes[i]; });
  const std::vector<int> places = OrderBy(count, [&](int k) { return order[k]; });
  for (PosePrior& prior : priors) {
    prior.photo = places[prior.photo];
    if (prior.origin != PosePrior::kWorld) prior.origin = places[prior.origin];
  }
  const bool may_be_flat =
      priors.empty() && options.motion != Motion::kRotation && options.lens != LensKind::kFisheye;
  std::vector<const Features*> sorted;
  std::vector<const Reduced*> sorted_proxies;
  std::vector<PhotoInfo> infos;
  for (const int i : order) {
    const auto same_size = [&](int k) { return photos[k].Bounds() == photos[i].Bounds(); };
    const auto group = static_cast<int>(std::ranges::find_if(order, same_size) - order.begin());
    sorted.push_back(&features[i]);
    infos.push_back(
        {{photos[i].width, photos[i].height}, group, known_focal, ExposureQuality(proxies[i])});
    if (may_be_flat) infos.back().station.number = i;
    sorted_proxies.push_back(&proxies[i]);
  }
  const auto fine_features = [&](const std::vector<int>& wanted) {
    std::vector<const Features*> found(wanted.size());
    context.ParallelFor(wanted.size(), [&](size_t k) {
      const int i = order[wanted[k]];
      found[k] = &(features[i] = DetectFineFeatures(photos[i], {}));
    });
    return found;
  };
  const auto pixels = [&](int k) { return HeldPixels{photos[order[k]]}; };
  const Progress unheard = [](Stage, size_t, size_t) {};  // The context's watcher tells the host.
  FoundLinks found = FindLinks({sorted, sorted_proxies, infos, fine_features, pixels},
                               ProposePairs(infos, priors), unheard, context);
  priors.insert(priors.end(), found.priors.begin(), found.priors.end());
  Alignment alignment = AlignGroup(sorted, infos, std::move(found.links), std::move(priors),
                                   options, pixels, unheard, context);

  Placed placed;
  std::vector<PlacedPhoto>& members = placed.largest.members;
  for (Reconstruction& one : alignment.reconstructions) {
    if (one.members.size() > members.size()) placed.largest = std::move(one);
  }
  placed.largest.links.clear();
  std::ranges::sort(members, {}, [&](const PlacedPhoto& member) { return order[member.photo]; });
  std::vector<bool> is_member(count);
  for (PlacedPhoto& member : members) {
    placed.lens_groups.push_back(infos[member.photo].lens_group);
    member.photo = order[member.photo];
    placed.proxies.push_back(std::move(proxies[member.photo]));
    is_member[member.photo] = true;
  }
  for (int i = 0; i < std::ssize(photos); ++i) {
    if (!is_member[i]) placed.left_out.push_back(i);
  }
  return placed;
}

}  // namespace panoloom
