"""The vectors that the compiled network works with: floats, and pairs of 16-bit integers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from plyforge.core.intrinsics import checked_address
from plyforge.core.vectors import VectorType, repeat, select

WIDTH = 16

_FLOATS, _SUMS = VectorType(types.float32, WIDTH), VectorType(types.uint32, WIDTH)
_SHORTS, _PAIRS = VectorType(types.uint16, WIDTH), VectorType(types.uint16, 2 * WIDTH)
load_floats, store_floats, splat_float = _FLOATS.operations()
splat_sum, store_shorts = _SUMS.operations()[2], _SHORTS.operations()[1]
load_pairs = _PAIRS.operations()[0]


@intrinsic
def pair_products(_typing: Any, pairs: Any, array: Any, offset: Any) -> Any:
    """Each pair's dot product with one pair of an array. On x86 this is one instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = checked_address(context, builder, array, args[1], args[2], 4)
        pair = builder.load(builder.bitcast(address, ir.IntType(32).as_pointer()), align=1)
        wide = ir.VectorType(ir.IntType(32), 2 * WIDTH)
        repeated = builder.bitcast(repeat(builder, pair, WIDTH), _PAIRS.llvm)
        products = builder.mul(builder.sext(args[0], wide), builder.sext(repeated, wide))
        halves = (select(builder, products, products, range(at, 2 * WIDTH, 2)) for at in (0, 1))
        return builder.add(*halves)

    return _SUMS(_PAIRS, array, types.int64), generate


@intrinsic
def signed_floats(_typing: Any, sums: Any) -> Any:
    return _FLOATS(_SUMS), lambda _c, b, _s, args: b.sitofp(args[0], _FLOATS.llvm)


@intrinsic
def rounded(_typing: Any, floats: Any) -> Any:
    """To 16-bit integers. After adding 1.5 * 2**23, they are the floats' lowest bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifted = builder.fadd(args[0], _FLOATS.llvm([1.5 * 2**23] * WIDTH))
        return builder.trunc(builder.bitcast(shifted, _SUMS.llvm), _SHORTS.llvm)

    return _SHORTS(_FLOATS), generate


@intrinsic
def highest(_typing: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [_FLOATS.llvm])
        name = f"llvm.vector.reduce.fmax.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return types.float32(_FLOATS), generate
