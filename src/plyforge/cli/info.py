"""`plyforge info`."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import plyforge
from plyforge.cli.options import Json
from plyforge.core.flags import STEP_SEPARATOR
from plyforge.core.jsontext import parse_json

_COUNTS = ("format_version", "iteration")


def info(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A model, or a bundled one's name.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Describe a model, or this installation."""
    from plyforge.cli.output import say_json, say_table

    facts = _installation() if file is None else _model(file)
    if as_json:
        say_json(facts)
    else:
        say_table(("", ""), _rows(facts), left=2)


def _rows(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        text = _as_text(value)
        first, *later = text.split(STEP_SEPARATOR) if key == "command" else [text]
        yield key, first
        yield from (("  then", step) for step in later)


def _model(path: Path) -> dict[str, Any]:
    from plyforge.core.modelfile import BUNDLED, parts_folder

    if str(path) in _bundled_names() and not path.exists():
        path = BUNDLED / f"{path}.safetensors"
    described = _description(path)
    first = {key: described[key] for key in ("kind", "game", "size", "spawn") if key in described}
    facts: dict[str, Any] = first | dict(sorted(described.items()))
    for key, value in facts.items():
        if isinstance(value, str) and (key in _COUNTS or value.startswith("{")):
            with contextlib.suppress(ValueError):
                facts[key] = parse_json(value)
    files = [path, *parts_folder(path).glob("*")]
    return {**facts, "bytes": sum(file.stat().st_size for file in files)}


def _description(path: Path) -> Mapping[str, Any]:
    """Load the model as its agent would, so that a damaged one is reported."""
    from plyforge.amazons.agents.names import make_agent, model_info
    from plyforge.core import known
    from plyforge.core.modelfile import map_bytes, parsing, read_file
    from plyforge.tiles import load_model
    from plyforge.tiles.formats.tdl import is_tdl

    stored = {} if is_tdl(map_bytes(path)) else read_file(path).metadata
    if known.KEY in stored:  # it cannot be loaded without the user's code
        with parsing(path):
            return known.with_names(stored)
    if (amazons := model_info(path, stored)) is None:
        model = load_model(path)
        for part in model.contents().parts.values():
            list(part.values())  # reading a part checks it
        return model.describe()
    if not amazons.needs_code:
        make_agent(path, amazons.size or 10, threads=1)
    return stored


def _installation() -> dict[str, Any]:
    import platform
    from importlib.metadata import version

    from llvmlite.binding import get_host_cpu_name

    from plyforge.core.memory import available_memory
    from plyforge.core.modelfile import BUNDLED
    from plyforge.core.threads import thread_count
    from plyforge.tiles.benchmark import code_path

    return {
        "plyforge": plyforge.__version__,
        "python": platform.python_version(),
        **{package: version(package) for package in ("numpy", "numba")},
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "cpu_path": code_path(),
        "threads": thread_count(None),
        "free_memory": available_memory(),
        "bundled_models": _bundled_names(),
        "bundled_folder": str(BUNDLED),
    }


def _bundled_names() -> list[str]:
    from plyforge.core.modelfile import BUNDLED

    return sorted(path.stem for path in BUNDLED.glob("*.safetensors"))


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        shown = (f"{key.rstrip('_')} {_as_text(v)}" for key, v in value.items() if v is not None)
        return ", ".join(shown)
    if isinstance(value, list):
        return ", ".join(map(_as_text, value)) or "none"
    return f"{value:,.10g}" if isinstance(value, float) else str(value)
