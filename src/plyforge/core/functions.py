"""Users' functions, compiled with bounds checks, behind pointers that kernels call."""

import math
import re
import sys
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from plyforge.core.arrays import U8
from plyforge.core.errors import AgentError
from plyforge.core.intrinsics import array_at, fetch_add
from plyforge.core.memory import zeros
from plyforge.core.specs import function_name

Function = Callable[..., Any]

_LARGEST_VALUE = 1e100
_LONGEST_CAUSE = 200
_LIBRARIES = ("plyforge", "numba", "numpy")
_LIBRARY_FOLDERS = Path(__file__).resolve().parents[1], Path(numba.__file__).resolve().parent


def with_short_errors(function: Any) -> Any:
    """Compile a function of your own as `numba.njit` does, with bounds checks and short errors."""
    dispatcher = numba.njit(boundscheck=True, nogil=True)(function)
    compile_for = dispatcher._compile_for_args

    def briefly(*arguments: Any, **keywords: Any) -> Any:
        try:
            return compile_for(*arguments, **keywords)
        except Exception as error:
            cause = _cause(error)
        raise AgentError(f"Numba cannot compile {function.__name__}: {cause}")

    dispatcher._compile_for_args = briefly
    return dispatcher


class UserFunction(ABC):
    """A kernel calls `address` on a position's bytes, with `call_pointer`.

    It cannot raise, so a call that fails gives 0, and `check` then raises. With a `size`, the
    function's result is an index below that.
    """

    takes: ClassVar[str]  # for messages

    def __init__(
        self, function: Function, role: str, argument: Any, data_bytes: int, size: int = 0
    ) -> None:
        self.function, self.role, self.size = function, role, size
        self.name = function_name(function)
        self._title = f"the {role} {self.name.rpartition(':')[2]}"
        self._failures, self._failed_on = zeros(1, np.int64), zeros(data_bytes, np.uint8)
        try:
            compiled = _with_checks(function, {}, forceinline=True)
            compiled.get_call_template((argument,), {})  # compiles, with any defaults
            compiled.disable_compile()
            result = compiled.nopython_signatures[0].return_type
            self._on_bytes = numba.njit("float64(uint8[::1])", forceinline=True)(
                self._caller(numba.njit(_as_float(compiled, result), forceinline=True))
            )
        except Exception as error:
            raise AgentError(
                f"Numba cannot compile {self._title}: {_cause(error)}",
                f"It must take {self.takes}, and return a number.",
            ) from None
        self._callback = _guarded(self._on_bytes, self._failures, self._failed_on, size)
        self.address: int = self._callback.address  # valid while this object lives

    @abstractmethod
    def _caller(self, compiled: Function) -> Function:
        """A function for Numba, which calls `compiled` on the position in an array of bytes."""

    @abstractmethod
    def _place(self, data: U8) -> str:
        """Such as "On the board [[2, 0], [0, 4]]"."""

    @abstractmethod
    def _samples(self) -> Iterable[U8]:
        """Always the same positions, since models store the results."""

    def value(self, data: U8) -> float:
        try:
            value = float(self._on_bytes(data))
        except Exception as error:
            fault = f"raised {type(error).__name__}: {error}"
        else:
            if _is_valid(value, self.size):
                return min(max(value, -_LARGEST_VALUE), _LARGEST_VALUE)
            fault = "returned NaN." if math.isnan(value) else f"returned {value:.10g}."
            if self.size:
                fault += f" It must be a whole number from 0 to {self.size - 1:,}."
        raise AgentError(f"{self._place(data)}, {self._title} {fault}")

    def check(self) -> None:
        if self._failures[0]:
            self.value(self._failed_on)
            raise AgentError(f"{self._place(self._failed_on)}, {self._title} failed once.")

    def fingerprint(self) -> list[float | None]:
        """Its results on the samples, by which a model knows it again."""
        results: list[float | None] = []
        for data in self._samples():
            try:
                results.append(float(f"{self.value(data):.9g}"))
            except AgentError:  # no game need ever meet this position
                results.append(None)
        return results


def _is_valid(value: float, size: int) -> bool:
    return 0 <= value < size and value == int(value) if size else value == value


def _guarded(on_bytes: Function, failures: Any, failed_on: U8, size: int) -> Any:
    count_at, copy_at, length = failures.ctypes.data, failed_on.ctypes.data, len(failed_on)
    is_valid = numba.njit(_is_valid, forceinline=True)

    def at_pointer(pointer: Any) -> float:
        data, count = numba.carray(pointer, length), array_at(count_at, 1, np.int64)
        if count[0]:
            return 0.0
        try:
            value: float = on_bytes(data)
        except Exception:
            value = math.nan
        if is_valid(value, size):
            return min(max(value, -_LARGEST_VALUE), _LARGEST_VALUE)
        if fetch_add(count, 0, 1) == 0:
            copy = array_at(copy_at, length, np.uint8)
            for place in range(length):
                copy[place] = data[place]
        return 0.0

    return numba.cfunc("float64(CPointer(uint8))")(at_pointer)


def _as_float(compiled: Function, result: Any) -> Function:
    """To Numba, a function that always raises returns None. Its own error says more than that."""

    def never_a_number(position: Any) -> float:
        if compiled(position) is None:
            raise TypeError("it returned None")
        return math.nan  # never reached, but Numba takes the result's type from it

    if result == numba.types.none:
        return never_a_number
    if not isinstance(getattr(result, "type", result), numba.types.Number | numba.types.Boolean):
        raise TypeError(f"it returns {result}")
    return lambda position: compiled(position) * 1.0


def _with_checks(function: Any, made: dict[Any, Any], **options: Any) -> Any:
    """Without bounds checks, a wrong index would read some believable number, or crash. So the
    functions that it calls are compiled again too, with or without a decorator."""
    plain = getattr(function, "py_func", function)
    if not isinstance(plain, types.FunctionType):
        raise TypeError(f"it is of the type {type(plain).__name__}, not a function")
    if plain not in made:
        scope, cells = dict(plain.__globals__), plain.__closure__ or ()
        closure = tuple(types.CellType(cell.cell_contents) for cell in cells)
        copy = types.FunctionType(plain.__code__, scope, None, plain.__defaults__, closure)
        own, names = getattr(function, "targetoptions", {}), _names_used(plain.__code__)
        made[plain] = numba.jit(**own | options | {"nopython": True, "boundscheck": True})(copy)
        scope |= {name: _checked(scope[name], names, made) for name in names & scope.keys()}
        for cell in closure:
            cell.cell_contents = _checked(cell.cell_contents, names, made)
    return made[plain]


def _checked(value: Any, names: set[str], made: dict[Any, Any], within: Any = ()) -> Any:
    """A user's function with checks; or a copy of a module, in which those that are named have."""
    if not isinstance(value, types.ModuleType):
        return _with_checks(value, made) if _is_users(value) else value
    if value in within or _is_library(value.__name__):
        return value
    found = {
        name: _checked(vars(value)[name], names, made, (*within, value))
        for name in names & vars(value).keys()
    }
    if all(found[name] is vars(value)[name] for name in found):
        return value
    vars(copy := types.ModuleType(value.__name__)).update(vars(value) | found)
    return copy


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in (*_LIBRARIES, *sys.builtin_module_names)


def _names_used(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_names_used, inner))


def _is_users(value: object) -> bool:
    plain = value.py_func if isinstance(value, Dispatcher) else value
    if not isinstance(plain, types.FunctionType) or _is_library(plain.__module__):
        return False
    context = numba.core.registry.cpu_target.typing_context
    return isinstance(value, Dispatcher) or context._lookup_global(value) is None


def _cause(error: Exception) -> str:
    """Numba's page as a line: its first finding, and the user's line that it is about."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    findings = re.sub(
        r"(?m)^(Failed in \w+ mode pipeline|During:|- Resolution failure).*", "", text
    )
    if call := re.search(r"found for signature:\s+>>> (.*)", findings):
        findings = f"nothing implements {call[1]}"
    findings = re.sub(r"View\(Record\(.*?;True\), int64, int64\)", "position", findings)
    cause = findings.strip().partition("\n")[0][:_LONGEST_CAUSE].rstrip(".:")
    cause = cause or f"{type(error).__name__} within Numba, as for a mask such as a[a > 0]"
    for file, line in re.findall(r'File "([^"]+)", line (\d+)', text):
        if (path := Path(file).resolve()).match("plyforge/tiles/kit.py"):
            cause = "a function of the kit was given an argument of the wrong kind"
        elif not any(map(path.is_relative_to, _LIBRARY_FOLDERS)):
            return f"{cause} ({Path(file).name}, line {line})."
    return f"{cause}."
