"""Connected components of the photos that links and priors join."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from panoloom import _core


class Components:
    """Union-find. A component goes by the number of its first photo."""

    def __init__(self, count: int, links: Iterable[_core.Link] = ()) -> None:
        self._parents = list(range(count))
        for link in links:
            self.join(link.a, link.b)

    def of(self, photo: int) -> int:
        parents = self._parents
        while parents[photo] != photo:
            parents[photo] = parents[parents[photo]]
            photo = parents[photo]
        return photo

    def join(self, a: int, b: int) -> bool:
        """Returns whether the two were apart."""
        first, second = sorted((self.of(a), self.of(b)))
        self._parents[second] = first
        return first != second

    def labels(self) -> list[int]:
        return [self.of(photo) for photo in range(len(self._parents))]


@dataclass(frozen=True)
class Component:
    """Photos that hold together. Its links and priors count by places in `photos`."""

    photos: list[int] = field(default_factory=list)
    links: list[_core.Link] = field(default_factory=list)
    priors: list[_core.PosePrior] = field(default_factory=list)


def split(
    count: int, links: Sequence[_core.Link], priors: Sequence[_core.PosePrior]
) -> list[Component]:
    joined = Components(count + 1, links)  # The last is the priors' world.
    for prior in priors:
        joined.join(prior.photo, count if prior.origin is None else prior.origin)
    labels = joined.labels()[:count]
    parts = {label: Component() for label in labels}
    places = []
    for photo, label in enumerate(labels):
        places.append(len(parts[label].photos))
        parts[label].photos.append(photo)
    for link in links:
        parts[labels[link.a]].links.append(link.between(places[link.a], places[link.b]))
    for prior in priors:
        origin = None if prior.origin is None else places[prior.origin]
        parts[labels[prior.photo]].priors.append(prior.between(places[prior.photo], origin))
    return list(parts.values())
