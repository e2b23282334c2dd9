"""The functions of the user's own that a stored model needs.

A file holds only their names and fingerprints, since loading never imports code. They are looked
up among those that the user has given to this process.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from plyforge.core.errors import AgentError, InputError, ModelError, quote
from plyforge.core.jsontext import parse_json
from plyforge.core.specs import function_name, import_object, names_code, names_object

if TYPE_CHECKING:
    from plyforge.core.functions import UserFunction

Compiled = TypeVar("Compiled", bound="UserFunction")
Functions = Callable[..., Any] | str | Iterable[Callable[..., Any] | str] | None

KEY = "functions"  # in a model's metadata
MOST_FUNCTIONS = 32

_AS_IT_WAS = "Use the function as it was then, or train again."
_GIVEN: list[Callable[..., Any]] = []


def listed(functions: Functions) -> list[Any]:
    """Functions and names, from one, several, or text such as `mine:a,mine:b`."""
    if isinstance(functions, str):
        return re.findall(r"[^\s,]+", functions)
    return [*functions] if isinstance(functions, Iterable) else [functions] * bool(functions)


def names_of(option: str, functions: Functions) -> str | None:
    """An option's check: a run stores functions by their names alone."""
    names = [each if isinstance(each, str) else function_name(each) for each in listed(functions)]
    if len(names) > MOST_FUNCTIONS:
        raise InputError(f"{option} takes up to {MOST_FUNCTIONS}, not {len(names)}.")
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"{option} has {name} twice. Give each function a __name__ of its own.")
    return ",".join(names) or None


def remember(functions: Functions) -> list[Callable[..., Any]]:
    """Import those that are given by name, and let models find them from now on."""
    found = []
    for each in listed(functions):
        function = import_object(each) if isinstance(each, str) and names_object(each) else each
        if not callable(function):
            raise InputError(f"{quote(each)} is not a function.", "Give one as module:function.")
        _GIVEN[:] = [function, *(other for other in _GIVEN if other is not function)]
        found.append(function)
    return found


def split_terms(terms: Functions, built_in: Sequence[str]) -> tuple[list[str], list[Any]]:
    """The built-in ones, and the user's own. With none given, all the built-in ones."""
    chosen = listed(terms) or [*built_in]
    names = [term for term in chosen if isinstance(term, str) and not names_object(term)]
    for name in (name for name in names if name not in built_in):
        raise InputError(
            f"{quote(name)} is not a term.", f"Give {', '.join(built_in)} or module:function."
        )
    return names, [term for term in chosen if term not in names]


def terms_again(names: str | None, given: Functions) -> Functions:
    """A run's terms: those that were given, or else the stored names if all are built in."""
    if not given and names_code(names or ""):
        raise InputError(
            f"Give --terms {quote(names, 300)} again. Plyforge does not import code that only a "
            "file names."
        )
    return given or names


def stored(functions: Iterable["UserFunction"]) -> dict[str, str]:
    """For a model's metadata."""
    entries = [{"name": f.name, "size": f.size, "results": f.fingerprint()} for f in functions]
    return {KEY: json.dumps(entries)} if entries else {}


def stored_names(metadata: Mapping[str, str]) -> list[str]:
    return [str(entry["name"]) for entry in parse_json(metadata.get(KEY, "[]"))]


def with_names(metadata: Mapping[str, str]) -> dict[str, Any]:
    """As `info` shows it."""
    return {**metadata, KEY: ",".join(stored_names(metadata))}


def recalled(
    metadata: Mapping[str, str], build: Callable[[Callable[..., Any], int], Compiled]
) -> tuple[Compiled, ...]:
    """A model's functions. `build` compiles one, given its stored size."""
    entries, found = parse_json(metadata.get(KEY, "[]")), []
    names = stored_names(metadata)
    if len(names) > MOST_FUNCTIONS:
        raise ValueError("it names too many functions")
    for entry, name in zip(entries, names, strict=True):
        namesakes = [each for each in _GIVEN if _short(function_name(each)) == _short(name)]
        match = _matching(namesakes, entry, build)
        if match is None and namesakes:
            raise ModelError(
                f"{quote(name)} gives other results than it did when this model was trained.",
                _AS_IT_WAS,
            )
        if match is None:
            raise ModelError(
                "This model needs functions of your own, and a file holds no code.",
                f"Give them again, as --functions {quote(','.join(names), 300)}, or in Python as "
                "plyforge.use_functions(...).",
            )
        match.name = name  # it may have moved to another module
        found.append(match)
    return tuple(found)


def require_same(recalled: Iterable["UserFunction"], given: Functions) -> None:
    """A run must go on with the functions that were just given, not with their earlier versions."""
    functions = remember([each for each in listed(given) if callable(each) or names_object(each)])
    for own in recalled:
        if functions and own.function not in functions:
            raise ModelError(
                f"{quote(own.name)} is not as it was when this model was trained.", _AS_IT_WAS
            )


def _matching(
    functions: list[Callable[..., Any]],
    entry: Mapping[str, Any],
    build: Callable[[Callable[..., Any], int], Compiled],
) -> Compiled | None:
    for function in functions:
        try:
            compiled = build(function, entry["size"])
        except AgentError:
            if function is functions[-1]:
                raise
            continue
        pairs = zip(compiled.fingerprint(), entry["results"], strict=True)
        if all(a == b or (a and b and math.isclose(a, b, rel_tol=1e-6)) for a, b in pairs):
            return compiled
    return None


def _short(name: str) -> str:
    return re.split(r"[:.]", name)[-1]


def use_functions(*functions: Callable[..., Any] | str) -> None:
    """Let stored models find the features or terms of your own that they were trained with."""
    remember(functions)
