"""Agent strings: `name`, `name:key=value,key=value` and `package.module:object`."""

import functools
import importlib
import importlib.util
import inspect
import os
import re
from collections.abc import Collection
from typing import Any

from plyforge.core.errors import AgentError, InputError, PlyforgeError, quote

_OBJECT = re.compile(r"([^\W\d]\w*(?:\.\w+)*):([^\W\d]\w*(?:\.\w+)*)")


def spec_name(spec: str) -> str:
    return spec.partition(":")[0]


def spec_options(spec: str, allowed: Collection[str]) -> dict[str, str]:
    """The options after a name. A comma inside a value, as in a path, stays part of it."""
    name, _, rest = spec.partition(":")
    options: dict[str, str] = {}
    for part in re.split(r",\s*(?=\w+=)", rest) if rest else []:
        key, _, value = (text.strip() for text in part.partition("="))
        if key not in allowed:
            known = f"Its options are {', '.join(allowed)}." if allowed else "It takes none."
            raise InputError(f"{name} has no option {quote(key)}. {known}")
        if not value or key in options:
            raise InputError(f"In {quote(spec)}, give {key} once, as {key}=VALUE.")
        options[key] = value
    return options


def shown_name(agent: object) -> str:
    """What results call an agent: its spec or path; or an object's `name`, or else its class."""
    if isinstance(agent, str | os.PathLike):
        return str(os.fspath(agent))
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) and name.strip() else type(agent).__name__


def function_name(function: object) -> str:
    """As it would be given on the command line."""
    name = getattr(function, "__name__", type(function).__name__)
    return f"{getattr(function, '__module__', None) or '__main__'}:{name}"


def without_folders(name: str) -> str:
    """An agent's name for a file that may be shared: `mcts:model=net`, and not where that lies."""
    if os.path.isfile(name):
        return os.path.basename(name)
    return re.sub(r"(?<==)(?:(?!,\s*\w+=).)*[/\\]", "", name)


def switch(name: str, value: str) -> bool:
    if value.lower() not in ("on", "off", "true", "false", "1", "0"):
        raise InputError(f"{name} is on or off, not {quote(value)}.")
    return value.lower() in ("on", "true", "1")


def names_object(spec: str) -> bool:
    return _OBJECT.fullmatch(spec) is not None


def names_code(spec: str) -> bool:
    """Whether a spec, or one of its options, is `package.module:object`."""
    values = re.split(r"[:,]\s*\w+\s*=|,", spec)
    return any(names_object(value.strip()) for value in values)


def is_users_object(spec: str) -> bool:
    """Whether `greedy:Mine` names a user's `greedy.py`, and not our agent with a bad option."""
    name = spec_name(spec)
    return names_object(spec) and name != "random" and importlib.util.find_spec(name) is not None


def object_or_path(spec: str, wanted: str, names: Collection[str]) -> Any:
    """Resolve a spec that is not one of the built-in `names`, to an object or else a path."""
    if names_object(spec) and not os.path.exists(spec):
        return import_object(spec)
    if not (os.path.exists(spec) or set(spec) & {".", "/", os.sep}):
        raise InputError(
            f"{quote(spec)} is not {wanted}. Give {', '.join(names)}, "
            "a model file's path, or package.module:object."
        )
    return spec


def import_object(spec: str) -> Any:
    """Import `package.module:object`. A class is called, with no arguments, for an instance."""
    module, _, attributes = spec.partition(":")
    try:
        found = functools.reduce(getattr, attributes.split("."), importlib.import_module(module))
        return found() if inspect.isclass(found) else found
    except PlyforgeError:
        raise
    except (Exception, SystemExit) as error:
        raise AgentError(f"Cannot load {spec}: {type(error).__name__}: {error}") from error


def model_name(option: str, model: object) -> str:
    """An option's check for a model, which a run stores by its name alone."""
    return without_folders(shown_name(model))
