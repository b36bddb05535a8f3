"""The panoloom command. NumPy and libvips load only once there is work to do."""

import gc
import os
import signal
import sys

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    # Our matrices are tiny, and starting a BLAS thread for each core delays the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # We make few cycles, and looking for them would take a tenth of the imports' time.
    gc.set_threshold(200_000)
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    status = _run()
    # All is closed and flushed. Nobody should wait for running jobs, or for memory to be freed.
    os._exit(status)


def _run() -> int:
    from panoloom.cli.commands import commands
    from panoloom.cli.terminal import describe, show_error

    try:
        commands(prog_name="panoloom")
    except SystemExit as end:
        return int(end.code or 0)
    except Exception as error:
        show_error(describe(error))
        return 1
    return 0


def _stop(number: int, _frame: object) -> None:
    """Unwind, so that partial files are removed, and let no second signal cut that short."""
    for other in _STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    sys.exit(128 + number)
