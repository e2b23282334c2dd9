"""A vector of 32 unsigned 32-bit integers, and the ways to fill it from a board's bytes.

All but `weigh_picked_bytes` is target-neutral LLVM IR.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from plyforge.core.intrinsics import checked_address
from plyforge.core.vectors import VectorType, repeat, select

VECTOR_WIDTH = 32

# NUMBA_CPU_NAME=generic empties the list, which is how the portable path is tested.
_CHOSEN_FEATURES = config.CPU_FEATURES
HAS_AVX2 = "+avx2" in (get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES)

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_vector = VectorType(types.uint32, VECTOR_WIDTH)

load_vector, store_vector, splat = _vector.operations()


def _widener(count: int) -> Any:
    kind = VectorType(types.uint32, count)

    def widen(_typing: Any, array: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = checked_address(context, builder, array, args[0], _I64(0), count)
            pointer = builder.bitcast(address, ir.VectorType(_I8, count).as_pointer())
            return builder.zext(builder.load(pointer, align=1), kind.llvm)

        return kind(array), generate

    return intrinsic(widen)


# An array's first 16 or 32 bytes, as a vector of as many integers.
widen_16, widen_32 = _widener(16), _widener(VECTOR_WIDTH)


@intrinsic
def repeat_as_bytes(_typing: Any, sixteen: Any, ceiling: Any) -> Any:
    """16 small integers as bytes, each capped at `ceiling`, repeated to fill a vector."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets, cap = builder.trunc(args[0], ir.VectorType(_I8, 16)), repeat(builder, args[1], 16)
        capped = builder.select(builder.icmp_unsigned("<", octets, cap), octets, cap)
        repeated = select(builder, capped, capped, list(range(16)) * (VECTOR_WIDTH // 4))
        return builder.bitcast(repeated, _vector.llvm)

    return _vector(sixteen, types.uint8), generate


def _sixteen_bytes(context: Any, builder: Any, signature: Any, array: Any, offset: Any) -> Any:
    address = checked_address(context, builder, signature.args[0], array, offset, 16)
    return builder.load(builder.bitcast(address, ir.VectorType(_I8, 16).as_pointer()), align=1)


def _halves(context: Any, builder: Any, signature: Any, array: Any) -> list[Any]:
    return [_sixteen_bytes(context, builder, signature, array, _I64(at)) for at in (0, 16)]


@intrinsic
def largest_byte(_typing: Any, array: Any) -> Any:
    """The largest of an array's first 32 bytes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        low, high = _halves(context, builder, signature, args[0])
        larger = builder.select(builder.icmp_unsigned(">", low, high), low, high)
        kind = ir.FunctionType(_I8, [larger.type])
        name = "llvm.vector.reduce.umax.v16i8"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [larger])

    return types.uint8(array), generate


def _byte_test(comparison: str) -> Any:
    def test(_typing: Any, array: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            low, high = _halves(context, builder, signature, args[0])
            both = select(builder, low, high, range(32))
            passed = builder.icmp_unsigned(comparison, both, repeat(builder, args[1], 32))
            return builder.bitcast(passed, _I32)

        return types.uint32(array, types.uint8), generate

    return intrinsic(test)


# A bit for each of an array's first 32 bytes, set where it compares so with a value.
bytes_equal_to, bytes_at_least = _byte_test("=="), _byte_test(">=")


@intrinsic
def bytes_apart(_typing: Any, array: Any, first: Any, second: Any, gap: Any) -> Any:
    """For the 16 bytes from each of two places, a bit that is set where they differ by `gap`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one, other = (_sixteen_bytes(context, builder, signature, args[0], at) for at in args[1:3])
        is_larger = builder.icmp_unsigned(">", one, other)
        gaps = builder.select(is_larger, builder.sub(one, other), builder.sub(other, one))
        apart = builder.icmp_unsigned("==", gaps, repeat(builder, args[3], 16))
        return builder.zext(builder.bitcast(apart, _I16), _I64)

    return types.int64(array, types.int64, types.int64, types.uint8), generate


@intrinsic
def weigh_picked_bytes(_typing: Any, source: Any, picks: Any, radix: Any, strides: Any) -> Any:
    """In each element, `(a + radix*b) * s + (c + radix*d) * t`. Only where `HAS_AVX2`.

    The element's four bytes in `picks` choose a, b, c and d from the 16 bytes that `source`
    repeats, where a pick of 128 chooses zero. Its two 16-bit halves in `strides` are s and t.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets, halves, words = (ir.VectorType(t, 256 // t.width) for t in (_I8, _I16, _I32))

        def avx2(name: str, result: Any, operand: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [operand, operand])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.avx2.{name}")
            return builder.call(function, [builder.bitcast(value, operand) for value in values])

        one_and_radix = repeat(builder, builder.or_(builder.shl(args[2], _I16(8)), _I16(1)), 16)
        parts = []
        for start in range(0, VECTOR_WIDTH, 8):
            source, picks, strides = (
                select(builder, args[n], args[n], range(start, start + 8)) for n in (0, 1, 3)
            )
            picked = avx2("pshuf.b", octets, octets, source, picks)
            pairs = avx2("pmadd.ub.sw", halves, octets, picked, one_and_radix)
            parts.append(avx2("pmadd.wd", words, halves, pairs, strides))
        front, back = (select(builder, parts[n], parts[n + 1], range(16)) for n in (0, 2))
        return select(builder, front, back, range(VECTOR_WIDTH))

    return _vector(_vector, _vector, types.uint16, _vector), generate
