"""Finding which photos of a pile overlap."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from panoloom import _core
from panoloom.alignment.graph import Components
from panoloom.alignment.shots import Shot, look_harder
from panoloom.workers import Workers

Pair = tuple[int, int]

_PAIRS_PER_CALL = 256
_FEW_FEATURES = 25
_FEW_STRAYS = 100


class Linker:
    """Matches likely pairs, and then works on what is still apart with more and more effort."""

    def __init__(self, shots: Sequence[Shot], workers: Workers) -> None:
        self.links: list[_core.Link] = []
        self._shots = shots
        self._workers = workers
        self._context = workers.context()
        self._components = Components(len(shots))
        self._verdicts: dict[Pair, _core.Verdict] = {}

    def run(self) -> None:
        self._workers.report("Matching")
        # Brackets and bursts fill all of a photo's places, so groups vote again among themselves.
        while self._verify([pair for pair in self._candidates() if pair not in self._verdicts]):
            pass
        self._accept_probable()
        while pairs := self._worth_a_closer_look():
            fresh = {self._shots[i] for pair in pairs for i in pair}
            waiting = [shot for shot in fresh if not shot.looked_harder]
            found = self._workers.spread("Looking closer", look_harder, waiting)
            for shot, features in zip(waiting, found, strict=True):
                shot.features, shot.looked_harder = features, True
            if not self._verify(pairs) | self._accept_probable():
                break

    def reasons(self, photos: Sequence[int]) -> list[str]:
        """Why each of these photos has no link."""
        nearest: dict[int, _core.Verdict] = {}
        for pair in sorted(self._verdicts, key=self._promise):
            nearest |= dict.fromkeys(pair, self._verdicts[pair])
        return [self._reason(photo, nearest.get(photo)) for photo in photos]

    def _reason(self, photo: int, verdict: _core.Verdict | None) -> str:
        if len(self._shots) == 1:
            return "there is no other photo to join it to"
        if len(self._shots[photo].features) < _FEW_FEATURES:
            if self._shots[photo].excluded:
                return "it has too little detail to match where it is not masked or transparent"
            return "it has too little detail to match: it is blank, blurred or very dark"
        if verdict is None or len(verdict.link) < _core.VerifyOptions().alpha:
            return "it overlaps no other photo"
        other = self._shots[verdict.link.a + verdict.link.b - photo].photo.name
        if verdict.outcome == _core.Outcome.LOOKS_DIFFERENT:
            return f"a part of it looks like {other}, but the rest does not"
        return f"it has too little in common with any other photo; {other} comes nearest"

    def _apart(self, pair: Pair) -> bool:
        return self._components.of(pair[0]) != self._components.of(pair[1])

    def _candidates(self) -> list[Pair]:
        labels = self._components.labels()
        options = _core.CandidateOptions()
        if len(set(labels)) <= 1:
            return []
        if len(labels) <= options.partners + 1:
            return list(filter(self._apart, combinations(range(len(labels)), 2)))
        voters = self._voters(labels)
        features, groups = [self._shots[i].features for i in voters], [labels[i] for i in voters]
        found = _core.candidate_pairs(features, groups, options, self._context)
        pairs = [(voters[a], voters[b]) for a, b in found]
        # Once photos have joined up, each group rather than each photo gets its few partners.
        places = dict.fromkeys(labels, 2 * options.partners if self._verdicts else len(labels))
        chosen = []
        for a, b in pairs:
            if max(places[labels[a]], places[labels[b]]) > 0:
                places[labels[a]] -= 1
                places[labels[b]] -= 1
                chosen.append((a, b))
        return chosen

    def _voters(self, labels: list[int]) -> list[int]:
        """A photo that is still alone would vote as before, so a great many of those sit out."""
        sizes = Counter(labels)
        joined = [i for i, label in enumerate(labels) if sizes[label] > 1]
        crowd = len(labels) - len(joined) > max(_FEW_STRAYS, 4 * len(joined))
        return joined if joined and crowd else list(range(len(labels)))

    def _verify(self, pairs: Sequence[Pair]) -> bool:
        """Returns whether any groups were joined."""
        features = [shot.features for shot in self._shots]
        joined = False
        for start in range(0, len(pairs), _PAIRS_PER_CALL):
            self._workers.report("Matching", start, len(pairs))
            batch = pairs[start : start + _PAIRS_PER_CALL]
            verdicts = _core.verify_pairs(features, batch, _core.VerifyOptions(), self._context)
            for pair, verdict in zip(batch, verdicts, strict=True):
                self._verdicts[pair] = verdict
                if verdict.outcome == _core.Outcome.LINKED:
                    self.links.append(verdict.link)
                    joined |= self._components.join(*pair)
        return joined

    def _accept_probable(self) -> bool:
        before = len(self.links)
        for pair in sorted(self._verdicts, key=self._promise, reverse=True):
            verdict = self._verdicts[pair]
            if verdict.outcome == _core.Outcome.PROBABLE and self._components.join(*pair):
                self.links.append(verdict.link)
        return len(self.links) > before

    def _promise(self, pair: Pair) -> float:
        link = self._verdicts[pair].link
        return len(link) * max(link.agreement, 0.1)

    def _worth_a_closer_look(self) -> list[Pair]:
        """The most promising pairs that are still apart: a few more for a larger pile."""
        pairs = [
            pair
            for pair in self._verdicts
            if self._apart(pair) and not all(self._shots[i].looked_harder for i in pair)
        ]
        pairs.sort(key=self._promise, reverse=True)
        return pairs[: 8 + len(self._shots) // 16]
