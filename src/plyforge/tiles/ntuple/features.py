"""Features of the user's own, which a network reads beside its patterns."""

from collections.abc import Callable
from typing import Any, TypeVar

from plyforge.core.checks import whole_number
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.known import Functions, remember
from plyforge.core.specs import function_name
from plyforge.tiles.functions import BoardFunction
from plyforge.tiles.rules import Game

Function = TypeVar("Function", bound=Callable[..., Any])

_LARGEST = 2**24


def feature(size: int) -> Callable[[Function], Function]:
    """Mark a function of an afterstate's ranks, whose result picks one of `size` weights."""
    if callable(size):
        raise InputError("Give a feature its number of weights, as in @kit.feature(17).")
    size = whole_number("A feature's size", size, 1, _LARGEST)

    def mark(function: Function) -> Function:
        vars(function)["feature_size"] = size
        return function

    return mark


def compiled_feature(function: Callable[..., Any], game: Game, size: Any) -> BoardFunction:
    if (stated := getattr(function, "feature_size", size)) != size:
        raise AgentError(
            f"{function_name(function)} has {stated:,} weights, and had {quote(size)} when this "
            "model was trained. Use it as it was then, or train again."
        )
    return BoardFunction(function, game, "feature", whole_number("its size", size, 1, _LARGEST))


def given_features(game: Game, features: Functions) -> tuple[BoardFunction, ...]:
    functions = remember(features)
    for function in (each for each in functions if not hasattr(each, "feature_size")):
        raise InputError(
            f"The feature {function_name(function)} does not say how many weights it has.",
            "Put a line such as @kit.feature(17) above it, and above any other decorator.",
        )
    return tuple(compiled_feature(f, game, vars(f)["feature_size"]) for f in functions)
