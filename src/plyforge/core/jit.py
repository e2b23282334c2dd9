"""How Plyforge compiles: three decorators, and a cache that notices edits to callees.

Compiled code allocates nothing and counts no references, so callers pass in every array.
A named tuple's methods can be helpers. A kernel that calls them is compiled once for each class
that it is given, so such a call costs nothing at run time.
"""

import functools
import hashlib
import inspect
import itertools
import re
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    Signature,
    infer_getattr,
    infer_global,
)
from numba.extending import lower_builtin

from plyforge.core.notices import notify

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from plyforge\.([\w.]+) import", re.MULTILINE)
_ELSEWHERE = "Set NUMBA_CACHE_DIR to a folder of yours, or this happens at every start."
_HELPERS: dict[Callable[..., Any], type] = {}  # each one's typing template

# Numba names a symbol by counters that every process starts alike. Two cached kernels from
# different processes could then share a helper's name, and one would run the other's code.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(62))


def kernel(function: Function) -> Function:
    """Compile an entry point: Python calls it, it releases the GIL, and it is cached on disk."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _cache_for(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Mark a small helper of kernels, which is always inlined into its caller."""
    return _helper(function, forceinline=True)


def routine(function: Function) -> Function:
    """Mark a helper of kernels that is large or rarely run, and so is left as a call."""
    return _helper(function, forceinline=False)


def _helper(function: Function, forceinline: bool) -> Function:
    """Let kernels call a function, which stays plain Python for everyone else.

    `register_jitable` does this too, but compiles again for each kind of caller.
    """

    @functools.cache
    def compiled(argument_types: tuple[Any, ...]) -> Any:
        flags = Flags()
        cpu_target.options.parse_as_flags(flags, {"forceinline": forceinline, **OPTIONS})
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _HelperLibrary(cpu_target.target_context.codegen(), function.__name__)
        result = compile_extra(*contexts, function, argument_types, None, flags, {}, library)
        if not forceinline:  # inlined, rare code would take registers from the busy loop
            library.get_function(result.fndesc.mangled_name).add_function_attribute("noinline")
        return result

    class Typing(AbstractTemplate):
        key = function
        this = None  # Numba sets it for a method

        def generic(self, args: Any, keywords: Any) -> Any:
            plain = tuple(map(types.unliteral, args))
            if self.this is None:
                return compiled(plain).signature
            result = compiled((self.this, *plain)).signature.return_type
            return Signature(result, plain, self.this)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)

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


class _HelperLibrary(JITCodeLibrary):
    """Keeps a helper as IR, for the kernel that links it to optimise and assemble.

    Numba would do both at every level of nesting, which more than doubles the first start.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def source_digest(source: Path, package: Path = _PACKAGE) -> str:
    """Hash a module and every module of the package that it imports, directly or not."""
    texts: dict[Path, bytes] = {}
    pending = [source]
    while pending:
        path = pending.pop()
        if path not in texts and path.is_file():
            texts[path] = path.read_bytes()
            for module in _IMPORT.findall(texts[path]):
                pending.append(package.joinpath(*module.decode().split(".")).with_suffix(".py"))
    return hashlib.sha256(b"\0".join(sorted(texts.values()))).hexdigest()


def _cache_for(function: Callable[..., Any]) -> Any:
    """Numba tries NUMBA_CACHE_DIR, then the package's folder, then the user's cache folder."""
    try:
        return _KernelCache(function)
    except RuntimeError:  # none of them can be written
        return _NoCache()


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        notify(f"Compiling for this CPU, with no writable folder to keep the result. {_ELSEWHERE}")


class _KernelCache(FunctionCache):
    """Numba's cache, which on its own watches only the kernel's file and ignores bounds checks.

    Each signature has an index of its own, since its methods come from other files. An index
    names no class, so it still opens after an upgrade has renamed one.
    """

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return codegen.magic_tuple()

    def _open_index(self, sig: Any) -> None:
        functions = [self._py_func, *_methods(sig)]
        sources = {Path(function.__code__.co_filename) for function in functions}
        names = [(function.__module__, function.__qualname__) for function in functions]
        variant = hashlib.sha256(
            repr(([*sig], names, numba.config.BOUNDSCHECK)).encode()
        ).hexdigest()
        name, stamp = f"{self._impl.filename_base}-{variant[:16]}", map(source_digest, sources)
        self._cache_file = IndexDataCacheFile(self._cache_path, name, sorted(stamp))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._open_index(sig)
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            notify("Compiling for this CPU. It takes some seconds, and happens only once.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        self._open_index(sig)
        try:
            super().save_overload(sig, data)
        except OSError as error:  # a full disk is no reason to stop: the kernel is in memory
            notify(f"Cannot keep the compiled code: {error.strerror}. {_ELSEWHERE}")
