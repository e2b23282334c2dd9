from pathlib import Path

import pytest

from plyforge import ModelError, records, tiles


def test_the_sample_comes_back_byte_for_byte(samples, cli):
    assert cli("convert", samples / "tdl-2x4-td.w", "ours.safetensors").status == 0
    assert cli("convert", "ours.safetensors", "theirs.w").status == 0
    assert Path("theirs.w").read_bytes() == (samples / "tdl-2x4-td.w").read_bytes()


@pytest.mark.parametrize("shape", [{"ranks": 8}, {"table_size": "64KiB"}, {"optimism": 500}])
def test_any_layout_keeps_its_values(shape):
    options = {"patterns": "01245,3210,5", "value": "score", **shape}
    run = tiles.train_td("2048", out="net", games=50, threads=1, **options)
    ours = tiles.load_model(run.model)
    tiles.save_model(ours, "net.w")
    tiles.evaluate("2048", ours, 1, save="game")
    boards = [*records.read_game("game").boards, tiles.Board.parse("2048", "fedcba9876543210")]
    assert tiles.load_model("net.w").values(boards) == pytest.approx(ours.values(boards), abs=0.01)


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [("2584", {}, "is for 2584"), ("2048", {"stages": [64]}, "stages")],
)
def test_what_the_format_cannot_hold_is_refused(game, options, cause):
    run = tiles.train_td(game, out="net", games=1, patterns="0123", threads=1, **options)
    with pytest.raises(ModelError, match=cause):
        tiles.save_model(tiles.load_model(run.model), "net.w")
    assert not Path("net.w").exists()
