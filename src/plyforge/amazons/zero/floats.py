"""The vector of floats that the compiled network works with."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from plyforge.core.intrinsics import checked_address
from plyforge.core.vectors import VectorType, repeat

WIDTH = 16

_FLOATS = VectorType(types.float32, WIDTH)
load_floats, store_floats, splat_float = _FLOATS.operations()


@intrinsic
def add_scaled(_typing: Any, total: Any, vector: Any, array: Any, offset: Any) -> Any:
    """`total` plus `vector` times one element of an array, fused if the CPU can."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scale = builder.load(checked_address(context, builder, array, args[2], args[3], 4))
        kind = ir.FunctionType(_FLOATS.llvm, [_FLOATS.llvm] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        return builder.call(fused, [args[1], repeat(builder, scale, WIDTH), args[0]])

    return _FLOATS(_FLOATS, _FLOATS, array, types.int64), generate
