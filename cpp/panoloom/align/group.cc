#include "panoloom/align/group.h"

namespace panoloom {

Group Group::Of(size_t count, std::vector<Link> links, std::vector<PosePrior> priors) {
  CheckLinks(links, count);
  CheckPosePriors(priors, count);
  Group group{std::vector<int>(count), std::move(links), std::move(priors)};
  std::iota(group.photos.begin(), group.photos.end(), 0);
  return group;
}

std::vector<Group> Split(Group group) {
  const size_t count = group.photos.size();
  Components joined = JoinedBy(count, group.links, group.priors);
  std::vector<Group> parts(count);
  std::vector<int> places;
  for (int i = 0; i < static_cast<int>(count); ++i) {
    std::vector<int>& members = parts[joined.Of(i)].photos;
    places.push_back(static_cast<int>(members.size()));
    members.push_back(group.photos[i]);
  }
  for (Link& link : group.links) {
    Group& part = parts[joined.Of(link.a)];
    link.a = places[link.a], link.b = places[link.b];
    part.links.push_back(std::move(link));
  }
  for (PosePrior& prior : group.priors) {
    Group& part = parts[joined.Of(prior.photo)];
    prior.photo = places[prior.photo];
    if (prior.origin != PosePrior::kWorld) prior.origin = places[prior.origin];
    part.priors.push_back(prior);
  }
  std::erase_if(parts, [](const Group& part) { return part.photos.empty(); });
  return parts;
}

}  // namespace panoloom
