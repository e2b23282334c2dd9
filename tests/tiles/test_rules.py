import random

import pytest
from hypothesis import example, given

from plyforge import InputError
from plyforge.tiles import Board, Game, Move, Rules, evaluate, load_model, train_td

from support import board_of, boards, images


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[2, 3], [0, 0]], "no tile '3'.*tile of 2584"),
        ([[2, -2], [0, 0]], "no tile '-2'"),
        ([[2, 2], [0]], "Row 2 has 1 cells"),
        ([[2] * 6] * 6, "not a board size"),
        ([2, 2], "rows of face values"),
        ([], "not a board size"),
    ],
)
def test_bad_boards_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        Board("2048", rows)


@pytest.mark.parametrize("size", ["1x4", "6x6", "4x", "", "4x4x4", (2.5, 2), "-3x3"])
def test_bad_sizes_are_refused(size):
    with pytest.raises(InputError, match="2x2 to 5x5"):
        Game("2048", size)


@pytest.mark.parametrize(
    ("spawn", "message"),
    [
        ("2:0.5,4:0.4", "add up to 0.9"),
        ("2:nan", "between 0 and 1"),
        ("2:1.5,4:-0.5", "between 0 and 1"),
        ("2:0.5,2:0.5", "each tile once"),
        ("0:1", "no empty cell"),
        ("3:1", "no tile '3'"),
        ("2", "not a spawn table"),
        ("", "not a spawn table"),
    ],
)
def test_bad_spawn_tables_are_refused(spawn, message):
    with pytest.raises(InputError, match=message):
        Game("2048", spawn=spawn)


def test_a_spawn_table_reads_the_same_in_every_form():
    assert Game("2584", spawn=" 3:0.25, 1:0.75,2:0") == Game(2584, "4X4", {1: 0.75, 3: 0.25})


def test_a_slide_that_changes_nothing_is_illegal():
    board = Board("2584", [[2, 2, 0, 0], [0] * 4, [0] * 4, [0] * 4])
    assert board.legal_moves() == [Move.RIGHT, Move.DOWN]
    with pytest.raises(InputError, match="left is illegal"):
        board.slide("left")


def test_a_full_board_is_over_only_without_a_merge():
    assert not Board("2048", [[2, 2], [4, 8]]).is_over
    assert Board("2048", [[2, 4], [4, 8]]).is_over


def test_placing_checks_the_cell_and_the_tile():
    board = Board(Game("2048", "2x3")).place(4, 8)
    assert board.rows == [[0, 0, 0], [0, 8, 0]]
    for cell, face in ((4, 2), (6, 2), (-1, 2), (0, 3), (0, 0)):
        with pytest.raises(InputError):
            board.place(cell, face)


def test_rotating_and_reflecting():
    board = Board("2584", [[1, 2, 3], [5, 8, 0]])
    assert board.rotate().rows == [[5, 1], [8, 2], [0, 3]]
    assert board.reflect().rows == [[3, 2, 1], [0, 8, 5]]
    assert board.rotate(4) == board.rotate().rotate(-1) == board
    assert len(set(images(board))) == 8


@given(boards())
@example(Board("2048", [[4, 4096, 16], [16, 8, 128]]))
def test_a_printed_board_reads_back(board):
    assert Board.parse(board.game.name, str(board)) == board


def test_a_third_merge_rule_plays_learns_and_is_stored():
    faces = [1, 2] + [3 * 2**n for n in range(12)]
    threes = Rules("threes", faces, 384, lambda a, b: a + b if a + b == 3 or a == b >= 3 else None)
    game = Game(threes, spawn={1: 0.5, 2: 0.5})
    board = board_of(game, [1, 1, 2, 0, 3, 3, 2, 2] + [0] * 8)
    assert board.slide("left")[0].rows[:2] == [[1, 3, 0, 0], [6, 2, 2, 0]]
    model = train_td(game, games=1500, patterns="2x4patt", seed=1, threads=1).model
    assert load_model(model).game == game
    trained, untrained = (evaluate(game, agent, 200, seed=1) for agent in (model, "greedy"))
    assert trained.mean_score_ci95[0] > untrained.mean_score_ci95[1]


def test_rules_that_might_never_end_are_refused():
    with pytest.raises(InputError, match="larger than both"):
        Rules("shrink", [1, 2, 3], 3, lambda a, b: 1)


def test_2048_agrees_with_openspiel():
    pyspiel = pytest.importorskip("pyspiel")

    def faces(state):
        return tuple(map(int, str(state).split()))

    rng, game, slides = random.Random(1), Game("2048"), 0
    for _ in range(100):
        state, board = pyspiel.load_game("2048").new_initial_state(), Board(game)
        score = 0
        while not state.is_terminal():
            if state.is_chance_node():
                actions, odds = zip(*state.chance_outcomes(), strict=True)
                (action,) = rng.choices(actions, odds)
                assert sorted({a // 2 for a in actions}) == board.empty_cells()
                board = board.place(action // 2, 4 if action % 2 else 2)
            else:
                # Its `legal_actions` omits a merge with a tile that the last slide made, so each
                # move is tried instead.
                names = {state.action_to_string(action).lower(): action for action in range(4)}
                slid = {name: faces(state.child(action)) for name, action in names.items()}
                ours = {str(move): after.faces for move, (after, _) in board.afterstates().items()}
                assert {name: after for name, after in slid.items() if after != board.faces} == ours
                name = rng.choice(sorted(ours))
                (board, reward), action = board.slide(name), names[name]
                score, slides = score + reward, slides + 1
            state.apply_action(action)
            assert faces(state) == board.faces
        assert board.is_over
        assert state.returns() == [score]
    assert slides > 5000


def test_every_move_is_true_so_that_only_game_over_is_not():
    assert all(Move)
