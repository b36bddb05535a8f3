"""`make sanitize` would pass just as well on a plain build, so make sure that it has none."""

from pathlib import Path

from panoloom import _core


def test_the_core_is_instrumented():
    binary = Path(_core.__file__).read_bytes()
    assert b"__asan_report_load" in binary
    assert b"__ubsan_handle" in binary
