"""What the kernel tests share: every CPU target in turn, and arrays that cannot be overrun."""

import ctypes
import mmap

import numpy as np
import pytest

from panoloom import _core

kernels = _core.load_kernels()
SLACK = kernels.ROW_SLACK
# Around every vector length, and one that takes several rounds on all of them.
WIDTHS = (1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 203)
# One has a path of its own, as has three. Two leave a load of four half empty, and five need two.
CHANNELS = (1, 2, 3, 5)


@pytest.fixture(autouse=True, params=kernels.targets(), ids=kernels.target_name)
def target(request):
    """Importing this runs each test of a module on each target."""
    kernels.force_target(request.param)
    yield request.param
    kernels.force_target(0)


def fenced(values, dtype):
    """A copy that ends at a locked page, so a kernel that reads or writes too far crashes."""
    values = np.asarray(values, dtype)
    end = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
    fence = ctypes.c_void_p(memory.ctypes.data + end)
    assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = memory[end - values.nbytes : end].view(dtype).reshape(values.shape)
    copy[...] = values
    return copy


def output(shape, dtype):
    """Fenced room for a result, full of a value that a kernel has to overwrite."""
    return fenced(np.full(shape, 77), dtype)


def sample_range(dtype):
    """All that an integer type holds. Floats get a range that is no integer's."""
    if np.dtype(dtype).kind == "f":
        return -700.0, 1000.0
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def random_photo(rng, shape, dtype):
    """Fenced noise over the type's whole range."""
    return fenced(rng.uniform(*sample_range(dtype), shape), dtype)


def bilinear(image, x, y):
    """Samples of a 2D array whose edge repeats."""
    height, width = image.shape
    x, y = np.clip(x, 0, width - 1), np.clip(y, 0, height - 1)
    across = np.maximum(1 - np.abs(x[..., None] - np.arange(width)), 0)
    down = np.maximum(1 - np.abs(y[..., None] - np.arange(height)), 0)
    return np.sum((down @ image) * across, axis=-1)
