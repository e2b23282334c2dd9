"""The network's search in play: its small cache, its threads, and its tree from move to move."""

import math

import numpy as np
import pytest

from plyforge import AgentError
from plyforge.amazons import Position
from plyforge.amazons.zero import searcher as module
from plyforge.amazons.zero.cache import new_cache
from plyforge.amazons.zero.root import search_params
from plyforge.amazons.zero.search import TreeBatch
from plyforge.amazons.zero.searcher import MIN_CAPACITY, NetworkSearcher
from plyforge.amazons.zero.shared_tree import USED
from plyforge.amazons.zero.tree import AT_ARROW, PENDING, ROOT

from reference.amazons import random_position
from reference.zero import random_model

pytestmark = pytest.mark.kernels

MODEL, START = random_model(5), Position.start(5)


def new_searcher(capacity, threads=1):
    return NetworkSearcher([MODEL.inference() for _ in range(threads)], 5, capacity)


def visits_in_place_of_a_clock(monkeypatch, visits):
    monkeypatch.setattr(module, "_NO_BUDGET", search_params("puct", visits, False))


def checked_tree(searcher, position):
    nodes = searcher._nodes[: searcher._counters[USED]]
    assert not nodes["virtual"].any()
    assert PENDING not in nodes["evaluation"]
    assert nodes["children"].sum() == len(nodes) - 1
    for index in np.flatnonzero(nodes["children"]):
        node = nodes[index]
        children = nodes[node["first"] : node["first"] + int(node["children"])]
        assert (children["parent"] == index).all()
        assert (children["level"] == (node["level"] + 1) % 3).all()
        assert children["visits"].sum() <= node["visits"] - (node["level"] == AT_ARROW)
    ranking = searcher.ranking(10**6)
    assert sorted(entry.move for entry in ranking) == sorted(position.legal_moves())
    assert all(position.after(entry.line) for entry in ranking)
    return nodes


@pytest.mark.parametrize(("search", "slots"), [("puct", 400), ("puct", 3), ("gumbel", 400)])
def test_it_matches_the_batched_search_however_small_its_cache(search, slots):
    position, params = random_position(1, 5, filled=0.1), search_params(search, 400, False)
    searcher = new_searcher(400)
    searcher._forest = searcher._forest._replace(cache=new_cache(5, slots))
    valued = searcher.search(position, math.inf, params)
    (expected,) = TreeBatch(5, 1, 400).search(
        MODEL.inference(), position.to_state(), np.zeros(1, np.uint64), params, 9
    )
    assert str(searcher.ranked(9).tolist()) == str(expected.tolist())
    assert (valued > 400) == (slots == 3)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("capacity", [MIN_CAPACITY, 5000])
def test_threads_and_pruning_lose_no_visit_of_the_root(monkeypatch, threads, capacity):
    visits_in_place_of_a_clock(monkeypatch, 5000)
    searcher = new_searcher(capacity, threads)
    searcher.search(START, math.inf)
    nodes = checked_tree(searcher, START)
    assert nodes["visits"][ROOT] == 5000 == nodes["visits"][nodes["parent"] == ROOT].sum() + 1
    was_pruned = ((nodes["visits"] > 1) & (nodes["children"] == 0) & (nodes["level"] == 0)).any()
    assert was_pruned == (capacity == MIN_CAPACITY)


def test_the_subtree_of_the_moves_played_is_kept(monkeypatch):
    visits_in_place_of_a_clock(monkeypatch, 3000)
    searcher = new_searcher(3000)
    searcher.search(START, math.inf)
    (best,) = searcher.ranking(1)
    position = START.play(best.move)
    visits_in_place_of_a_clock(monkeypatch, 1)
    searcher.search(position, math.inf)
    assert checked_tree(searcher, position)["visits"][ROOT] == best.visits > 1
    assert {entry.move: entry.visits for entry in searcher.ranking(999)}[best.line[1]] > 0
    for other in (Position.parse(position.fen), START):  # neither follows from the last one
        searcher.search(other, math.inf)
        assert checked_tree(searcher, other)["visits"][ROOT] == 1


def test_a_search_with_a_budget_repeats_whatever_came_before():
    searcher, params = new_searcher(1000, threads=2), search_params("puct", 300, False)
    rankings = []
    for _ in range(2):
        searcher.search(START, math.inf, params)
        rankings.append(searcher.ranking(5))
    assert rankings[0] == rankings[1]


@pytest.mark.parametrize("fault", [ZeroDivisionError, AgentError])
def test_the_tree_of_a_network_that_failed_is_not_kept(monkeypatch, fault):
    visits_in_place_of_a_clock(monkeypatch, 50)
    compiled, calls = MODEL.inference(), iter(range(-20, 1000))

    def network(planes, rows, values):
        compiled(planes, rows, values)
        if next(calls) == 0:
            values[:] = np.nan if fault is AgentError else 1 / 0

    searcher = NetworkSearcher([network], 5, MIN_CAPACITY)
    with pytest.raises(fault):
        searcher.search(START, math.inf) and searcher.ranking(1)
    visits_in_place_of_a_clock(monkeypatch, 2)
    searcher.search(START, math.inf)
    assert checked_tree(searcher, START)["visits"][ROOT] == 2
