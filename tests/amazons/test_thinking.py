"""When an agent thinks, and for how long."""

import threading
from unittest.mock import Mock

import pytest

from plyforge import amazons
from plyforge.amazons import Position
from plyforge.amazons.mcts.searcher import Searcher
from plyforge.amazons.players import Allowance

START = Position.start(6)


@pytest.mark.parametrize("name", ["best", "zero"])
def test_an_only_move_takes_no_search(name):
    position = Position.parse("q5/6/6/6/xxx3/Q1x3 w")
    advice = amazons.make_agent(name, 6).think(position, Allowance(60, 60))
    assert ([advice.best], advice.seconds) == (position.legal_moves(), 0)


@pytest.mark.parametrize(("looks", "share"), [(0, 0.6), (3, 1.2), (99, 2.5)])
def test_an_unsettled_move_gets_more_time(monkeypatch, looks, share):
    agent, deadlines = amazons.make_agent("mcts:endgame=off", 6, threads=1), []
    agent.warm_up()

    def go_on(self, evaluations, deadline, go_on=Searcher.go_on):
        deadlines.append(deadline)
        return go_on(self, 1, deadline)

    monkeypatch.setattr(Searcher, "go_on", go_on)
    monkeypatch.setattr(Searcher, "is_settled", lambda self: len(deadlines) > looks)
    agent.think(START, Allowance(100, 250))
    assert deadlines[-1] - deadlines[0] == pytest.approx(100 * (share - 0.6))


def test_a_clear_best_move_is_settled_and_mirrored_ones_are_not():
    agent = amazons.make_agent("mcts:nodes=20000,endgame=off", 6)
    agent.analyse(START)
    assert not agent._searcher.is_settled()
    agent.analyse(Position.parse("Q5/6/6/6/xx1xxx/xxqxxx w"))
    assert agent._searcher.is_settled()


def test_what_pondering_found_is_kept_and_it_stops_with_the_game(monkeypatch):
    agent, threads = amazons.make_agent("mcts:nodes=100,ponder=on", 6), threading.active_count()
    has_pondered = threading.Event()

    def go_on(self, *budget, go_on=Searcher.go_on):
        if (done := go_on(self, *budget)) and self.ranking(1)[0].visits > 200:
            has_pondered.set()
        return done

    monkeypatch.setattr(Searcher, "go_on", go_on)
    position = START.play(agent.choose(START))
    assert has_pondered.wait(60)
    agent.close()
    position = position.play(agent._searcher.ranking(1)[0].move)
    assert agent.think(position).moves[0].visits > 10  # 100 evaluations make a few
    assert threading.active_count() == threads + 1
    agent.end_game(position, position.turn)
    assert threading.active_count() == threads


def test_zero_finds_what_it_pondered_in_its_cache():
    spec = "zero:sims=300,memory=8MiB,ponder="
    agent, plain = (amazons.make_agent(spec + on, 6, threads=1) for on in ("on", "off"))
    position = START.play(agent.choose(START))
    assert plain.choose(START) == position.moves[0]
    agent._pondering._thread.join()  # it ends once its tree is full
    position = position.play(amazons.advise(position, "zero:sims=600").best)
    spent = []
    for each in (agent, plain):
        network = each._searcher._networks[0] = Mock(wraps=each._searcher._networks[0].__call__)
        spent.append((each.analyse(position).best, network.call_count))
    assert spent[0][0] == spent[1][0]
    assert spent[0][1] < spent[1][1]


@pytest.mark.parametrize("agent", ["mcts:nodes=50", "zero:sims=20"])
def test_a_match_leaves_nobody_pondering(agent):
    threads = threading.active_count()
    result = amazons.match(f"{agent},ponder=on", "random", 2, size=6, seed=1)
    assert (result.games, threading.active_count()) == (2, threads)
