from dataclasses import replace

import pytest

from plyforge import InputError, records
from plyforge.tiles import Board, Game, Move, Record

GAME = Game("2048", "2x3")
SPAWNS, MOVES = ((5, 2), (4, 4)), (Move.LEFT, Move.UP)
MIDGAME = Record(GAME, SPAWNS, MOVES, start=Board(GAME, [[8, 8, 0], [0, 16, 0]]))


def test_a_record_may_start_from_any_board():
    assert [board.rows for board in MIDGAME.boards] == [
        [[8, 8, 0], [0, 16, 0]],
        [[16, 0, 0], [16, 0, 2]],
        [[32, 0, 2], [0, 4, 0]],
    ]
    assert (MIDGAME.rewards, MIDGAME.score, MIDGAME.final.max_tile) == ((16, 32), 48, 32)
    assert replace(MIDGAME, spawns=SPAWNS[:1]).final.rows == [[32, 0, 2], [0, 0, 0]]
    reviewed = records.review(MIDGAME, "greedy").moves
    assert [(move.position, move.value) for move in reviewed] == [
        *zip(MIDGAME.boards, MIDGAME.rewards, strict=False)
    ]


def test_the_start_takes_the_records_spawn_odds():
    game = Game("2048", "2x3", {2: 0.5, 4: 0.5})
    assert {board.game for board in replace(MIDGAME, game=game).boards} == {game}


def test_a_board_too_large_for_the_formats_has_a_score():
    record = Record(Game("2048", "5x5"), ((23, 2), (24, 2)), (Move.LEFT,))
    assert record.score == 4
    with pytest.raises(InputError, match="cannot hold 2048 on 5x5"):
        records.to_bytes([record], "text")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"moves": (Move.LEFT, Move.LEFT), "spawns": ((1, 2),)}, "Move 2: Sliding left is illegal"),
        ({"spawns": ((0, 2),)}, "Move 1: Cell 0 already holds 16"),
        ({"spawns": ()}, "2 moves and 0 spawns"),
        ({"moves": MOVES[:1]}, "1 moves and 2 spawns"),
        ({"start": None}, "Give two spawns, and one more"),
        ({"game": Game("2584", "2x3")}, "made for 2048 on 2x3, not 2584"),
    ],
)
def test_a_bad_record_says_what_is_wrong(changes, cause):
    with pytest.raises(InputError, match=cause):
        replace(MIDGAME, **changes).final  # noqa: B018


@pytest.mark.parametrize("format", ["binary", "text"])
def test_a_start_is_written_only_if_it_is_an_opening(format):
    record = replace(MIDGAME, start=Board(GAME, [[2, 2, 0], [0, 0, 0]]), durations=(1, 2, 3, 4))
    whole = Record(GAME, ((0, 2), (1, 2), *SPAWNS), MOVES, durations=(0, 0, 1, 2, 3, 4))
    assert records.to_bytes([record], format) == records.to_bytes([whole], format)
    for rows in ([[2, 2, 0], [0, 4, 0]], [[8, 8, 0], [0, 0, 0]]):
        with pytest.raises(InputError, match=r"Game 2: its start .* first two tiles"):
            records.to_bytes([whole, replace(record, start=Board(GAME, rows))], format)
