import functools
import itertools
import math

import numpy as np
import pytest

from plyforge import InputError
from plyforge.amazons import Position, advise, make_agent, match
from plyforge.amazons.arena.openings import openings
from plyforge.amazons.evaluation.models import load_evaluator
from plyforge.amazons.mcts.search import USED, SearchParams
from plyforge.amazons.mcts.searcher import Searcher, min_memory
from plyforge.amazons.mcts.tree import ROOT

from amazons_values import describe_positions
from reference.amazons import legal_moves, random_position

START = Position.start(8)


def new_searcher(threads=1, memory=16 << 20):
    return Searcher(load_evaluator("classic"), SearchParams(), threads, memory)


def root_visits(searcher):
    return searcher._tree.nodes["visits"][ROOT]


def played_out(position, line):
    return functools.reduce(Position.play, line, position)


@functools.cache
def mover_wins(position):
    return any(not mover_wins(position.play(move)) for move in legal_moves(position))


@pytest.mark.kernels
def test_proofs_agree_with_brute_force():
    searcher, results = new_searcher(), set()
    positions = (random_position(seed, size=4, filled=0.8) for seed in range(60))
    for position in (position for position in positions if not position.is_over):
        searcher.search(position, 2_000_000, math.inf)
        (best,) = searcher.ranking(1)
        assert (best.proven, best.value) == (True, mover_wins(position))
        assert mover_wins(position.play(best.move)) != mover_wins(position)
        results.add(best.value)
    assert results == {0, 1}


@pytest.mark.kernels
def test_the_sign_changes_only_after_the_arrow():
    position, searcher = Position.parse("Q5/6/6/6/xxxxx1/q5 w"), new_searcher()
    searcher.search(position, 1, math.inf)
    (best,) = searcher.ranking(1)
    nodes = searcher._tree.nodes
    amazon = nodes[nodes[ROOT]["first"]]
    landing = nodes[amazon["first"]]
    _, (opponents,) = describe_positions(load_evaluator("classic"), [position.play(best.move)])
    assert opponents < -0.5
    for node in (amazon, landing, nodes[landing["first"]]):
        assert node["mean"] == pytest.approx(-opponents)
    assert nodes[ROOT]["mean"] < 0
    assert best.value == pytest.approx((1 - opponents) / 2)


@pytest.mark.parametrize("agent", ["mcts:nodes=1", "mcts:time=1ms", "best:time=0.001ms", "greedy"])
@pytest.mark.parametrize("size", [4, 7, 10])
def test_the_smallest_budget_plays_a_whole_legal_game(agent, size):
    player, position = make_agent(agent, size), Position.start(size)
    while not position.is_over:
        position = position.play(player.choose(position))
    assert player.analyse(position).moves == ()
    with pytest.raises(InputError, match="game is over"):
        player.choose(position)


def test_advice_is_ranked_and_its_lines_are_legal():
    advice = advise(START, "mcts:nodes=50000", count=8)
    values = [entry.value for entry in advice.moves]
    assert values == sorted(values, reverse=True)
    assert len({entry.move for entry in advice.moves}) == 8
    assert 50_000 <= advice.nodes < 50_200
    assert len(advice.moves[0].line) > 2
    for entry in advice.moves:
        assert played_out(START, entry.line).moves[0] == entry.move


def test_a_node_budget_repeats_whatever_the_cores():
    first, second = (advise(START, "best:nodes=40000", threads=threads) for threads in (1, 2))
    assert first.moves == second.moves


@pytest.mark.kernels
def test_the_tree_is_reused_after_two_moves_and_only_then():
    searcher = new_searcher()
    searcher.search(START, 100_000, math.inf)
    later = played_out(START, searcher.ranking(1)[0].line[:2])
    searcher.search(later, 1, math.inf)
    assert root_visits(searcher) > 5
    for entry in searcher.ranking(5):
        played_out(later, entry.line)  # the amazons' slots have been followed
    searcher.search(Position.start(6), 1, math.inf)
    assert root_visits(searcher) == 2


@pytest.mark.kernels
@pytest.mark.parametrize("threads", [1, 3])
def test_a_full_tree_is_pruned_and_the_search_goes_on(threads):
    searcher = new_searcher(threads, min_memory(threads))
    capacity = len(searcher._tree.nodes)
    assert searcher.search(START, 5 * capacity, math.inf) >= 5 * capacity
    assert searcher._tree.counters[USED] < 2 * capacity
    assert root_visits(searcher) > capacity / 20  # more than one filling of the tree takes
    for entry in searcher.ranking(20):
        played_out(START, entry.line)


def test_hours_of_search_do_not_overflow_the_visits():
    searcher = new_searcher()
    searcher.search(START, 20_000, math.inf)
    searcher._tree.nodes["visits"][ROOT] = 2**31 - 100
    searcher.search(START, 20_000, math.inf)
    assert root_visits(searcher) > 2**28


def test_a_proven_ending_has_its_margin():
    (best, *_) = advise("q1x1/xxxx/1xxq/Q1xx w", "mcts").moves
    assert (best.proven, best.value, best.margin) == (True, 1, 1)


@pytest.mark.parametrize(
    ("stronger", "weaker", "least"),
    [("greedy", "random", 0.95), ("mcts:nodes=3000", "greedy", 0.7)],
)
def test_the_agents_rank_as_they_should(stronger, weaker, least):
    assert match(stronger, weaker, 30, size=8, seed=1).score >= least


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        ("mcts:nodes=0", "nodes must be"),
        ("mcts:time=5", "not a duration"),
        ("mcts:threads=0", "threads must be"),
        ("mcts:memory=1kb", "memory must be from"),
        ("best:model=x", "no option 'model'"),
        ("minimax", "not an Amazons agent"),
    ],
)
def test_a_bad_agent_is_refused(agent, reason):
    with pytest.raises(InputError, match=reason):
        make_agent(agent)


def tried_arrows(nodes, position):
    def tried(node):
        return nodes[node["first"] :][: node["opened"]]

    return [arrow for a in tried(position) for landing in tried(a) for arrow in tried(landing)]


@pytest.mark.kernels
def test_the_history_corrects_towards_what_the_search_then_finds():
    searcher, corrections, errors = new_searcher(), [], []
    for start in itertools.islice(openings(START, 4, seed=1), 6):
        searcher.search(start, 150_000, math.inf)
        nodes = searcher._tree.nodes
        for move in tried_arrows(nodes, nodes[ROOT]):
            for reply in tried_arrows(nodes, move):
                if reply["visits"] > 1:
                    corrections.append(reply["static"] - reply["raw"])
                    errors.append(reply["mean"] - reply["raw"])
    assert np.corrcoef(corrections, errors)[0, 1] > 0.1


def test_a_search_owes_nothing_to_an_earlier_one():
    used, fresh = new_searcher(), new_searcher()
    used.search(START.play("c1-c5/e5"), 30_000, math.inf)
    for searcher in (used, fresh):
        searcher.search(START, 30_000, math.inf)
    assert used.ranking(5) == fresh.ranking(5)
