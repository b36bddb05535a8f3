"""Connected components of the photos that links join."""

from collections.abc import Iterable, Sequence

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


def split(count: int, links: Sequence[_core.Link]) -> list[tuple[list[int], list[_core.Link]]]:
    """Each component's photos, and its links renumbered to them."""
    labels = Components(count, links).labels()
    parts: dict[int, tuple[list[int], list[_core.Link]]] = {}
    places = []
    for photo, label in enumerate(labels):
        members = parts.setdefault(label, ([], []))[0]
        places.append(len(members))
        members.append(photo)
    for link in links:
        parts[labels[link.a]][1].append(link.between(places[link.a], places[link.b]))
    return list(parts.values())
