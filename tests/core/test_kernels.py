"""The kernel tests are only worth something if they really reach each target."""

import platform

import pytest

from panoloom import _core

kernels = _core.load_kernels()


def test_a_forced_target_is_the_one_that_runs():
    targets = kernels.targets()
    try:
        for target in targets:
            kernels.force_target(target)
            assert kernels.running_target() == target
    finally:
        kernels.force_target(0)
    assert kernels.running_target() == targets[0]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere the baseline may be NEON")
def test_the_portable_target_is_among_them():
    names = {kernels.target_name(target).upper() for target in kernels.targets()}
    assert names & {"EMU128", "SCALAR", "SSE2"}
    assert "SSSE3" in names
