"""A vector of 16 floats for kernels, in target-neutral LLVM IR."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from plyforge.core.intrinsics import accessors, checked_address

WIDTH = 16

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _FloatsType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="plyforge.Floats")


_floats = _FloatsType()


@register_model(_FloatsType)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


load_floats, store_floats = accessors(_floats, _FLOATS, 4 * WIDTH)


@intrinsic
def add_scaled(_typing: Any, total: Any, vector: Any, array: Any, offset: Any) -> Any:
    """`total` plus `vector` times one element of an array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scale = builder.load(checked_address(context, builder, array, args[2], args[3], 4))
        single = builder.insert_element(_FLOATS(None), scale, ir.IntType(32)(0))
        scales = builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), WIDTH)(None))
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        return builder.call(fused, [args[1], scales, args[0]])

    return _floats(_floats, _floats, array, types.int64), generate


@intrinsic
def add_floats(_typing: Any, first: Any, second: Any) -> Any:
    return _floats(_floats, _floats), lambda _c, builder, _s, args: builder.fadd(*args)


@intrinsic
def rectified(_typing: Any, vector: Any) -> Any:
    """Zero in place of what is negative."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = _FLOATS(None)
        return builder.select(builder.fcmp_ordered("<", args[0], zeros), zeros, args[0])

    return _floats(_floats), generate
