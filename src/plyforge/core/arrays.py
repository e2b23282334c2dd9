"""Short names for the types that kernels work with."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

U8 = NDArray[np.uint8]
U16 = NDArray[np.uint16]
U32 = NDArray[np.uint32]
U64 = NDArray[np.uint64]
I16 = NDArray[np.int16]
I32 = NDArray[np.int32]
I64 = NDArray[np.int64]
F32 = NDArray[np.float32]
F64 = NDArray[np.float64]

# A structured array, and one of its elements. In a kernel, every field of a struct lies at a
# constant offset from one pointer, which is much cheaper than a separate array for each.
Structs = NDArray[np.void]
Struct = Any

# Casts to 64 bits. An unsigned index spares Numba its test for a negative one, but mixed with a
# signed integer it would turn into a float.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)
