"""Models that are stored in parts."""

import json
import os
import shutil
import weakref
from collections import UserDict
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from plyforge import ModelError
from plyforge.core import runs, training
from plyforge.core.modelfile import Contents, mapping_of, read_file, save_file, store_part

from support import run_python

MODEL, FOLDER = Path("m"), Path("m.parts")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and signals")


def layer(number):
    return {"keys": np.arange(4, dtype=np.uint64) + number, "chances": np.full((2, 2), 0.5)}


def save(path=MODEL, **numbers):
    parts = {name: layer(number) for name, number in numbers.items()}
    save_file(path, Contents({"kind": "table"}, {"own": np.ones(2)}, parts))


def stored(path=MODEL):
    return {name: int(part["keys"][0]) for name, part in read_file(path).parts.items()}


def header(path):
    with safetensors.safe_open(path, "numpy") as file:
        return file.metadata()


def inodes():
    return {file.name: (file.stat().st_ino, file.stat().st_mtime_ns) for file in FOLDER.iterdir()}


def test_parts_read_back_in_order_and_a_copy_has_its_own():
    odd = {"strided": np.arange(12).reshape(3, 4).T, "none": np.ones((0, 3)), "one": np.array(1.0)}
    parts = {"z": layer(1), "a": odd, "twin": layer(1), "empty": {}}
    save_file(MODEL, Contents({}, {"own": np.ones(2)}, parts))
    save_file(Path("copy"), read_file(MODEL))
    shutil.rmtree(FOLDER)
    copy = read_file(Path("copy"))
    assert list(copy.parts) == list(parts)
    np.testing.assert_equal({name: dict(part) for name, part in copy.parts.items()}, parts)
    assert copy.tensors["own"].tolist() == [1, 1]


def test_a_model_saved_without_its_parts_leaves_no_folder():
    save(a=1)
    save_file(MODEL, Contents(read_file(MODEL).metadata, {}))
    assert header(MODEL).keys() == {"kind", "format", "format_version", "xxh3"}
    assert list(Path().iterdir()) == [MODEL]


def test_memory_holds_one_part_at_a_time():
    made = []

    class Computed(UserDict):
        def __getitem__(self, name):
            assert not any(array() is not None for array in made)
            tensors = layer(self.data[name])
            made.append(weakref.ref(tensors["keys"]))
            return tensors

    save_file(MODEL, Contents({}, {}, Computed(a=1, b=2, c=3)))
    assert len(made) == 3
    parts = read_file(MODEL).parts
    keys = parts["b"]["keys"]
    mapping = weakref.ref(mapping_of(keys))
    del keys
    assert mapping() is None


def test_stored_parts_are_not_written_again_and_stale_ones_go():
    save(a=1, b=2, c=3)
    before, old = inodes(), read_file(MODEL).parts
    (FOLDER / "notes.safetensors").touch()
    old["a"].file.write_bytes(b"damaged, which a save would notice if it read this part")
    before[old["a"].file.name] = inodes()[old["a"].file.name]
    save_file(MODEL, Contents({}, {}, {"a": old["a"], "renamed": layer(2), "d": layer(4)}))
    after = inodes()
    assert all(after[old[name].file.name] == before[old[name].file.name] for name in "ab")
    files = {part.file.name for part in read_file(MODEL).parts.values()}
    assert after.keys() == files | {"notes.safetensors"}


@posix
@pytest.mark.parametrize("step", range(6))
def test_a_kill_before_or_after_each_rename_leaves_a_whole_model(step):
    save(a=1, b=2)
    program = f"""
import itertools, os, pathlib, numpy
from plyforge.core.modelfile import Contents, save_file
steps, rename = itertools.count(), pathlib.Path.replace
def step():
    if next(steps) == {step}:
        os.kill(os.getpid(), 9)
pathlib.Path.replace = lambda *paths: (step(), rename(*paths), step())
parts = dict(a=dict(keys=numpy.array([3])), c=dict(keys=numpy.array([4])))
save_file(pathlib.Path("m"), Contents(dict(), dict(), parts))
"""
    assert run_python("-c", program).returncode == -9
    assert stored() == ({"a": 3, "c": 4} if step == 5 else {"a": 1, "b": 2})
    save(e=5)
    assert len(inodes()) == 1


def test_any_flipped_bit_in_a_part_is_noticed():
    save(a=1)
    file = read_file(MODEL).parts["a"].file
    whole = file.read_bytes()
    for bit in range(8 * len(whole)):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        file.write_bytes(damaged)
        with pytest.raises(ModelError, match=f"{file.name} is cut short or damaged"):
            stored()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file, other: file.unlink(), "is missing. Copy or rename the folder m.parts"),
        (lambda file, other: shutil.copy(other, file), "checksum does not match"),
        (lambda file, other: file.write_bytes(file.read_bytes()[:-1]), "cut short"),
        (lambda file, other: file.write_text("text"), "cut short"),
    ],
)
def test_a_bad_part_is_refused_when_read_and_mended_by_a_new_save(damage, message):
    save(a=1, b=2)
    damage(*(part.file for part in read_file(MODEL).parts.values()))
    contents = read_file(MODEL)
    assert contents.parts["b"]["keys"][0] == 2
    with pytest.raises(ModelError, match=message):
        contents.parts["a"]["keys"]
    with pytest.raises(ModelError, match=message):
        save_file(Path("copy"), contents)
    assert not Path("copy").exists()
    save(a=1, b=2)
    assert stored() == {"a": 1, "b": 2}


def test_a_name_never_becomes_a_path():
    save(**{"../outside": 1})
    assert stored() == {"../outside": 1}
    assert sorted(Path().iterdir()) == [MODEL, FOLDER]


@pytest.mark.parametrize("parts", [{"a": "../other"}, {"a": "0" * 64 + "/.."}, {"a": 1}, [1], None])
def test_a_list_of_parts_that_is_not_checksums_is_refused(parts):
    save(a=1)
    safetensors.numpy.save_file({}, MODEL, header(MODEL) | {"parts": json.dumps(parts)})
    with pytest.raises(ModelError, match="m is cut short or damaged"):
        read_file(MODEL)


@posix
def test_a_link_to_a_model_finds_its_parts_and_a_link_among_them_is_not_written_through():
    save(a=1)
    Path("link").symlink_to(MODEL)
    file = read_file(Path("link")).parts["a"].file
    file.replace("outside")
    Path("outside").write_text("mine")
    file.symlink_to(Path("outside").resolve())
    save(Path("link"), a=1)
    assert (stored(), Path("outside").read_text()) == ({"a": 1}, "mine")


class Builder:
    """Adds a layer in each chunk, and keeps none in memory."""

    def __init__(self, parts=()):
        self.parts = dict(parts)

    def advance(self, run):
        self.parts[str(run.games)] = store_part(run.files.model, layer(run.games))
        run.games, run.moves = run.games + 1, run.moves + 1

    def take_metrics(self):
        return {}

    def checkpoint(self):
        return Contents({"kind": "table"}, {}, self.parts), None


def test_a_run_checkpoints_its_parts_and_resumes_without_writing_them_again():
    training.train(Builder(), runs.new_run(MODEL, "", runs.Budget(games=2), False), lambda _: None)
    before = inodes()
    run, model = runs.resumed_run(MODEL, "table", runs.Budget(games=1), False)
    training.train(Builder(model.parts), run, lambda _: None)
    assert stored() == {"0": 0, "1": 1, "2": 2}
    assert before.items() < inodes().items()
