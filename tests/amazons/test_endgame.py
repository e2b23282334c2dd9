import _thread
import random
import threading
import time

import pytest

from plyforge import InputError
from plyforge.amazons import Ending, Position, Side, Square, solve, territory
from plyforge.amazons.endgame.solving import EndgameSolver

from reference import endgame as reference
from reference.amazons import random_position
from reference.endgame import random_ending

PLENTY = 1_000_000
ZUGZWANG = "1xxxx/x1xxx/Qxxxx/1x1xx/xqx1x b"
# From games of the engine against itself.
WON_BY_FAR = "1x1xqx4/3xxx2Q1/2x2x1qx1/1xx1qxxQx1/xxxxxx1xxx/6x3/3x2x1x1/3xx3Qx/1Qxxx2xxx/3x2xxxq w"
HARD = "2qxQ5/2xQ1x4/2xxx3xx/xx1xx3xq/1x1xx3x1/1xx1xxxxx1/xQxxx1xxx1/xqxx1x1x2/4q2x1x/4Q2x1x w"
# A winding room that is hard to fill and harder to prove.
MAZE = "x3x1x3/x3x1xxx1/3x1xxxx1/Q1xxxx3x/1x3xxx2/3xx1x2x/1xx3xxx1/x1x2xx2x/2xxxxxxxx/xx3x1xx1 w"


@pytest.fixture(scope="module")
def endgame():
    """Shared, so that what one position leaves in the table is tested on the next."""
    endgame = EndgameSolver()
    endgame.warm_up()
    return endgame


def contest(seed, most_empties=5):
    chance = random.Random(seed)
    counts = chance.randint(2, most_empties), chance.randint(1, 2), chance.randint(1, 2)
    return random_ending(seed, *counts, size=6)


def is_blockade(position):
    """Whether the sides touch, though no square is within reach of both."""
    land = territory(position)
    white, black = (land.king_distances[side].keys() for side in Side)
    return not land.is_sealed and not white & black


def move_margins(position):
    return {move: 1 - reference.margin(position.play(move)) for move in position.legal_moves()}


def check_against_brute_force(endgame, position):
    ending, margins = endgame.solve(position, nodes=PLENTY), move_margins(position)
    assert (ending.margin, ending.proven) == (reference.margin(position), True), position
    assert margins.get(ending.move) == max(margins.values(), default=None), position
    assert (endgame.winner(position, nodes=PLENTY) is position.turn) == (ending.margin > 0)


def moves_in_a_row(endgame, position, nodes):
    made = 0
    while move := endgame.solve(position, nodes=nodes).move:
        after = position.play(move)
        position = Position(after.size, after.white, after.black, after.arrows, position.turn)
        made += 1
    return made


def test_a_defective_room_holds_fewer_moves_than_squares():
    ending = solve("xxxx/xxxx/xQxx/1x1x w")
    assert (ending.margin, ending.proven, len(ending.line)) == (1, True, 1)


def test_a_finished_game_has_a_margin_and_no_move():
    assert solve("q2x/xxxx/xxxx/Qxxx w") == Ending(-2, True, None, ())


def test_equal_rooms_lose_for_the_mover():
    position = Position.parse("q2x/xxxx/xxxx/Q2x w")
    ending = solve(position)
    assert (ending.margin, len(ending.line)) == (0, 4)
    for move in ending.line:
        position = position.play(move)
    assert position.winner is Side.BLACK


@pytest.mark.kernels
def test_sealed_rooms_agree_with_brute_force(endgame):
    defective = 0
    for seed in range(150):
        position = random_ending(seed, 2 + seed % 7, 1 + seed % 3, 0)
        most = reference.most_moves(position.empty, frozenset(position.white))
        ending = endgame.solve(position, nodes=PLENTY)
        assert (ending.margin, ending.proven) == (most, True), position
        assert moves_in_a_row(endgame, position, PLENTY) == most, position
        defective += most < len(territory(position).king_distances[Side.WHITE])
    assert defective >= 3


@pytest.mark.kernels
def test_contests_agree_with_brute_force(endgame):
    for seed in range(80):
        check_against_brute_force(endgame, contest(seed))


@pytest.mark.kernels
def test_blockades_agree_with_brute_force(endgame):
    blockades = [position for position in map(contest, range(100, 400)) if is_blockade(position)]
    assert len(blockades) >= 20
    for position in blockades:
        check_against_brute_force(endgame, position)


@pytest.mark.kernels
@pytest.mark.parametrize("symmetry", range(8))
def test_every_corner_of_the_largest_board_is_alike(endgame, symmetry):
    board = {Square(file, rank) for file in range(10) for rank in range(10)}
    room = set(map(Square.parse, ["j10", "i10", "h10", "j9", "i9", "j8", "h8", "a10", "a1", "j1"]))
    position = Position(10, ["j10"], ["h8"], board - room).transform(symmetry)
    check_against_brute_force(endgame, position)


def test_in_zugzwang_every_move_loses_by_more_than_the_margin(endgame):
    position = Position.parse(ZUGZWANG)
    check_against_brute_force(endgame, position)
    assert endgame.solve(position, nodes=PLENTY).margin == 0
    assert endgame.rank(position, 1, nodes=PLENTY)[0].margin == -1


@pytest.mark.kernels
def test_ranking_gives_the_best_moves_with_their_margins(endgame):
    for seed in range(30):
        position = contest(seed)
        margins, ranked = move_margins(position), endgame.rank(position, 6, nodes=PLENTY)
        assert [ending.margin for ending in ranked] == sorted(margins.values(), reverse=True)[:6]
        assert len({ending.move for ending in ranked}) == len(ranked)
        assert all(margins[ending.move] == ending.margin for ending in ranked)


@pytest.mark.parametrize("opponent", ["solver", "random"])
def test_the_winner_keeps_its_margin_to_the_end(endgame, opponent):
    for seed in range(20):
        position, chance = contest(seed, most_empties=12), random.Random(seed)
        ending = endgame.solve(position, nodes=PLENTY)
        winner = position.turn if ending.margin > 0 else position.turn.other
        lead = abs(ending.margin)
        while not position.is_over:
            move = endgame.solve(position, nodes=PLENTY).move
            if position.turn is not winner and opponent == "random":
                move = chance.choice(position.legal_moves())
            lead += -1 if position.turn is winner else 1
            position = position.play(move)
        assert position.winner is winner
        assert reference.most_moves(position.empty, frozenset(position.amazons(winner))) >= lead


def test_a_small_budget_never_gives_a_wrong_proof(endgame):
    proven, winners = [], []
    for seed in range(60):
        position = contest(seed, most_empties=12)
        endgame.clear()
        hasty, winner = endgame.solve(position, nodes=1), endgame.winner(position, nodes=1)
        endgame.clear()
        margin = endgame.solve(position, nodes=PLENTY).margin
        proven.append(bool(hasty and hasty.proven))
        assert not proven[-1] or hasty.margin == margin
        assert winner is None or (winner is position.turn) == (margin > 0)
        winners.append(winner)
    assert any(winners)
    assert any(proven)
    assert not all(proven)


def test_large_rooms_are_filled_with_hardly_any_waste(endgame):
    endgame.clear()
    wasted = 0
    for seed in range(12):
        position = random_ending(seed, 30 + 4 * seed, 1 + seed % 3, 0)
        squares = len(territory(position).king_distances[Side.WHITE])
        wasted += squares - moves_in_a_row(endgame, position, nodes=1)
    assert wasted <= 1


@pytest.mark.parametrize("turn", ["w", "b"])
def test_a_room_too_hard_to_prove_counts_as_its_best_filling(endgame, turn):
    endgame.clear()
    margin = abs(endgame.solve(Position.parse(MAZE[:-1] + turn), nodes=1000).margin)
    ending = endgame.solve(Position.parse(MAZE), nodes=1)
    assert not ending.proven
    assert 30 <= margin <= ending.margin <= moves_in_a_row(endgame, Position.parse(MAZE), nodes=1)


def test_the_winner_is_known_before_the_margin(endgame):
    endgame.clear()
    position = Position.parse(WON_BY_FAR)
    assert endgame.solve(position, nodes=1000) is None
    assert endgame.winner(position, nodes=1000) is Side.WHITE


def test_an_open_board_is_turned_down_without_a_search(endgame):
    endgame.clear()
    assert endgame.solve(Position.start(), nodes=PLENTY) is None
    assert endgame.winner(Position.start(), nodes=PLENTY) is None
    assert endgame.rank(Position.start(), 3, nodes=PLENTY) == []
    assert endgame._prover.nodes == 0


@pytest.mark.parametrize("fen", [HARD, MAZE])
def test_budgets_are_kept(endgame, fen):
    endgame.clear()
    endgame.solve(Position.parse(fen), nodes=3000)
    assert 3000 <= endgame._prover.nodes < 3200
    endgame.clear()
    late = endgame.solve(Position.parse(fen), nodes=10**12, deadline=time.perf_counter())
    assert endgame._prover.nodes < 3000
    assert late is None if fen == HARD else late.move in Position.parse(fen).legal_moves()


def test_results_repeat_after_clearing(endgame):
    positions = [random_position(seed, size=7, filled=0.55) for seed in range(15)]
    runs = []
    for solver in (endgame, endgame, EndgameSolver()):
        solver.clear()
        runs.append([(solver.solve(p, nodes=2000), solver._prover.nodes) for p in positions])
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.usefixtures("endgame")
def test_a_long_solve_can_be_interrupted():
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        solve(Position.start(6), nodes=10**8)


@pytest.mark.parametrize("nodes", [0, 1.5, "many"])
def test_a_bad_budget_is_refused(nodes):
    with pytest.raises(InputError, match="nodes must be"):
        solve(ZUGZWANG, nodes=nodes)
