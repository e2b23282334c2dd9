import dataclasses
from pathlib import Path

import numpy as np
import pytest

from plyforge import InputError, amazons, records
from plyforge.amazons import Position
from plyforge.amazons.evaluation.models import load_evaluator
from plyforge.amazons.training.selfplay import SelfPlay
from plyforge.amazons.zero.models import bundled_path, load_zero_model
from plyforge.core.modelfile import read_metadata

TINY = {"iteration_games": 3, "arena_games": 0, "sims": 2, "seed": 1, "threads": 1}


@pytest.fixture
def games():
    """The file also has one game of each kind that is skipped."""
    good = amazons.match("greedy", "random", 3, size=6, seed=1).records
    unfinished = amazons.Record(good[0].start, good[0].moves[:3])
    other = amazons.match("greedy", "random", 1, size=5, seed=1).records
    file = records.to_bytes([unfinished, *good, *other], "sgf") + b"(;GM[18];B[aabbcc])"
    Path("games.sgf").write_bytes(file)
    return good


def test_the_evaluator_follows_a_game_to_its_result(games):
    player = SelfPlay(load_evaluator("classic"), 50, seed=1)
    targets = {}
    for winner in amazons.Side:
        resigned = dataclasses.replace(games[0], moves=games[0].moves[:5], winner=winner)
        examples = player.play((resigned, 0), lambda: None)
        played = examples[examples["is_played"] > 0]
        assert [*map(Position.from_state, played["state"])] == [*resigned.positions[:-1]]
        targets[winner] = played["target"][-1]
    assert targets["white"] - targets["black"] == pytest.approx(1.4)


def test_bad_games_are_counted_and_skipped(games, cli):
    train = "train", "evaluator", "amazons", "--records=games.sgf", "--games=3", "--nodes=9"
    result = cli(*train, "--size=6", "--out=e", "--json")
    assert "Skipped: 1 unfinished, 1 not on 6x6, 1 illegal or damaged." in result.err
    assert result.json["moves"] == sum(len(game.moves) for game in games)
    assert "--records games.sgf" in cli("info", "e", "--json").json["command"]
    assert "No game of games.sgf can be learned from" in cli(*train, "--size=8").err


def test_alphazero_learns_the_recorded_moves_and_results(games):
    pytest.importorskip("torch")
    run = amazons.train_alphazero(6, records="games.sgf", games=3, **TINY)
    examples, first = amazons.read_examples(run.model), games[0]
    cells = [[6 * rank + file for file, rank in move] for move in first.moves[:4]]
    assert examples.moves[:4, 0].tolist() == cells
    assert examples.policy[:, 0].tolist() == [1] * len(examples)
    assert examples.win[:4].tolist() == [p.turn is first.winner for p in first.positions[:4]]
    assert ((examples.margin > 0) == (examples.win == 1)).all()


def test_alphazero_starts_from_a_network_of_any_size():
    pytest.importorskip("torch")
    run = amazons.train_alphazero(5, init="best", games=1, learning_rate=1e-9, **TINY)
    new, old = load_zero_model(run.model), load_zero_model(bundled_path(6))
    assert (new.size, new.blocks, new.channels) == (5, old.blocks, old.channels)
    weights = [name for name in old.tensors if name.endswith("weight")]
    assert all(np.allclose(new.tensors[name], old.tensors[name], atol=1e-5) for name in weights)
    origin = read_metadata(bundled_path(6))["command"]
    assert read_metadata(run.model)["command"].startswith(f"{origin}; then plyforge train")
    with pytest.raises(InputError, match="has 3 blocks, and this run is to have only 2"):
        amazons.train_alphazero(6, init="best", preset="small", games=1)
