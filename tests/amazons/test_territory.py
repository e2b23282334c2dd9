import random

import pytest

from plyforge import InputError
from plyforge.amazons import Position, Side, Square, territory

from reference import territory as twin


def names(squares):
    return " ".join(map(str, squares))


def scattered(seed):
    """From nearly bare to nearly full, with up to four amazons a side."""
    rng = random.Random(seed)
    size = rng.randint(4, 10)
    squares = [Square(file, rank) for file in range(size) for rank in range(size)]
    rng.shuffle(squares)
    white, black = squares[: rng.randint(0, 4)], squares[4 : rng.randint(4, 8)]
    return Position(size, white, black, squares[8 : rng.randint(8, size * size)])


@pytest.mark.parametrize("seed", range(60))
def test_it_agrees_with_the_twin(seed):
    position = scattered(seed)
    found, rows = territory(position), twin.grid(position.fen)
    queen = {side: twin.distances(rows, position.amazons(side), king=False) for side in Side}
    assert found.queen_distances == queen
    for side in Side:
        assert found.king_distances[side] == twin.distances(rows, position.amazons(side), king=True)
        nearer = {s for s, moves in queen[side].items() if moves < queen[side.other].get(s, 999)}
        assert set(found.owned(side)) == nearer
    assert set(found.ties) == {s for s, _ in queen["white"].items() & queen["black"].items()}
    assert sorted([*found.owners, *found.ties, *found.unreachable]) == sorted(position.empty)
    for amazon in position.white + position.black:
        own = twin.distances(rows, [amazon], king=False)
        assert found.reach[amazon] == tuple(sorted(own))
        assert found.landings[amazon] == tuple(sorted(s for s in own if own[s] == 1))
    regions = [sorted(region.squares + region.white + region.black) for region in found.regions]
    assert regions == twin.regions(rows)


@pytest.mark.parametrize("seed", range(20))
def test_in_play_an_enclosed_amazon_stays_so_and_a_sealed_board_too(seed):
    rng, position = random.Random(seed), Position.start(5)
    while not position.is_over:
        before, move = territory(position), rng.choice(position.legal_moves())
        position = position.play(move)
        after = territory(position)
        assert move.amazon not in before.immobile
        followed = {move.landing if s == move.amazon else s for s in before.enclosed}
        assert followed <= set(after.enclosed)
        assert after.is_sealed or not before.is_sealed
    assert set(position.amazons(position.turn)) <= set(after.immobile)


def test_the_start_is_even_and_open():
    found = territory(Position.start())
    assert len(found.owned("white")) == len(found.owned("black")) > 0
    assert [region.kind for region in found.regions] == ["contested"]
    assert found.enclosed == found.immobile == found.unreachable == ()
    assert not found.is_sealed


def test_sealed_and_dead_regions():
    found = territory("q1x1/xxxx/1xxq/Q1xx w")
    described = [(r.kind, r.owner, names(r.squares)) for r in found.regions]
    assert described == [
        ("sealed", Side.WHITE, "a2 b1"),
        ("sealed", Side.BLACK, "b4"),
        ("dead", None, ""),
        ("dead", None, "d4"),
    ]
    assert found.is_sealed
    assert (names(found.enclosed), names(found.immobile)) == ("a1 a4 d2", "d2")
    assert names(found.unreachable) == "d4"


def test_arrows_on_a_diagonal_are_no_wall():
    assert [r.kind for r in territory("x2q/1x2/2x1/Q2x w").regions] == ["contested"]


def test_an_amazon_joins_the_rooms_that_it_stands_between():
    (region,) = territory("xxxx/xxxx/xQxx/1x1x w").regions
    assert (region.kind, names(region.squares)) == ("sealed", "a1 c1")


def test_a_blocker_owns_the_room_behind_it_but_does_not_seal_it():
    found = territory("xxxx/xxxx/xxxx/1Q1q w")
    assert (names(found.owned("white")), names(found.ties)) == ("a1", "c1")
    assert Square.parse("a1") not in found.queen_distances["black"]
    assert (found.enclosed, found.is_sealed) == ((), False)


def test_an_amazon_that_cannot_move_still_contests_its_region():
    found = territory("xxxx/xxxx/xxxx/qQ2 w")
    assert (names(found.immobile), names(found.enclosed), found.is_sealed) == ("a1", "", False)


def test_opponents_walled_in_together_contest_nothing():
    found = territory("xxxx/xxxx/xxxx/qQxx w")
    assert (names(found.enclosed), found.regions[0].kind, found.is_sealed) == (
        "a1 b1",
        "dead",
        True,
    )


def test_bad_input():
    with pytest.raises(InputError, match="not a FEN"):
        territory("start")
    with pytest.raises(InputError, match="not a side"):
        territory(Position.start(4)).owned("red")
