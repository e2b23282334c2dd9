"""Declared settings, from a trainer's keywords to its stored run and back."""

import inspect
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from plyforge import InputError, ModelError, amazons, tiles
from plyforge.amazons.moves import LARGEST_SIZE, SMALLEST_SIZE
from plyforge.amazons.zero.arithmetic import WIDTH
from plyforge.core import runs, training
from plyforge.core.modelfile import Contents, read_file
from plyforge.core.options import REQUIRED, Options, option, seed_option, whole
from plyforge.settings import alphazero, evaluator, evolution, heuristic, td
from plyforge.tiles.mechanics import RANKS

DECLARED = [td.OPTIONS, heuristic.OPTIONS, alphazero.OPTIONS, evaluator.OPTIONS]
DECLARED += evolution.OPTIONS.values()


@dataclass(frozen=True)
class Old:
    width: int = option(REQUIRED, whole(1, 9), "N", "Fixed.")
    rate: int = option(1, whole(1, 9), "N", "Free.", may_change=True)
    seed: int = seed_option(may_change=True)


@dataclass(frozen=True)
class New(Old):
    added: int = option(3, whole(1, 9), "N", "Newer than the stored run.")
    start: int | None = option(None, whole(1, 9), "N", "So is this.")


class Idle:
    def advance(self, run):
        run.games += 1

    def take_metrics(self):
        return {}

    def checkpoint(self):
        return Contents({"kind": "idle"}, {}), None


def train(kind=Old, resume=False, preset=None, **given):
    def choose(preset, given):
        return kind(**{"width": 2, "rate": 5 if preset == "fast" else 1} | new_runs | given)

    new_runs = {"added": 7} if kind is New else {}
    options = Options("idle", kind, set_by_preset=("width", "rate"))
    run = runs.open_run(options, "idle", "", "m", runs.Budget(games=1), resume, False)
    settings = runs.settle(run, options, options.checked(given), "2048", choose, preset)
    training.train(Idle(), run, lambda _: None)
    return settings


def stored(key):
    return read_file(Path("m")).metadata[key]


def test_a_run_stores_its_settings_and_a_resume_notes_what_changed():
    train(width="4", seed=1)
    assert train(resume=True, width=4, rate=2, seed=8) == Old(4, 2, 8)
    assert json.loads(stored("settings")) == {"width": 4, "rate": 2, "seed": 8}
    assert stored("command") == (
        "plyforge train idle 2048 --games 1 --width 4 --rate 1 --seed 1; "
        "then --resume --games 1; then --rate 2 --seed 8"
    )
    with pytest.raises(InputError, match="made with --width 4, which cannot change"):
        train(resume=True, width=5)


def test_a_run_that_lacks_a_newer_option_resumes_with_its_declared_default():
    train(seed=1)
    assert train(New, resume=True) == New(2, 1, 1, added=3, start=None)
    with pytest.raises(InputError, match="made with no --start, which cannot change"):
        train(New, resume=True, start=1)
    with pytest.raises(ModelError, match=r"no option '(added|start)'"):
        train(Old, resume=True)


def test_on_resume_a_preset_stands_for_the_options_that_it_sets():
    seed = train(rate=2).seed
    assert train(resume=True, preset="auto") == Old(2, 2, seed)
    assert train(resume=True, preset="fast") == Old(2, 5, seed)
    assert train(resume=True, preset="fast", rate=3) == Old(2, 3, seed)


@pytest.mark.parametrize("options", DECLARED, ids=lambda options: options.name)
def test_every_setting_is_a_keyword_and_a_flag(options, cli):
    name = f"train_{options.name}"
    function = getattr(tiles if hasattr(tiles, name) else amazons, name)
    shown = cli("train", options.name, "--help").out
    for setting in options.fields:
        assert setting in inspect.signature(function).parameters
        assert f"\n{setting}: {options[setting].help}" in function.__doc__
        assert f"--{setting.rstrip('_').replace('_', '-')} " in shown
    with pytest.raises(InputError, match=f"{name} has no option 'sede'. Its settings .* seed"):
        function("2048" if hasattr(tiles, name) else 6, sede=1)


def test_a_trainers_help_loads_neither_numpy_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "plyforge", "train", "td", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "plyforge.settings.td" in imported
    assert not imported & {"numpy", "numba"}


def test_the_declared_limits_are_those_of_the_kernels():
    assert (td.MOST_RANKS, alphazero.CHANNEL_STEP) == (RANKS, WIDTH)
    assert evaluator.OPTIONS["size"].check.keywords == {"low": SMALLEST_SIZE, "high": LARGEST_SIZE}
