"""Declaring a trainer's settings. Its flags, keyword arguments and stored run follow from that."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from plyforge.core.checks import real_number, whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.flags import as_flags, flag_name

Settings = TypeVar("Settings")
Function = TypeVar("Function", bound=Callable[..., Any])
# From an option's name and a value, which may be text, to the value that the settings hold.
Check = Callable[[str, Any], Any]

REQUIRED: Any = dataclasses.MISSING  # in place of a default: the presets always choose it


class Option(NamedTuple):
    check: Check
    metavar: str
    help: str
    may_change: bool
    trainers: Collection[str]
    show: Callable[[Any], Any]


def option(
    default: Any,
    check: Check,
    metavar: str,
    help: str,
    *,
    may_change: bool = False,
    trainers: Collection[str] = (),
    show: Callable[[Any], Any] = lambda value: value,
) -> Any:
    """A field of a settings dataclass. A stored run that lacks it resumes with `default`.

    `may_change` lets a resumed run give another value. `trainers` limits it to some of those that
    share the dataclass. `show` turns a value into what a user would type.
    """
    declared = Option(check, metavar, help, may_change, trainers, show)
    return dataclasses.field(default=default, metadata={"option": declared})


def seed_option(*, may_change: bool) -> Any:
    help = "Makes the games repeatable.  [default: a new one]"
    return option(0, whole(0, 2**63 - 1), "N", help, may_change=may_change)


def whole(low: int, high: int) -> Check:
    return functools.partial(whole_number, low=low, high=high)


def real(low: float, high: float) -> Check:
    return functools.partial(real_number, low=low, high=high)


def choice(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if str(value).lower() not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {quote(value)}.")
        return str(value).lower()

    return check


@dataclass(frozen=True)
class Options(Generic[Settings]):
    """The options of `plyforge train NAME` and `train_NAME`: the fields of `settings`."""

    name: str
    settings: type[Settings]
    set_by_preset: Collection[str] = ()
    # The options that the other settings leave without effect, each with the reason.
    unused: Callable[[Settings], Mapping[str, str]] = lambda _: {}

    @functools.cached_property
    def fields(self) -> dict[str, dataclasses.Field[Any]]:
        return {
            field.name: field
            for field in dataclasses.fields(self.settings)  # type: ignore[arg-type]
            if self.name in (field.metadata["option"].trainers or [self.name])
        }

    def __getitem__(self, name: str) -> Option:
        declared: Option = self.fields[name].metadata["option"]
        return declared

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Each value in the form that the settings hold. None stands for "not given"."""
        for name in given.keys() - self.fields.keys():
            raise InputError(
                f"train_{self.name} has no option {quote(name)}.",
                f"Its settings are {', '.join(self.fields)}.",
            )
        return {
            name: self[name].check(flag_name(name), value)
            for name, value in given.items()
            if value is not None
        }

    def values(self, settings: Settings) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in self.fields}

    def flags(self, values: Mapping[str, Any]) -> str:
        return as_flags({name: self[name].show(value) for name, value in values.items()})

    def help(self, name: str) -> str:
        default = self.fields[name].default
        if default and default is not REQUIRED and name not in self.set_by_preset:
            return f"{self[name].help}  [default: {self[name].show(default)}]"
        return self[name].help

    def keywords(self, function: Function) -> Function:
        """Decorate a function whose `**options` are these, so that `help` lists them."""
        signature = inspect.signature(function)
        named = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        added = [
            keyword(name, default=None) for name in self.fields if name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=named + added)
        lines = (f"{name}: {self.help(name)}" for name in self.fields)
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return function
