"""Ctrl-C and SIGTERM unwind the command, so that partial files are removed."""

import signal
import sys

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_heard: list[int] = []


def listen() -> None:
    for number in _SIGNALS:
        signal.signal(number, _stop)


def stop_if_asked() -> None:
    """Unwind again. A library that a signal finds at work may drop the exit, or raise its own."""
    if _heard:
        sys.exit(128 + _heard[0])


def _stop(number: int, _frame: object) -> None:
    for other in _SIGNALS:  # No second signal may cut the unwinding short.
        signal.signal(other, signal.SIG_IGN)
    _heard.append(number)
    stop_if_asked()
