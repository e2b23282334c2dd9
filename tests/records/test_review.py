from pathlib import Path

import pytest

from plyforge import InputError, amazons, records, tiles


@pytest.fixture
def game():
    tiles.evaluate("2048", "random", 2, seed=1, save="games.bin")
    return records.read_game("games.bin", 2)


def test_a_loss_is_the_gap_in_the_agents_advice(game, model):
    review = records.review(game, model)
    assert tuple(move.played for move in review.moves) == game.moves
    for move in review.moves[::9]:
        values = {entry.move: entry.value for entry in tiles.advise(move.position, model).moves}
        assert move.loss == pytest.approx(values[move.best] - values[move.played])
        assert values[move.best] == max(values.values())
    assert review.worst(1)[0].loss == max(move.loss for move in review.moves)
    assert 0.3 < review.accuracy < 0.7


def test_an_agent_finds_no_fault_in_its_own_game_and_an_adversary_is_bad_luck(model):
    reviews = []
    for name, spawner in (("fair", "random"), ("evil", f"evil:depth=1,model={model}")):
        tiles.evaluate("2048", model, 1, against=spawner, seed=1, save=name)
        reviews.append(records.review(records.read_game(name), model))
    assert [(review.accuracy, review.worst()) for review in reviews] == [(1, [])] * 2
    assert reviews[0].luck == pytest.approx(0.5, abs=0.06)
    assert reviews[1].luck < 0.3


def test_amazons_a_blunder_is_found(cli):
    # White wins by shutting Black in, and loses by shutting itself in.
    start = amazons.Position.parse("xxxx/xxxx/xxxx/q2Q w")
    amazons.write_sgf([amazons.Record(start, (amazons.Move.parse("d1-b1/c1"),))], "good.sgf")
    start = amazons.Position.parse("xxxx/xxxx/xxxx/q1Q1 w")
    amazons.write_sgf([amazons.Record(start, (amazons.Move.parse("c1-d1/c1"),))], "bad.sgf")
    (good,), (bad,) = (
        cli("review", name, "--agent", "mcts:nodes=500", "--json").json["moves"]
        for name in ("good.sgf", "bad.sgf")
    )
    assert (good["loss"], good["value"], bad["loss"], bad["value"]) == (0, 1, 1, 0)
    assert bad["best"] != bad["played"]


@pytest.mark.usefixtures("game")
def test_the_command_shows_boards_and_draws(cli):
    amazons.match("random", "random", 2, size=5, seed=1, save="games.sgf")
    for name in ("games.bin", "games.sgf"):
        result = cli("review", name, "--index", 2, "--agent", "greedy", "--plot", "graph.svg")
        assert (result.status, result.out.count("was best")) == (0, 3)
        assert "Loss against the best move" in Path("graph.svg").read_text("utf-8")


def test_an_agent_without_values_is_refused(game):
    class Chooser:
        def choose(self, board):
            return board.legal_moves()[0]

    with pytest.raises(InputError, match="no values"):
        records.review(game, Chooser())


@pytest.mark.usefixtures("game")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("review games.bin --index 0", "at least 1"),
        ("review games.bin --index 3", "fewer than 3 games"),
        ("review games.bin --plot graph.doc", "end its name in"),
        ("judge games.bin --game amazons", "holds tile games"),
        ("judge games.bin --game 1024", "not a game"),
        ("judge games.bin --against me", "--against is random"),
        ("judge .", "Cannot read"),
        ("convert games.bin games.sgf", "Use .bin"),
        ("convert games.bin other --to sgf", "Choose jsonl, binary, text"),
        ("eval 2048 random --save games.bin", "exists"),
        ("eval 2048 random --size 5x5 --save other", "room for 16 cells"),
    ],
)
def test_bad_input(cli, arguments, message):
    result = cli(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["games.bin"]
