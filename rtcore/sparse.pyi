import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

PATCH_SIDE: int

def cut(first: _Floats, second: _Floats, stride: int, floor: float) -> _Floats: ...
def pursue(matches: _Floats, gram: _Floats, count: int) -> tuple[NDArray[np.int32], _Floats]: ...
def assess(
    patches: _Floats, bases: _Floats, chosen: NDArray[np.int32], weights: _Floats, pulls: _Floats | None = None
) -> tuple[_Floats, float, float]: ...
