"""One of each user-facing unit, in SI: multiply to get in, divide to get out."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

BAR = 1e5
RPM = 2 * math.pi / 60
CC_PER_REV = 1e-6 / (2 * math.pi)
