"""How Plyforge compiles: the decorators.

Compiled code allocates nothing and counts no references, so callers pass in every array.
A named tuple's methods can be helpers. A kernel that calls them is compiled once for each class
that it is given, so such a call costs nothing at run time.
"""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    Signature,
    infer_getattr,
    infer_global,
)
from numba.extending import lower_builtin

from plyforge.core.compile_cache import cache_for
from plyforge.core.compiler import OPTIONS, Pipeline, compile_helper

Function = TypeVar("Function", bound=Callable[..., Any])

_HELPERS: dict[Callable[..., Any], type] = {}  # each one's typing template


def kernel(function: Function) -> Function:
    """Compile an entry point: Python calls it, it releases the GIL, and it is cached on disk."""
    return _entry_point(function, nogil=True)


def public(function: Function) -> Function:
    """Compile a function that users' own Numba code inlines, and that Python can call too."""
    return _entry_point(function, forceinline=True)


def _entry_point(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(pipeline_class=Pipeline, **options, **OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = cache_for(function, _methods)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Mark a small helper of kernels, which is always inlined into its caller."""
    return _helper(function, forceinline=True)


def routine(function: Function) -> Function:
    """Mark a helper of kernels that is large or rarely run, and so is left as a call."""
    return _helper(function, forceinline=False)


def viewing(function: Function) -> Function:
    """As `inline`, for a helper of users' code that returns a view, which Numba must count."""
    return _helper(function, forceinline=True, _nrt=True)


def _helper(function: Function, **options: bool) -> Function:
    """Let kernels call a function, which stays plain Python for everyone else.

    `register_jitable` does this too, but compiles again for each kind of caller.
    """

    versions = functools.cache(functools.partial(compile_helper, function, **options))

    def compiled(argument_types: tuple[Any, ...]) -> Any:
        return versions(tuple(map(_widest, argument_types)))

    class Typing(AbstractTemplate):
        key = function
        this = None  # Numba sets it for a method

        def generic(self, args: Any, keywords: Any) -> Any:
            plain = tuple(map(types.unliteral, args))
            if self.this is None:
                return Signature(compiled(plain).signature.return_type, plain, None)
            result = compiled((self.this, *plain)).signature.return_type
            return Signature(result, plain, self.this)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, args)

    infer_global(function, types.Function(Typing))
    _HELPERS[function] = Typing
    return function


@infer_getattr
class _Methods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, this: Any, name: str) -> Any:
        method = getattr(this.instance_class, name, None)
        return types.BoundFunction(_HELPERS[method], this) if method in _HELPERS else None


def _methods(argument_types: Any) -> Iterator[Any]:
    """The compiled methods of a kernel's arguments, nested ones included."""
    for each in argument_types:
        if isinstance(each, types.BaseNamedTuple):
            for _, method in inspect.getmembers(each.instance_class, inspect.isfunction):
                if method in _HELPERS:
                    yield method
            yield from _methods(each.types)


def _widest(kind: Any) -> Any:
    """A struct's array is passed as any other is, so one copy of a helper serves both."""
    if isinstance(kind, types.NestedArray):
        return types.Array(kind.dtype, kind.ndim, "C")
    return kind
