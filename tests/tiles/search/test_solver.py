import itertools

import pytest

from plyforge import InputError
from plyforge.tiles import Board, Game, Rules, advise, compare, evaluate, solve, train_td

from reference import search as twin
from support import board_of, images

LATER = "1:0.75,3:0.25"


@pytest.mark.parametrize(
    ("game", "value"),
    [
        (Game("2048", "2x2"), 66.964149457),
        (Game("2584", "2x2"), 116.741288125),
        (Game("2584", "2x2", LATER), 80.529004039),
        (Game("2048", "2x3"), 480.258271776),
        (Game("2048", "3x2"), 480.258271776),
        (Game("2584", "2x3"), 1425.817560927),
        (Game("2584", "2x3", LATER), 614.591440861),
        (Game("2048", "2x4"), 2641.873035692),
    ],
    ids=str,
)
def test_known_values(game, value):
    assert solve(game, threads=2).value == pytest.approx(value, abs=1e-8)


@pytest.mark.kernels
@pytest.mark.parametrize("game", [Game("2048", "2x2"), Game("2584", "2x2", LATER)], ids=str)
def test_every_board_agrees_with_the_twin(game):
    solution, (states, afters, state_value) = solve(game), twin.solution(game)
    boards = [board_of(game, b) for b in itertools.product((0, *game.rules.faces[:8]), repeat=4)]
    for board in boards:
        assert solution.state_value(board) == pytest.approx(states.get(board.faces))
        assert solution.afterstate_value(board) == pytest.approx(afters.get(board.faces))
    families = {frozenset(images(board_of(game, state))) for state in states}
    assert solution.states == len(families)
    unreached = board_of(game, (game.rules.face(9), game.rules.face(1), 0, 0))
    assert advise(unreached, "perfect").moves[0].value == pytest.approx(
        state_value(unreached.faces)
    )


def test_perfect_play_scores_the_solved_value_and_others_come_close():
    game = Game("2048", "2x3")
    trained = train_td(game, games=60_000, seed=1, threads=1).model
    perfect, learned = compare(game, ["perfect", trained], 2000, seed=1)
    assert perfect.mean_score == pytest.approx(480.258, rel=0.02)
    assert 430 < learned.mean_score < 495
    assert 380 < evaluate(game, "expectimax:depth=3", 300, seed=1).mean_score < 495
    assert evaluate(game, "perfect", 5, against="evil:tile=choose", seed=1).mean_score < 300


def test_rules_that_do_not_keep_the_sum_are_refused():
    rules = Rules("powers", [3, 9, 27], 27, lambda a, b: 3 * a if a == b else None)
    with pytest.raises(InputError, match="into their sum"):
        solve(Game(rules, "2x2"))


def test_the_sample_queries(cli, samples):
    queries = (samples / "solver-2x3-queries.txt").read_bytes()
    answers = cli("solve", 2584, "--size", "2x3", "--queries", stdin=queries).out.split()
    expected = (samples / "solver-2x3-answers.txt").read_text().split()
    assert answers[::2] == expected[::2]
    assert [*map(float, answers[1::2])] == pytest.approx([*map(float, expected[1::2])], abs=0.001)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_queries_are_answered_until_a_malformed_line_is_named(cli, encoding):
    text = "B 1 1 0 0\r\n\r\n b\t1 2 2 1 \r\na 99 0 0 0\r\nb 1 1 0\r\n"
    named = ["--encoding", encoding] if encoding == "utf-16" else []
    result = cli("solve", 2048, "--size", "2x2", "--queries", *named, stdin=text.encode(encoding))
    value = solve(Game("2048", "2x2")).state_value(Board("2048", [[2, 2], [0, 0]]))
    assert (result.status, result.out) == (2, f"= {value:.10g}\n= 0\n= -1\n")
    assert "Line 5, 'b 1 1 0'," in result.err


def test_solve_prints_its_keys(cli):
    assert cli("solve", 2048, "--size", "2x2", "--json").json == {
        "value": pytest.approx(66.964149457),
        "states": 110,
    }
