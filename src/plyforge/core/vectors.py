"""Vectors for kernels, with the usual operators. A number on the right stands for every element.

They are target-neutral LLVM IR, which becomes AVX2, SSE2 or NEON.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from plyforge.core.intrinsics import accessors

Vector = Any  # in annotations

_I32 = ir.IntType(32)


class VectorType(types.Type):
    """`width` unsigned integers, or 32-bit floats."""

    def __init__(self, element: Any, width: int) -> None:
        super().__init__(name=f"plyforge.Vector({element} x {width})")
        self.element, self.width = element, width

    @property
    def holds_floats(self) -> bool:
        return isinstance(self.element, types.Float)

    @property
    def llvm(self) -> Any:
        element = ir.FloatType() if self.holds_floats else ir.IntType(self.element.bitwidth)
        return ir.VectorType(element, self.width)

    def operations(self) -> tuple[Any, Any, Any]:
        """Load and store, with an array and an offset; and one value in every element."""

        def splat(_typing: Any, value: Any) -> Any:
            return self(self.element), lambda _c, b, _s, args: repeat(b, args[0], self.width)

        size = self.width * self.element.bitwidth // 8
        return (*accessors(self, self.llvm, size), intrinsic(splat))


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


def select(builder: Any, first: Any, second: Any, places: Any) -> Any:
    places = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(places))(places))


def repeat(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _I32(0))
    return select(builder, single, single, [0] * count)


def _define(name: str, on_integers: str | None, on_floats: str | None) -> None:
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            left, right = args[0], args[-1]
            if isinstance(left, VectorType) and (on_floats if left.holds_floats else on_integers):
                return signature(left, left, left if right == left else left.element)
            return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        right = args[1] if signature.args[1] == kind else repeat(builder, args[1], kind.width)
        instruction = on_floats if kind.holds_floats else on_integers
        return getattr(builder, str(instruction))(args[0], right)

    for function in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
        infer_global(function)(Typing)
        lower_builtin(function, VectorType, types.Any)(generate)


_define("add", "add", "fadd")
_define("sub", "sub", "fsub")
_define("mul", "mul", "fmul")
_define("truediv", None, "fdiv")
_define("and", "and_", None)
_define("or", "or_", None)
_define("xor", "xor", None)
_define("lshift", "shl", None)
_define("rshift", "lshr", None)


def _picker(comparison: str) -> Any:
    def pick(_typing: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            compare = builder.fcmp_ordered if first.holds_floats else builder.icmp_unsigned
            return builder.select(compare(comparison, *args), *args)

        return first(first, first), generate

    return intrinsic(pick)


smaller, larger = _picker("<"), _picker(">")


def _call(builder: Any, name: str, vector: Any) -> Any:
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


@intrinsic
def without(_typing: Any, bits: Any, unwanted: Any) -> Any:
    return bits(bits, bits), lambda _c, b, _s, args: b.and_(args[0], b.not_(args[1]))


@intrinsic
def any_bit(_typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.IntType(vector.width * vector.element.bitwidth)
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], whole), whole(0))

    return types.boolean(vector), generate


@intrinsic
def bits_in_bytes(_typing: Any, vector: Any) -> Any:
    """Each byte replaced by the number of its bits that are set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = vector.width * vector.element.bitwidth // 8
        octets = builder.bitcast(args[0], ir.VectorType(ir.IntType(8), count))
        return builder.bitcast(_call(builder, f"llvm.ctpop.v{count}i8", octets), vector.llvm)

    return vector(vector), generate


@intrinsic
def as_floats(_typing: Any, vector: Any) -> Any:
    floats = VectorType(types.float32, vector.width)
    return floats(vector), lambda _c, b, _s, args: b.uitofp(args[0], floats.llvm)


@intrinsic
def square_root(_typing: Any, vector: Any) -> Any:
    name = f"llvm.sqrt.v{vector.width}f32"
    return vector(vector), lambda _c, b, _s, args: _call(b, name, args[0])


@intrinsic
def count_bits(_typing: Any, vector: Any) -> Any:
    name = f"llvm.ctpop.v{vector.width}i{vector.element.bitwidth}"
    return vector(vector), lambda _c, b, _s, args: _call(b, name, args[0])


def _reducer(operation: str) -> Any:
    def reduce(_typing: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(vector.llvm.element, [vector.llvm])
            name = f"llvm.vector.reduce.{operation}.v{vector.width}i{vector.element.bitwidth}"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

        return vector.element(vector), generate

    return intrinsic(reduce)


union = _reducer("or")  # the bits that any element has
total = _reducer("add")
