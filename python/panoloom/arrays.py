"""Names for the kinds of array that panoloom passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""Of uint8 or uint16. Inside panoloom, a photo is always height × width × 3, RGB."""

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
