"""Which of its two searches `best` uses."""

import copy
import threading
import time

import pytest

from plyforge import amazons
from plyforge.amazons import Position
from plyforge.amazons.players import Allowance

from support import run_python

LATE = "q1xxq2Q/2xx4/xxxxxxxx/Q1xxxxxx/1xxxxxxx/1xxxxxxx/Qxq3xQ/1x2q1x1 w"


def is_the_networks(advice):
    return advice.moves[0].probabilities is not None


@pytest.mark.parametrize(
    ("options", "position", "by_network"),
    [
        ("time=1ms", Position.start(8), True),
        ("time=1ms", Position.start(7), True),
        ("time=1ms", Position.start(9), True),
        ("time=1ms", Position.parse("qq6/8/8/8/8/8/8/4QQQQ b"), False),
        ("time=50ms,threads=2", Position.start(10), True),
        ("time=50ms", Position.start(6), False),
        ("nodes=100,time=1s", Position.start(8), False),
        ("time=50ms,memory=4MiB,threads=1", Position.start(8), False),
        ("time=50ms", Position.parse(LATE), False),
    ],
)
def test_the_network_searches_open_positions_of_its_boards(options, position, by_network):
    advice = amazons.advise(position, f"best:{options}", count=500)
    assert is_the_networks(advice) == by_network
    values = [entry.value for entry in advice.moves]
    assert values == sorted(values, reverse=True)
    assert not by_network or all(entry.visits for entry in advice.moves[1:])
    assert all(position.after(entry.line) for entry in advice.moves)


def test_a_copy_searches_under_a_referees_clock_and_on_another_board():
    agent = amazons.make_agent("best:book=off", 8)
    agent.warm_up()
    twin, allowance = copy.copy(agent), Allowance(0.01, 0.02)
    assert is_the_networks(twin.think(Position.start(8), allowance))
    assert twin._network is not agent._network
    assert twin.think(Position.start(10), allowance).best in Position.start(10).legal_moves()


@pytest.mark.parametrize("limit", [64 << 20, 4 << 20])
def test_both_trees_together_keep_within_a_limit(limit):
    agent = amazons.make_agent("best", 8, threads=1)
    agent.warm_up()
    agent.limit_memory(limit)
    agent.warm_up()
    arrays = [agent._searcher._tree.nodes, agent._searcher._spare]
    if network := agent._network:
        arrays += [network._nodes, network._forest.cache.rows]
    assert bool(network) == (limit > 4 << 20)
    assert 0.9 * limit < sum(array.nbytes for array in arrays) <= limit


def test_what_the_network_pondered_is_kept_and_it_stops_with_the_game():
    agent, threads = amazons.make_agent("best:time=1ms,ponder=on", 8), threading.active_count()
    position = Position.start(8).play(agent.choose(Position.start(8)))
    while agent._network._nodes["visits"][0] < 2000:
        assert agent._pondering._thread.is_alive()
        time.sleep(0.01)
    agent.close()
    (reply,) = agent._network.ranking(1)
    position = position.play(reply.move)
    node = agent._network._node_of(position, 60)
    assert agent._network._nodes["visits"][node] == reply.visits > 100
    agent.choose(position)
    agent.end_game(position, position.turn)
    assert threading.active_count() == threads


@pytest.mark.parametrize("name", ["best", "mcts"])
def test_a_program_may_end_while_its_agent_ponders(name):
    script = f"""
import time
from plyforge import amazons
agent = amazons.make_agent("{name}:time=20ms,ponder=on,threads=2,memory=1GiB")
agent.choose(amazons.Position.start())
time.sleep(0.05)
import atexit
atexit.register(lambda: print(agent._pondering._thread.is_alive()))
"""
    result = run_python("-c", script)
    assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")
