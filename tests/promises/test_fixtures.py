"""Every file that Plyforge ever wrote still opens, and every run resumes."""

import json
import logging
import shutil
from pathlib import Path

import pytest
from promises import keeping
from promises.readings import metadata_of, reading
from promises.recipes import LOG, MODEL, RECIPES, STATE, resume
from safetensors.numpy import load_file, save_file

from plyforge import ModelError, amazons, read_metrics, tiles
from plyforge.amazons.agents.names import AGENT_BY_KIND
from plyforge.amazons.formats.collection import WRITERS
from plyforge.tiles.models import KINDS
from plyforge.tiles.records.writing import FORMATS

KEPT = keeping.kept()
RUNS = [folder for folder, note in KEPT.items() if RECIPES[note["recipe"]].trainer]


def label(folder):
    return f"{folder.parent.name}/{folder.name}"


def skip_without_extras(recipe):
    for module in RECIPES[recipe].needs:
        pytest.importorskip(module)


def flattened(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        at: leaf for key, part in parts for at, leaf in flattened(part, f"{path}/{key}").items()
    }


@pytest.mark.parametrize("folder", KEPT, ids=label)
def test_it_opens_whole(folder):
    note = KEPT[folder]
    assert keeping.digests(folder) == note["sha256"], "A fixture must never change."
    if "own-network" in note["recipe"]:
        pytest.importorskip("torch")
    expected, found = flattened(note["reading"]), flattened(reading(folder))
    # Records may gain fields. Sums of float32 depend a little on their order, and the compiled
    # AlphaZero network rounds its layers' inputs.
    relative, absolute = (1e-3, 1e-3) if note["recipe"] == "alphazero" else (1e-4, 1e-5)
    same = {
        at: pytest.approx(value, rel=relative, abs=absolute) if isinstance(value, float) else value
        for at, value in expected.items()
    }
    assert {at: found.get(at) for at in expected} == same, "A stored file reads differently."


@pytest.mark.parametrize("folder", [f for f in KEPT if (f / MODEL).exists()], ids=label)
def test_it_is_described_and_plays(folder, cli):
    model = folder / MODEL
    facts = cli("info", model, "--json").json
    assert facts["command"].startswith(("plyforge train", "plyforge endgame"))
    if facts["game"] != "amazons":
        assert tiles.evaluate(tiles.load_model(model).game, model, 1, seed=1).mean_moves > 1
    elif facts["kind"] == "book":
        assert amazons.match(f"mcts:nodes=50,book={model}", "random", 1, opening=0).games == 1
    elif "module" not in facts["network"]:
        search = {"alphazero": "zero:sims=4", "evaluator": "mcts:nodes=50"}[facts["kind"]]
        start = amazons.Position.start(5)
        assert amazons.advise(start, f"{search},model={model}").best in start.legal_moves()


def resumed(folder, copy, without=()):
    """A copy of the run, after a few more games."""
    model = shutil.copytree(folder, Path(copy), ignore=shutil.ignore_patterns(*without)) / MODEL
    return resume(KEPT[folder]["recipe"], model)


def tensors(folder):
    files = sorted(Path(folder).glob("*.safetensors"))
    return [{k: v.tobytes() for k, v in load_file(path).items()} for path in files]


@pytest.mark.parametrize("folder", RUNS, ids=label)
def test_it_resumes(folder, caplog):
    skip_without_extras(KEPT[folder]["recipe"])
    before = metadata_of(folder / MODEL)
    done = json.loads(before["run"])
    with caplog.at_level(logging.INFO, "plyforge"):
        result = resumed(folder, "whole")
    assert "missing" not in caplog.text
    assert result.games >= done["games"] + 2
    assert result.moves > done["moves"]
    after = metadata_of(result.model)
    assert json.loads(before["settings"]).items() <= json.loads(after["settings"]).items()
    assert after["command"].startswith(before["command"] + "; then --resume")
    old_rows, rows = read_metrics(folder / LOG), read_metrics(result.model)
    assert rows[: len(old_rows)] == old_rows
    assert rows[-1]["moves"] == result.moves
    assert tensors("whole") != tensors(folder)
    if (folder / STATE).exists():  # it must have had its effect
        try:
            resumed(folder, "bare", without=[STATE])
        except ModelError as refusal:
            assert "missing" in str(refusal)  # noqa: PT017 (only some trainers refuse)
        else:
            assert tensors("bare") != tensors("whole")


@pytest.mark.parametrize("recipe", RECIPES)
def test_what_is_written_today_has_a_fixture(recipe, tmp_path):
    skip_without_extras(recipe)
    fresh = keeping.written(recipe, tmp_path / "fresh")
    assert keeping.is_kept(recipe, fresh), "This form of file has no fixture. Run `make fixtures`."


def test_every_version_kind_trainer_and_format_has_a_fixture():
    advice = "Add a recipe to recipes.py, and run `make fixtures`."
    models = [metadata_of(f / MODEL) for f in KEPT if (f / MODEL).exists()]
    versions = {int(model["format_version"]) for model in models}
    assert versions == {*range(1, max(versions) + 1)}
    assert {*KINDS, *AGENT_BY_KIND} == {model["kind"] for model in models}, advice
    public = (*tiles.__all__, *amazons.__all__)
    trainers = {name.removeprefix("train_") for name in public if name.startswith("train_")}
    assert trainers == {RECIPES[KEPT[folder]["recipe"]].trainer for folder in RUNS}, advice
    formats = {note["reading"].get("format") for note in KEPT.values()} - {None}
    assert formats == {*FORMATS, *WRITERS}, advice


@pytest.mark.parametrize(
    ("key", "old_name", "new_name"),
    [
        ("layout", "format-{}/ga", "format-{}/ga-2"),
        ("format_version", "format-0/ga", "format-{}/ga"),
    ],
)
def test_a_new_version_is_kept_beside_the_old(key, old_name, new_name, tmp_path):
    root, fresh = tmp_path / "fixtures", keeping.written("ga", tmp_path / "fresh")
    version = metadata_of(fresh / MODEL)["format_version"]
    old = shutil.copytree(fresh, root / old_name.format(version))
    save_file(load_file(fresh / MODEL), old / MODEL, metadata_of(fresh / MODEL) | {key: "0"})
    (old / keeping.EXPECTED).write_text('{"recipe": "ga"}', "utf-8")
    digests = keeping.digests(old)
    assert not keeping.is_kept("ga", fresh, root)
    assert keeping.keep("ga", fresh, root) == root / new_name.format(version)
    assert keeping.is_kept("ga", fresh, root)
    assert keeping.digests(old) == digests
