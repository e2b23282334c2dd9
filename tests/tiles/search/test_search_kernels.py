import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyforge.tiles import Board, Evil, Expectimax, Game, Heuristic, Minimax, advise, load_model

from reference import search as twin
from reference import tiles as reference
from support import board_of, boards, images

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("_either_path")]

WEIGHTS = {
    **{"empty": 30, "merges": 70, "smoothness": 5, "monotonicity": 4, "clutter": 1, "corner": 9},
    **{"top_rank": 2, "loss": 5000, "monotonicity_power": 2.5, "clutter_power": 2},
}
SMALL = st.sampled_from(
    [Game("2048"), Game("2584"), Game("2584", "2x3", "1:0.5,2:0.3,3:0.2"), Game("2048", "3x3")]
)


@st.composite
def crowded(draw, games=SMALL, most_empty=3):
    game = draw(games)
    ranks = draw(st.lists(st.integers(1, 9), min_size=game.cells, max_size=game.cells))
    for cell in draw(st.sets(st.integers(0, game.cells - 1), min_size=1, max_size=most_empty)):
        ranks[cell] = 0
    return board_of(game, [game.rules.face(rank) for rank in ranks])


def heuristic_twin(game):
    return functools.cache(lambda board: sum(twin.heuristic_terms(game, board, WEIGHTS).values()))


def expected_values(board, search, depth, value, floor=None, **options):
    outcomes = reference.afterstates(board.game, board.faces)
    if floor is None:
        floor = min((value(after) for after, _ in outcomes.values()), default=0) - WEIGHTS["loss"]
    values = {
        move: reward + search(board.game, after, depth - 1, value, floor, **options)
        for move, (after, reward) in outcomes.items()
    }
    return pytest.approx(values, rel=1e-5, abs=0.02)


@given(boards())
def test_the_heuristic_agrees_with_the_twin_and_is_symmetric(board):
    heuristic = Heuristic(board.game, WEIGHTS)
    expected = twin.heuristic_terms(board.game, board.faces, WEIGHTS)
    for image in images(board):
        assert heuristic.terms(image) == pytest.approx(expected, abs=1e-6)


@settings(max_examples=30)
@given(boards())
def test_depth_one_is_the_reward_plus_the_heuristic(board):
    agent = Expectimax(board.game, depth=1, model=Heuristic(board.game, WEIGHTS))
    value = heuristic_twin(board.game)
    expected = {
        move: gain + value(after.faces) for move, (after, gain) in board.afterstates().items()
    }
    assert agent.move_values(board) == pytest.approx(expected, rel=1e-5, abs=0.02)


@settings(max_examples=25)
@given(crowded(), st.integers(2, 3), st.sampled_from([0, 0.06]))
def test_expectimax_agrees_with_the_twin(board, depth, cutoff):
    model = Heuristic(board.game, WEIGHTS)
    agent = Expectimax(board.game, depth=depth, model=model, cutoff=cutoff)
    value = heuristic_twin(board.game)
    assert agent.move_values(board) == expected_values(
        board, twin.expectimax, depth, value, cutoff=cutoff
    )


@settings(max_examples=25)
@given(crowded(), st.integers(2, 3))
def test_minimax_agrees_with_the_twin(board, depth):
    agent = Minimax(board.game, depth=depth, model=Heuristic(board.game, WEIGHTS))
    values = agent.move_values(board)
    assert values == expected_values(board, twin.minimax, depth, heuristic_twin(board.game))
    if values:
        assert values[agent.choose(board)] == pytest.approx(max(values.values()))


@settings(max_examples=8)
@given(board=crowded(st.just(Game("2048")), most_empty=2), depth=st.integers(2, 3))
def test_searches_over_a_network_agree_with_the_twin(model, board, depth):
    network = load_model(model)
    value = functools.cache(lambda after: network.value(board_of(board.game, after)))
    present = [value(after.faces) for after, _ in board.afterstates().values()] or [0]
    floor = 0 if max(present) >= 0 else 2 * min(present) - sum(board.faces)
    for kind, search in ((Expectimax, twin.expectimax), (Minimax, twin.minimax)):
        agent = kind("2048", depth=depth, model=network)
        assert agent.move_values(board) == expected_values(board, search, depth, value, floor)


@settings(max_examples=12)
@given(crowded(), st.sampled_from([(Expectimax, 4), (Minimax, 6)]))
def test_the_transposition_table_changes_no_value(board, search):
    kind, depth = search
    model = Heuristic(board.game, WEIGHTS)
    with_table, without = (
        kind(board.game, depth=depth, model=model, table=table).move_values(board)
        for table in (True, False)
    )
    assert with_table == pytest.approx(without, rel=1e-12)


def test_several_threads_find_the_values_of_one():
    board = Board.parse("2048", "2 4 8 16/4 2 32 64/2 0 4 256/8 2 2 1024")
    agent = Expectimax("2048", depth=5, model=Heuristic("2048", WEIGHTS))
    one, three = (advise(board, agent, threads=threads) for threads in (1, 3))
    assert (one.depth, three.depth) == (5, 5)
    assert [m.value for m in three.moves] == pytest.approx([m.value for m in one.moves], rel=1e-12)


@settings(max_examples=25)
@given(crowded(), st.integers(1, 2), st.sampled_from(["random", "choose"]))
def test_evil_places_the_tile_that_hurts_most(board, depth, tile):
    game, value = board.game, heuristic_twin(board.game)
    evil = Evil(game, depth=depth, tile=tile, model=Heuristic(game, WEIGHTS))
    evil.start_game(1)
    cell, face = evil.place(board)
    later = None if tile == "choose" else [game.spawn[0][0]]

    def harm(cell, face):
        floor = value(board.faces) - WEIGHTS["loss"]
        return twin.after_spawn(game, board.place(cell, face).faces, depth, value, floor, later)

    faces = dict(game.spawn) if tile == "choose" else [face]
    worst = min(harm(cell, face) for cell in board.empty_cells() for face in faces)
    assert harm(cell, face) == pytest.approx(worst, rel=1e-5, abs=0.02)
