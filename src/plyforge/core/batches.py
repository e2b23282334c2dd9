"""Users' arrays of boards."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plyforge.core.errors import InputError, quote


def board_array(boards: ArrayLike, most: int, cells: str) -> NDArray[Any]:
    """Check for three axes of whole numbers from 0 to `most`. `cells` says what those stand for."""
    try:
        given = np.asarray(boards)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The boards are not an array: {quote(error, 200)}") from None
    if given.ndim != 3 or given.dtype.kind not in "iuf":
        raise InputError(
            f"The boards are {given.dtype} in the shape {given.shape}.",
            "Give numbers, by board, row and column.",
        )
    for wrong in given[~np.isin(given, range(most + 1))][:1]:
        raise InputError(f"A board holds {wrong}. Its cells are {cells}, up to {most}.")
    return given
