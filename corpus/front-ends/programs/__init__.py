"""Programs for each front end. Its module in `makers` says what one defines.

Any program may name the CHIPS that it is for.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]
Rng = np.random.Generator
TritonLaunch = tuple[tuple[int, ...], Json, dict[str, tuple[Any, float, float]]]
