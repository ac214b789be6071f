from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Numbers = Sequence[float] | NDArray[Any]

def unit_rays(width: int, height: int, focal_px: float, barrel: float) -> NDArray[np.float32]: ...
def places(
    rays: NDArray[np.float32], turns: NDArray[np.float64], shift: _Numbers, lens: _Numbers, middle: _Numbers
) -> NDArray[np.float32]: ...
