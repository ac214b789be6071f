"""How a figure that varies with the seed is written in a table."""

import numpy as np
from numpy.typing import ArrayLike


def spread(values: ArrayLike, form: str = ".1e") -> str:
    """The median, then the range if there is one. Errors span decades, so a mean would show only the worst seed."""
    each = np.asarray(values, float)
    median = f"{np.median(each):{form}}"
    return f"{median} ({each.min():{form}} to {each.max():{form}})" if each.size > 1 else median
