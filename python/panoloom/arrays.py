"""Names for the kinds of array that panoloom passes around."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Height × width × 3, RGB."""

Floats = NDArray[np.float64]
