import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import records, tiles
from plyforge.core.sources import Source
from plyforge.tiles.formats.scanning import scan_actions
from plyforge.tiles.formats.statbin import read_binary
from plyforge.tiles.records import replay
from plyforge.tiles.records.faults import check
from plyforge.tiles.records.record import as_batch

from reference import records as twin

pytestmark = pytest.mark.kernels

PIECES = [*"#URDL019AFGZ[]()", "#U", "A1", "[12]", "(3)", "9" * 17]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_scanning(text):
    actions, (rewards, durations) = (
        np.zeros(len(text) // 2, np.int16),
        np.zeros((2, len(text)), int),
    )
    count, end = scan_actions(np.frombuffer(text.encode(), np.uint8), actions, rewards, durations)
    found = list(zip(actions[:count], rewards, durations, strict=False))
    assert (found, end) == twin.scan(text)


def recorded(game, agent="random", games=6, **options):
    result = tiles.evaluate(game, agent, games, seed=1, save="games.bin", force=True, **options)
    return result, list(records.read("games.bin", game))


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize(
    "game", [tiles.Game("2048"), tiles.Game("2584"), tiles.Game("2584", "2x3")]
)
def test_replaying(game):
    chance = random.Random(1)
    games = [as_batch(record).actions.tolist() for record in recorded(game, games=12)[1]]
    for actions in games[2:]:
        actions[chance.randrange(len(actions))] = chance.choice([*range(-2, 50), 900, -(2**15)])
    games += [games[0][:length] for length in (0, 1, 2, 5, -1)]
    (batch,) = read_binary(Source.of(twin.binary(games)))
    spawns, places, cells, offers = replay.new_spawn_counts(), Counter(), Counter(), Counter()
    check(game, batch, spawns)
    for actions, entry in zip(games, batch.entries, strict=True):
        legal, score, board, placed = twin.replay(game, actions)
        assert entry[["legal", "score", "top_rank"]].tolist() == (legal, score, max(board.ranks))
        finished = legal == len(actions) > 1 and legal % 2 == 0 and board.is_over
        assert (entry["fault"] == replay.NO_FAULT) == finished
        places.update((len(empty), empty.index(cell)) for cell, empty in placed)
        cells.update((len(empty), cell) for cell, empty in placed)
        offers.update((len(empty), cell) for _, empty in placed for cell in empty)
    counts = spawns.places, spawns.cells, spawns.offers
    for counted, expected in zip(counts, (places, cells, offers), strict=True):
        assert {at: count for at, count in np.ndenumerate(counted) if count} == expected


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize("agent", ["random", "greedy", "model"])
def test_the_tape_holds_the_games_of_eval(agent, model):
    agent = model if agent == "model" else agent
    result, games = recorded("2048", agent, threads=3)
    plain = tiles.evaluate("2048", agent, 6, seed=1)
    assert [game.score for game in games] == list(result.scores) == list(plain.scores)
    assert (result.mean_moves, result.reach) == (plain.mean_moves, plain.reach)
    assert all(game.final.is_over for game in games)


def test_learning(cli):
    play = "alpha=0.01 patterns=0123,0145 save=net seed=4"
    assert (
        cli("course", "--game=2048", "--total=3", f"--play={play}", "--save=games.bin").status == 0
    )
    games, network = list(records.read("games.bin")), tiles.load_model("net")
    value = twin.learn(network.game, network.patterns, 0.01, 4, [game.moves for game in games])
    boards = games[-1].boards[::10]
    assert network.values(boards) == pytest.approx([*map(value, boards)], rel=1e-3, abs=1e-3)


def test_luck(model):
    (game,), network = recorded("2048", games=1)[1], tiles.load_model(model)
    moves = records.review(game, network).moves
    assert len(moves) == len(game.moves)
    for move in moves[::-7]:
        after = move.position.slide(move.played)[0]
        assert move.luck == pytest.approx(twin.luck(network.value, after, game.boards[move.number]))
