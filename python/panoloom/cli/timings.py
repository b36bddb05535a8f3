"""Where a run's time went."""

import time

from panoloom.cli.terminal import show


class Timings:
    """A stage lasts until another one is reported."""

    def __init__(self) -> None:
        self._stage = "Starting"
        # Until now the process has only computed, on one thread.
        self._since = time.perf_counter() - time.process_time(), 0.0
        self._totals: dict[str, tuple[float, float]] = {}

    def enter(self, stage: str) -> None:
        if stage == self._stage:
            return
        now = time.perf_counter(), time.process_time()
        wall, cpu = self._totals.get(self._stage, (0.0, 0.0))
        self._totals[self._stage] = wall + now[0] - self._since[0], cpu + now[1] - self._since[1]
        self._stage, self._since = stage, now

    def show(self) -> None:
        self.enter("")
        wall, cpu = map(sum, zip(*self._totals.values(), strict=True))
        show(f"{'Stage':<20}{'wall s':>9}{'CPU s':>9}")
        for stage, times in {**self._totals, "Total": (wall, cpu)}.items():
            show(f"{stage:<20}{times[0]:9.3f}{times[1]:9.3f}")
