from pathlib import Path
from types import SimpleNamespace

import pytest

from plyforge import AgentError, InputError
from plyforge.amazons import Position, advise

START = Position.start(6)


def choosing(answer, **hooks):
    return SimpleNamespace(choose=lambda position: answer, **hooks)


@pytest.mark.parametrize("agent", ["random", "greedy", "mcts:nodes=300"])
def test_a_built_in_agent_ranks_legal_moves_repeatably(agent):
    advice = advise(START.fen, agent, count=3, seed=1, threads=1)
    moves = [entry.move for entry in advice.moves]
    assert len(set(moves) & set(START.legal_moves())) == len(moves) == 3
    assert [entry.line[0] for entry in advice.moves] == moves
    assert advise(START, agent, count=3, seed=1, threads=1).moves == advice.moves


def test_a_finished_game_has_no_advice_and_asks_nobody():
    advice = advise("xxxx/xxxx/xxxx/Qq2 w", choosing("nonsense"))
    assert (advice.best, advice.moves) == (None, ())


def test_an_agent_that_only_chooses_gives_one_move_and_no_value():
    (entry,) = advise(START, choosing("B1 B4 E4")).moves
    assert (str(entry.move), entry.value, entry.line) == ("b1-b4/e4", None, (entry.move,))


def test_move_values_rank_the_moves():
    values = {"b1-b2/b3": 0.25, "b1-b4/e4": 0.75, "b1-b3/b1": 0.5}
    advice = advise(START, choosing(None, move_values=lambda position: values), count=2)
    ranked = [(str(entry.move), entry.value) for entry in advice.moves]
    assert ranked == [("b1-b4/e4", 0.75), ("b1-b3/b1", 0.5)]


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (choosing("b1-b6/b5"), "blocked at b6"),
        (choosing(None), "'None' is not a move"),
        (SimpleNamespace(choose=lambda position: 1 / 0), "choose raised ZeroDivisionError"),
        (choosing(None, move_values=lambda position: {}), "must map legal moves"),
        (choosing(None, move_values=lambda position: [1]), "must map legal moves"),
        (choosing(None, move_values=lambda position: {"b6-b5/b4": 1}), "not your amazon"),
        (choosing(None, move_values=lambda position: {"b1-b2/b3": 7}), "from 0 to 1"),
        (choosing(None, move_values=lambda position: {"b1-b2/b3": float("nan")}), "from 0 to 1"),
    ],
)
def test_a_users_mistake_is_an_agent_error(agent, message):
    with pytest.raises(AgentError, match=message):
        advise(START, agent)


def test_only_an_agent_built_from_its_name_is_closed(monkeypatch, tmp_path):
    Path("tidy_agent.py").write_text(
        "calls = []\n"
        "class Tidy:\n"
        "    def start_game(self, seed): calls.append(seed)\n"
        "    def choose(self, position): return position.legal_moves()[0]\n"
        "    def close(self): calls.append('closed')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    import tidy_agent

    advise(START, tidy_agent.Tidy(), seed=2**32 + 1)
    advise(START, "tidy_agent:Tidy", seed=2)
    assert tidy_agent.calls == [1, 2, "closed"]


@pytest.mark.parametrize("option", [{"count": 0}, {"threads": 0}, {"seed": -1}])
def test_bad_options(option):
    with pytest.raises(InputError, match="must be a whole number"):
        advise(START, "random", **option)
