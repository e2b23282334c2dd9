import random

import numpy as np
import pytest

from plyforge import InputError
from plyforge.amazons import Move, Position, Side, Square, perft
from plyforge.amazons.mechanics import MAX_REACH, can_move, coded_square, reach, square_code

from reference import amazons as twin

START = Position.start()


@pytest.mark.parametrize(
    ("size", "counts"),
    [(6, [1, 544, 238_532, 91_074_224]), (8, [1, 1232, 1_331_198]), (10, [1, 2176, 4_307_152])],
)
def test_the_perft_table(size, counts):
    assert [perft(Position.start(size), depth) for depth in range(len(counts))] == counts


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(20))
def test_perft_agrees_with_the_twin(seed):
    position = twin.random_position(seed, size=4 + seed % 2, filled=0.75)
    for depth in (1, 2, 3):
        assert perft(position, depth, threads=1 + seed % 2) == twin.perft(position, depth)


@pytest.mark.parametrize("seed", range(60))
def test_moves_agree_with_the_twin(seed):
    position = twin.random_position(seed)
    moves = twin.legal_moves(position)
    assert sorted(position.legal_moves()) == sorted(moves)
    assert position.is_over == (not moves)
    assert Position.parse(position.fen) == position
    state = position.to_state().view(np.recarray)[0]
    assert can_move(state) == bool(moves)
    assert Position.from_state(state) == position
    squares = np.zeros(MAX_REACH, np.uint8)
    for amazon in position.white:
        found = squares[: reach(state.empty, square_code(amazon), squares)]
        assert sorted(map(coded_square, found)) == sorted(position.landings(amazon))


@pytest.mark.parametrize("seed", range(5))
def test_play_accepts_the_legal_moves_and_no_other(seed):
    position = twin.random_position(seed, size=4, filled=0.2)
    squares = [Square(file, rank) for file in range(4) for rank in range(4)]
    accepted = set()
    for move in (Move(a, b, c) for a in squares for b in squares for c in squares):
        try:
            position.play(move)
        except InputError:
            continue
        accepted.add(move)
    assert accepted == set(twin.legal_moves(position))


def agree_with_openspiel(game, size, seed):
    """Play a random game in both programs, and compare the choices for every part of every move."""
    chance, position = random.Random(seed), Position.start(size)
    state = game.new_initial_state()

    def choose(squares):
        actions = {(size - 1 - square.rank) * size + square.file: square for square in squares}
        assert sorted(actions) == sorted(state.legal_actions())
        state.apply_action(action := chance.choice(sorted(actions)))
        return actions[action]

    while not position.is_over:
        amazon = choose(a for a in position.amazons(position.turn) if position.landings(a))
        landing = choose(position.landings(amazon))
        position = position.play(
            Move(amazon, landing, choose(position.arrow_targets(amazon, landing)))
        )
    assert state.returns() == ([1, -1] if position.winner is Side.WHITE else [-1, 1])


@pytest.mark.parametrize("size", [6, 8, 10])
def test_a_thousand_random_games_agree_with_openspiel(size):
    game = pytest.importorskip("pyspiel").load_game("amazons", {"board_size": size})
    for seed in range(1000):
        agree_with_openspiel(game, size, seed)


def test_the_standard_start():
    assert START.fen == "3q2q3/10/10/q8q/10/10/Q8Q/10/10/3Q2Q3 w"


def test_an_arrow_may_pass_through_or_land_on_the_square_just_left():
    assert Square.parse("d1") in START.play("d1-d7/d1").arrows
    assert Square.parse("c1") in START.play("d1-e1/c1").arrows


@pytest.mark.parametrize(
    "text",
    ["d1-d7/g7", "d1d7(g7)", "D1-D7xG7", "d1d7,d7g7", "d1 d7 g7", " d1d7\uff08g7\uff09\r\n"],
)
def test_every_notation(text):
    assert str(Move.parse(text)) == "d1-d7/g7"


def test_rank_ten():
    assert Move.parse("a10-a1/j10") == (Square(0, 9), Square(0, 0), Square(9, 9))
    assert Move.parse("a10a1,a1j10") == Move.parse("A10A1(J10)")


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("d1-d10/d9", "blocked at d10"),
        ("d1-f1/h1", "arrow is blocked at g1"),
        ("d10-d9/d8", "d10 is not your amazon"),
        ("e5-e6/e7", "no amazon on e5"),
        ("d1-e3/e4", "share no rank, file or diagonal"),
        ("d1-d1/d2", "must leave d1"),
        ("d1-d2/d2", "must leave d2"),
        ("d1-d7", "not a move"),
        ("d1-d11/d2", "'d11' is not a square"),
        ("k1-d7/g7", "'k1' is not a square"),
        ("d1d7,d6g6", "shoots from d6"),
    ],
)
def test_a_bad_move_is_quoted_with_the_reason(move, reason):
    with pytest.raises(InputError, match=reason) as error:
        START.play(move)
    assert move in str(error.value)


def test_a_move_off_a_small_board():
    with pytest.raises(InputError, match="b7 is off the 6x6 board"):
        Position.start(6).play("b1-b2/b7")


@pytest.mark.parametrize(
    "fen",
    ["q*2/4/4/3Q b - - 0 1", '\ufeff"qx2 / 4 / 4 / 3Q B"\r\n', "qX2/4/4/3Q black"],
)
def test_a_fen_as_people_give_it(fen):
    assert Position.parse(fen).fen == "qx2/4/4/3Q b"


@pytest.mark.parametrize(
    ("fen", "reason"),
    [
        ("q3/4/3Q w", "has 3"),
        ("q3/4/5/3Q w", "rank 2 has 5 squares"),
        ("q3/4/k3/3Q w", "rank 2 has 'k'"),
        ("q3/4/4/3Q", "w or b"),
        ("qqqq/q3/4/3Q w", "Black has 5 amazons"),
        ("q3/4/4/3Q w q3/4/4/3Q b", "second board"),
    ],
)
def test_a_bad_fen_is_quoted_with_the_reason(fen, reason):
    with pytest.raises(InputError, match=reason) as error:
        Position.parse(fen)
    assert fen in str(error.value)


def test_the_symmetries_differ_and_carry_moves_along():
    position = twin.random_position(3, size=7, filled=0.4)
    assert len({position.transform(symmetry) for symmetry in range(8)}) == 8
    for symmetry in range(8):
        moves = {move.transform(symmetry, 7) for move in position.legal_moves()}
        assert moves == set(position.transform(symmetry).legal_moves())


def test_history_is_kept_but_is_no_part_of_equality():
    after = START.play("d1-d7/g7").play("g10-g8/i6")
    assert (after.origin, list(map(str, after.moves))) == (START, ["d1-d7/g7", "g10-g8/i6"])
    assert {after} == {Position.parse(after.fen)}
