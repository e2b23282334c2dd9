import hashlib
import struct
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from plyforge import ModelError
from plyforge.core.modelfile import read_file
from plyforge.tiles import Board, Game, advise, evaluate, load_model
from plyforge.tiles.ntuple.layout import Layout

from reference.ntuple import images
from support import POSITION

BOARD = Board.parse("2048", POSITION)


def rewritten(model, tensors=None, **changes):
    """In version 1, whose lack of a checksum lets any fault through to the later checks."""
    contents = read_file(model)
    changed = {**contents.metadata, "format_version": "1", **changes}
    metadata = {k: v for k, v in changed.items() if v is not None}
    safetensors.numpy.save_file(tensors or dict(contents.tensors), "changed", metadata)
    return "changed"


def tdl_table(name, weights, digits=None):
    sign = (
        struct.pack("<IHH", int(name, 16), digits or len(name), 0)
        if name != "mono"
        else b"mono    "
    )
    return b"\4" + sign + struct.pack("<HQ", 4, len(weights)) + weights.tobytes() + b"\0\0"


def write_tdl(*tables):
    Path("net.w").write_bytes(struct.pack("<BI", 0, len(tables)) + b"".join(tables))
    return "net.w"


def test_a_model_is_plain_safetensors(model):
    with safetensors.safe_open(model, "numpy") as file:
        assert file.get_tensor("weights").any()
        wanted = {"format_version": "2", "kind": "ntuple", "game": "2048", "layout": "split4"}
        assert wanted.items() <= file.metadata().items()


def test_layouts_never_change():
    patterns = ((0, 1, 2, 3, 4, 5), (4, 5, 6), (0, 1, 2, 4, 5))
    terms = [Layout(4, 4, patterns, 24, bits).terms().tobytes() for bits in (0, 24)]
    assert hashlib.sha256(b"".join(terms)).hexdigest()[:16] == "b3d8c93eeacd9973"
    hashed = [Layout(4, 4, patterns, 24, bits, has_outlook=True) for bits in (14, 25, 30)]
    assert [layout.size for layout in hashed] == [2**14 + 2**11, 2**25 + 2**22, 2**30 + 2**22]


@pytest.mark.parametrize("length", [0, 3, 9, 100, 5000, -1])
def test_a_model_cut_short_is_refused_by_name(model, length):
    Path("cut").write_bytes(model.read_bytes()[:length])
    with pytest.raises(ModelError, match=r"^cut is "):
        load_model("cut")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": None}, "another program's"),
        ({"format_version": "3"}, "Upgrade Plyforge"),
        ({"kind": "resume-state"}, "no tile model"),
        ({"layout": "spiral"}, "Upgrade Plyforge"),
        ({"layout": "split4+outlook"}, "outlook is impossible"),
        ({"patterns": "012345"}, "do not fit"),
        ({"patterns": None}, "lacks 'patterns'"),
        ({"ranks": "15"}, "impossible"),
        ({"hash_bits": "20"}, "impossible"),
        ({"stages": "[2048]"}, "do not fit"),
        ({"size": "2x2"}, "damaged"),
        ({"bias": "nan"}, "not a number"),
    ],
)
def test_wrong_metadata_is_refused(model, changes, message):
    with pytest.raises(ModelError, match=message):
        load_model(rewritten(model, **changes))


def test_weights_that_are_no_numbers_are_refused(model):
    path = rewritten(model, {"weights": read_file(model).tensors["weights"] * np.nan})
    for use in (lambda: advise(BOARD, path), lambda: evaluate("2048", path, 1)):
        with pytest.raises(ModelError, match="not numbers"):
            use()


@pytest.mark.parametrize("game", [Game("2584"), Game("2048", "3x3")], ids=str)
def test_a_model_for_another_game_is_refused_naming_both(model, game):
    with pytest.raises(ModelError, match=f"for 2048 on 4x4, not {game}"):
        evaluate(game, model, 1)
    with pytest.raises(ModelError, match=f"for 2048 on 4x4, not {game}"):
        load_model(model).value(Board(game))


@pytest.mark.kernels
def test_tdl_tables_are_read_nibble_by_nibble():
    rng = np.random.default_rng(1)
    tables = {name: rng.random(16 ** len(name), np.float32) for name in ("01245", "fa50", "73")}
    network = load_model(write_tdl(*(tdl_table(*table) for table in tables.items())))
    expected = sum(
        weights[sum(BOARD.ranks[image[int(c, 16)]] << 4 * n for n, c in enumerate(name))]
        for name, weights in tables.items()
        for image in images(BOARD.game)
    )
    assert network.value(BOARD) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "length"), [("mono", 16), ("fe000005", 256), ("0123", 2 * 16**4), ("1|2", 256)]
)
def test_tdl_tables_that_are_no_plain_patterns_are_refused(name, length):
    table = tdl_table("mono" if "|" in name else name, np.zeros(length, np.float32))
    with pytest.raises(ModelError, match="not a plain pattern"):
        load_model(write_tdl(table.replace(b"mono", name.encode().ljust(4)[:4])))


@pytest.mark.parametrize("length", [7, 20, 500, -1])
def test_a_tdl_file_cut_short_is_refused(length):
    path = Path(write_tdl(tdl_table("01", np.ones(256, np.float32))))
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ModelError, match="cut short"):
        load_model(path)


@pytest.mark.parametrize(
    ("name", "mean", "down", "left"),
    [("tdl-2x4-td.w", 23_295, 20878.41, 14401.32), ("tdl-2x4-tc.w", 17_120, 10630.48, 9395.88)],
)
def test_real_tdl_files(samples, name, mean, down, left):
    values = {str(entry.move): entry.value for entry in advise(BOARD, samples / name).moves}
    assert values == pytest.approx({"down": down, "left": left}, abs=0.02)
    assert evaluate("2048", samples / name, 5000, seed=1).mean_score == pytest.approx(
        mean, rel=0.025
    )
