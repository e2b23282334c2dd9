"""Run the fuzz targets under atheris, one after another: python -m fuzz.run SECONDS [TARGET...]

What each has learnt stays in .fuzz/TARGET, and an input that breaks one is saved beside that.
"""

import functools
import inspect
import os
import subprocess
import sys
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # kernels give no coverage, but an overrun must show

import atheris

from fuzz.targets import TARGETS, survives

FOLDER = Path(".fuzz")
PARSERS = (
    *("core.textio", "tiles.course.players", "amazons.fen", "amazons.moves"),
    *("core.grids", "amazons.diagrams", "tiles.records.inference"),
    *("tiles.formats", "tiles.records.files", "amazons.formats", "amazons.protocols", "records"),
    *(
        "core.units",
        "core.checks",
        "core.specs",
        "core.metrics",
        "tiles.rules",
        "tiles.ntuple.patterns",
    ),
    *(
        "tiles.evolve.network",
        "tiles.heuristic.model",
        "tiles.ntuple.network",
        "amazons.zero.models",
    ),
    *("tiles.ntuple.sparse", "core.runs", "tiles.evolve.neat"),
)


def instrument():
    """Only the parsers' own functions: Numba cannot compile instrumented code."""
    prefixes = tuple(f"plyforge.{name}" for name in PARSERS)
    for name, module in list(sys.modules.items()):
        if name.startswith(prefixes) and not {"inline", "routine"} & vars(module).keys():
            classes = [each for each in vars(module).values() if isinstance(each, type)]
            for owner in (module, *classes):
                for member in vars(owner).values():
                    function = getattr(member, "__func__", member)
                    if inspect.isfunction(function) and function.__module__ == name:
                        atheris.instrument_func(function)


def fuzz(name, seconds):
    corpus = FOLDER / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name][1]):
        (corpus / f"seed-{number}").write_bytes(seed)
        survives(name, seed)  # compiles, off the clock
    instrument()
    flags = f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={corpus}-"
    atheris.Setup(
        [name, str(corpus), *flags, "-verbosity=0", "-print_final_stats=1"],
        functools.partial(survives, name),
    )
    atheris.Fuzz()


def main(seconds, *names):
    if unknown := set(names) - TARGETS.keys():
        sys.exit(f"No target {min(unknown)}. Choose from {', '.join(TARGETS)}.")
    if len(names) == 1:
        fuzz(names[0], int(seconds))  # it ends the process
    failed = []
    for name in names or TARGETS:
        print(f"== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", "fuzz.run", seconds, name]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
