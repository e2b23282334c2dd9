"""Machine operations that Numba lacks, for use inside kernels.

Each is written in target-neutral LLVM IR, so it compiles for any CPU.
Offsets count elements from the start of a C-contiguous array, whatever its shape.
"""

import math
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, type_callable
from numba.np.arrayobj import populate_array

Array = TypeVar("Array")

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, signature: Any, args: Any, size: int) -> Any:
    """The place that an intrinsic's first two arguments, an array and an offset, name."""
    offset = context.cast(builder, args[1], signature.args[1], types.int64)
    return checked_address(context, builder, signature.args[0], args[0], offset, size)


def checked_address(
    context: Any, builder: Any, array_type: Any, value: Any, offset: Any, size: int
) -> Any:
    """Point `offset` elements into an array, for an access of `size` bytes."""
    array = context.make_array(array_type)(context, builder, value)
    if context.enable_boundscheck:
        span = size * 8 // array_type.dtype.bitwidth
        for element in (offset, builder.add(offset, _I64(span - 1))):
            cgutils.do_boundscheck(context, builder, element, array.nitems)
    return builder.gep(array.data, [offset])


def accessors(value_type: Any, llvm_type: Any, size: int) -> tuple[Any, Any]:
    """Make an unaligned load and store of one type, for arrays of any element type."""

    def pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, size)
        return builder.bitcast(address, llvm_type.as_pointer())

    def load(_typing: Any, array: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(pointer(context, builder, signature, args), align=1)

        return value_type(array, offset), generate

    def store(_typing: Any, array: Any, offset: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            builder.store(args[2], pointer(context, builder, signature, args), align=1)
            return context.get_dummy_value()

        return types.void(array, offset, value_type), generate

    return intrinsic(load), intrinsic(store)


load_word, store_word = accessors(types.uint64, _I64, 8)


def _prefetcher(for_writing: bool) -> Any:
    def fetch(_typing: Any, array: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            size = signature.args[0].dtype.bitwidth // 8
            address = _address(context, builder, signature, args, size)
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
            hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            keep_close, data = _I32(3), _I32(1)
            address = builder.bitcast(address, cgutils.voidptr_t)
            builder.call(hint, [address, _I32(int(for_writing)), keep_close, data])
            return context.get_dummy_value()

        return types.void(array, offset), generate

    return intrinsic(fetch)


# Start to bring an element into the cache, without waiting. `claim` also takes it from other cores.
prefetch, claim = _prefetcher(for_writing=False), _prefetcher(for_writing=True)


@intrinsic
def fetch_add(_typing: Any, array: Any, offset: Any, amount: Any) -> Any:
    """Add to an int64 atomically, and return what it was before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, 8)
        return builder.atomic_rmw("add", address, args[2], "monotonic")

    return types.int64(array, offset, types.int64), generate


@intrinsic
def try_lock(_typing: Any, array: Any, offset: Any) -> Any:
    """Take the lock that an int64 is, if it is 0. Its holder sees all that the last one wrote."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, 8)
        return builder.extract_value(builder.cmpxchg(address, _I64(0), _I64(1), "acquire"), 1)

    return types.boolean(array, offset), generate


@intrinsic
def unlock(_typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(_I64(0), _address(context, builder, signature, args, 8), "release", 8)
        return context.get_dummy_value()

    return types.void(array, offset), generate


@intrinsic
def is_set(_typing: Any, flag: Any) -> Any:
    """Whether `flag[0]`, which another thread may set, is not 0. A loop reads it each time."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = checked_address(context, builder, flag, args[0], _I64(0), 8)
        return builder.icmp_unsigned("!=", builder.load_atomic(address, "monotonic", 8), _I64(0))

    return types.boolean(flag), generate


def published(field: str) -> tuple[Any, Any]:
    """An acquiring load and a releasing store of a struct's int32.

    A thread that loads the value also sees all that was written before it was stored. x86 does
    that anyway, and ARM only when told to.
    """

    def address(builder: Any, kind: Any, struct: Any) -> Any:
        return cgutils.get_record_member(builder, struct, kind.offset(field), _I32)

    def load(_typing: Any, struct: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = builder.load_atomic(address(builder, struct, args[0]), "acquire", 4)
            return builder.sext(value, _I64)

        return types.int64(struct), generate

    def store(_typing: Any, struct: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            builder.store_atomic(args[1], address(builder, struct, args[0]), "release", 4)
            return context.get_dummy_value()

        return types.void(struct, types.int32), generate

    return intrinsic(load), intrinsic(store)


def _word_pair(builder: Any, first: Any, second: Any) -> Any:
    pair = builder.insert_element(ir.VectorType(_I64, 2)(None), first, _I32(0))
    return builder.insert_element(pair, second, _I32(1))


@intrinsic
def store_words(_typing: Any, array: Any, offset: Any, first: Any, second: Any) -> Any:
    """Store two words as one, because a 16-byte load stalls behind two smaller stores."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = _word_pair(builder, args[2], args[3])
        address = _address(context, builder, signature, args, 16)
        builder.store(pair, builder.bitcast(address, pair.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(array, offset, types.uint64, types.uint64), generate


@intrinsic
def transpose_bytes(_typing: Any, first: Any, second: Any) -> Any:
    """Transpose the 4x4 matrix of bytes that two words hold."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = _word_pair(builder, *args)
        octets = builder.bitcast(pair, ir.VectorType(ir.IntType(8), 16))
        order = ir.VectorType(_I32, 16)([4 * (cell % 4) + cell // 4 for cell in range(16)])
        pair = builder.bitcast(builder.shuffle_vector(octets, octets, order), pair.type)
        words = [builder.extract_element(pair, _I32(half)) for half in range(2)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


@intrinsic
def call_pointer(_typing: Any, address: Any, array: Any) -> Any:
    """Call the C function `double f(T *)` at an address, on an array's elements."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, args[1]).data
        kind = ir.FunctionType(ir.DoubleType(), [data.type])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), [data])

    return types.float64(types.int64, array), generate


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: Any) -> Any:
    """A C-contiguous array over memory that it does not own."""
    element = context.get_data_type(kind.dtype)
    strides = [_I64(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, element.as_pointer())
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


def stack_array(element: Any, *shape: int) -> Any:
    """Make an intrinsic that gives scratch space, unset, until its caller returns."""
    kind = types.Array(element, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        memory = ir.ArrayType(context.get_data_type(element), math.prod(shape))
        with builder.goto_entry_block():  # Numba's own `alloca_once` would fill it with zeros
            data = builder.alloca(memory)
        data.align = 32
        return _array(context, builder, kind, data, [*map(_I64, shape)])

    return intrinsic(lambda _typing: (kind(), generate))


@intrinsic
def array_at(_typing: Any, address: Any, length: Any, element: Any) -> Any:
    kind = types.Array(element.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.inttoptr(args[0], cgutils.voidptr_t)
        return _array(context, builder, kind, data, [args[1]])

    return kind(types.int64, types.int64, element), generate


def read_only(array: Array) -> Array:
    """In compiled code, the same array as one that cannot be written."""
    return array


@type_callable(read_only)
def _type_read_only(_context: Any) -> Any:
    return lambda array: array.copy(readonly=True)


@lower_builtin(read_only, types.Array)
def _lower_read_only(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return impl_ret_borrowed(context, builder, signature.return_type, args[0])


def struct_in(record: Any) -> Any:
    """Make an intrinsic that takes an array of bytes for one struct of this Numba type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(record))

    return intrinsic(lambda _typing, array: (record(array), generate))


@intrinsic
def trailing_zeros(_typing: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _c, b, _s, args: b.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def count_ones(_typing: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _c, b, _s, args: b.ctpop(args[0])


@intrinsic
def as_bits(_typing: Any, number: Any) -> Any:
    return types.uint64(types.float64), lambda _c, b, _s, args: b.bitcast(args[0], _I64)


@intrinsic
def as_float(_typing: Any, bits: Any) -> Any:
    return types.float64(types.uint64), lambda _c, b, _s, args: b.bitcast(args[0], ir.DoubleType())
