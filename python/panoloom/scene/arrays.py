"""Names for the kinds of array that panoloom passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""Inside panoloom always height × width × channels, in a `PixelFormat`."""

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
