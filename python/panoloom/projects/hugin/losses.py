"""What one side cannot express."""

import warnings
from pathlib import Path

from panoloom.scene.errors import LossWarning

TOLERANCE_PX = 0.1


class Losses:
    """Gathers them, so that each kind is named once, and only if the work succeeds."""

    def __init__(self) -> None:
        self._sizes: dict[str, float] = {}
        self._names: dict[str, list[str]] = {}

    def add(self, text: str, size: float = 0.0, *, above: float = -1.0) -> None:
        """The largest size takes the place of the text's braces."""
        if size > above:
            self._sizes[text] = max(size, self._sizes.get(text, 0.0))

    def add_photo(self, text: str, name: str) -> None:
        self._names.setdefault(text, []).append(name)

    def warn(self, path: Path) -> None:
        texts = [text.format(size) for text, size in self._sizes.items()]
        for text, (first, *others) in self._names.items():
            texts.append(f"{text}: {first}" + (f" and {len(others)} more" if others else ""))
        for text in texts:
            # The level is that of whoever called Project.save or Project.load.
            warnings.warn(f"{path}: {text}", LossWarning, stacklevel=5)
