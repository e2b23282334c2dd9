"""Users' own functions, terms and networks in the searches, and the textbook's forms of those."""

from pathlib import Path

import numba
import numpy as np
import pytest

from plyforge import AgentError, InputError, ModelError, records, tiles
from plyforge.core import known
from plyforge.core.modelfile import Contents, read_file, save_file
from plyforge.tiles import Board, Move

import own_code
from support import POSITION

BOARD = Board.parse("2048", POSITION)
MERGING = Board.parse("2048", "64 64 2 0/8 8 0 0/0 0 0 0/0 0 0 2")


def values(agent, board=MERGING):
    return {entry.move: entry.value for entry in tiles.advise(board, agent).moves}


def textbook(board, depth, value, combine):
    """A leaf is worth its value alone."""
    if depth == 1:
        return value(board)
    spawns = [
        (odds, max(textbook(a, depth - 1, value, combine) for a, _ in after.afterstates().values()))
        for cell in board.empty_cells()
        for face, odds in board.game.spawn
        for after in [board.place(cell, face)]
    ]
    return combine(spawns)


@pytest.mark.parametrize(
    ("search", "combine"),
    [
        ("minimax", lambda spawns: min(value for _, value in spawns)),
        (
            "expectimax",
            lambda spawns: np.average([v for _, v in spawns], None, [o for o, _ in spawns]),
        ),
    ],
)
def test_without_rewards_a_search_is_the_textbooks(search, combine):
    def value(after):
        return 3 * len(after.empty_cells()) + max(after.ranks)

    found = values(f"{search}:depth=2,rewards=off,others=off,empty=3,top_rank=1")
    for move, (after, _) in MERGING.afterstates().items():
        assert found[move] == pytest.approx(textbook(after, 2, value, combine))


def test_weights_in_a_name_are_shown_and_checked(cli, model):
    advise = "advise", "2048", POSITION, "--explain", "--agent"
    shown = cli(*advise, "expectimax:depth=1,empty=7", "--json").json
    assert (shown["weights"]["empty"], shown["moves"][0]["terms"]["empty"]) == (7, 35)
    assert shown["weights"]["merges"] > 0
    assert "Weight" in cli(*advise, "expectimax:depth=1").out
    assert (
        "empty is a weight of the heuristic" in cli(*advise, f"minimax:empty=1,model={model}").err
    )
    assert "count on the rewards" in cli(*advise, f"minimax:rewards=off,model={model}").err
    assert "empty must be" in cli(*advise, "minimax:empty=much").err


@numba.njit
def _compiled_helper(ranks):
    return own_code.past_the_edge(ranks)


def _plain_helper(ranks):
    return _compiled_helper(ranks)


def outside_by_a_helper(ranks, weight=2.0):
    return weight * _plain_helper(ranks)


def misspelt(ranks):
    return ranks.maxx()


def no_number(ranks):
    return ranks[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (outside_by_a_helper, "outside_by_a_helper raised IndexError"),
        (misspelt, r"evaluator misspelt: Unknown attribute 'maxx'.*own_evaluation.py, line \d+"),
        (no_number, "evaluator no_number: it returns .*array"),
        (print, "evaluator print: .* not a function"),
    ],
)
def test_a_bad_function_gets_one_line(function, message):
    with pytest.raises(AgentError, match=message) as raised:
        tiles.advise(BOARD, tiles.Expectimax("2048", depth=1, model=function))
    assert len(str(raised.value).splitlines()) == 1
    assert len(str(raised.value)) < 300


def test_own_terms_are_tuned_stored_and_never_imported_by_a_file(cli, monkeypatch):
    options = {"out": "h", "depth": 1, "trials": 6, "seed": 1}
    tiles.train_heuristic("2048", terms=["empty", own_code.corner], games=960, **options)
    tuned = tiles.load_model("h")
    assert [name for name, weight in tuned.weights.items() if weight and "power" not in name] == [
        "empty",
        "loss",
        "own_code:corner",
    ]
    assert tuned.weights["own_code:corner"] > 0
    after, reward = MERGING.slide("left")
    expected = tuned.weights["empty"] * 12 + tuned.weights["own_code:corner"] * 128
    assert tuned.value(after) == pytest.approx(expected)
    assert values(tuned)[Move.LEFT] == pytest.approx(reward + expected)
    assert values("expectimax:depth=1,model=h,others=off,empty=1")[Move.LEFT] == reward + 12

    monkeypatch.setattr(known, "_GIVEN", [])
    resume = "train", "heuristic", "2048", "--out=h", "--resume", "--games=6"
    assert "Give --terms 'empty,own_code:corner' again" in cli(*resume).err
    assert cli(*resume, "--terms=empty,own_code:corner").status == 0
    metadata = {
        key: value for key, value in read_file(Path("h")).metadata.items() if key != "functions"
    }
    save_file(Path("forged"), Contents(metadata, {}))
    with pytest.raises(ModelError, match="is not a weight"):
        tiles.load_model("forged")
    assert "is not a term" in cli("train", "heuristic", "2048", "--terms=emtpy").err


def test_a_network_plays_in_batches_the_games_of_its_function():
    network, function = own_code.Corner(), tiles.Expectimax("2048", depth=1, model=own_code.corner)
    batched, compiled = tiles.compare("2048", [network, function], 600, seed=1)
    assert batched.scores.tolist() == compiled.scores.tolist()
    assert max(network.batches) > 1000
    assert len(network.batches) < 2000
    assert values(network) == values(function)
    saved = tiles.evaluate("2048", network, 2, seed=1, save="games.jsonl")
    assert saved.scores.tolist() == batched.scores[:2].tolist()
    assert records.review(records.read_game("games.jsonl"), network).accuracy == 1
    searches = (tiles.Expectimax("2048", depth=3, model=m) for m in (network, own_code.corner))
    assert values(next(searches)) == pytest.approx(values(next(searches)))


def test_a_policy_plays_its_best_legal_move(cli):
    class Plain:
        def choose(self, board):
            return min(board.legal_moves(), key=[0, 3, 1, 2].index)

    policy, plain = tiles.compare("2048", ["own_code:Preferences", Plain()], 5, seed=1)
    assert policy.scores.tolist() == plain.scores.tolist()
    assert values("own_code:Preferences", BOARD) == {Move.LEFT: 3, Move.DOWN: 1}
    assert "needs value_batch" in cli("eval", "2048", "minimax:model=own_code:Preferences").err


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda boards: 1 / 0, "Broken.value_batch raised ZeroDivisionError"),
        (lambda boards: np.zeros((len(boards), 4)), "returned the shape"),
        (lambda boards: np.full(len(boards), np.nan), "On the board .* returned nan"),
        (lambda boards: None, "no array of numbers"),
    ],
)
def test_a_broken_network_is_named(answer, message):
    network = type("Broken", (), {"value_batch": staticmethod(answer)})()
    for use in (
        tiles.evaluate,
        lambda game, model: tiles.Expectimax(game, model=model).choose(BOARD),
    ):
        with pytest.raises(AgentError, match=message):
            use("2048", network)


def test_a_mended_network_plays_again():
    agent = tiles.make_agent("2048", network := own_code.Corner())
    network.batches = None
    with pytest.raises(AgentError, match="AttributeError"):
        tiles.evaluate("2048", agent, 2)
    network.batches = []
    assert tiles.evaluate("2048", agent, 2).mean_moves > 20


def test_arrays_of_boards_go_to_any_agent(model):
    dead = Board("2048", [[2, 4, 2, 4], [4, 2, 4, 2]] * 2)
    boards = np.reshape([BOARD.ranks, dead.ranks, MERGING.ranks], (3, 4, 4))
    for agent in (model, "expectimax:depth=2", own_code.Corner()):
        moves, found = tiles.advise_batch("2048", boards, agent)
        best = [tiles.advise(board, agent).best for board in (BOARD, MERGING)]
        assert moves.tolist() == [best[0], -1, best[1]]
        expected = values(agent, BOARD)
        np.testing.assert_equal(found[0], [expected.get(move, np.nan) for move in Move])
        assert np.isnan(found[1]).all()
    for wrong, message in [
        ([BOARD.rows], "A board holds 64"),
        (boards[0], r"shape \(4, 4\)"),
        (boards[:, :3], r"shape \(n, 4, 4\)"),
        (boards / 2, "A board holds 0.5"),
    ]:
        with pytest.raises(InputError, match=message):
            tiles.advise_batch("2048", wrong, "greedy")
