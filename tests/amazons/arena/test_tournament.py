import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from plyforge import InputError, amazons
from plyforge.amazons.arena import referee
from plyforge.amazons.players import BuiltInAgent
from plyforge.core.elo import elo_of, score_of
from plyforge.core.modelfile import BUNDLED
from plyforge.core.ratings import ratings

AGENTS = ["random", "greedy", "mcts:nodes=500"]
QUICK = {"size": 6, "seed": 1}


def test_each_pair_plays_its_match():
    result = amazons.tournament(AGENTS, 6, **QUICK)
    for a, b in [(0, 1), (0, 2), (1, 2)]:
        wins = amazons.match(AGENTS[a], AGENTS[b], 6, **QUICK).wins
        assert (result.cross_table[a][b], result.cross_table[b][a]) == wins
    weakest = result.agents[0]
    assert (result.games, weakest.games, weakest.score) == (18, 12, weakest.wins / 12)
    assert weakest.elo_ci95[0] < weakest.elo < weakest.elo_ci95[1] < 0


def test_ratings_are_those_that_the_games_came_from_and_their_intervals_hold():
    true, chance, held = np.array([-200, -50, 0, 250]), np.random.default_rng(1), 0
    expected = np.vectorize(score_of)(true[:, None] - true)
    for _ in range(100):
        won = np.triu(chance.binomial(100, expected), 1)
        elos, margins = ratings(won + np.tril(100 - won.T, -1))
        held += (np.abs(elos - true) < margins).sum()
    assert 370 < held < 395
    assert np.ptp(ratings(np.array([[0, 30], [10, 0]]))[0]) == pytest.approx(elo_of(30.5 / 41))
    assert np.isfinite(ratings(np.array([[0, 10**6], [0, 0]]))).all()


@pytest.mark.parametrize("cut", [0, 20], ids=["stopped", "killed while writing"])
def test_it_resumes_as_if_it_had_not_stopped(monkeypatch, cut):
    whole, played = amazons.tournament(AGENTS, 4, **QUICK), []

    def play(self, job, tick, play=referee.Referee.play):
        played.append(job)
        if len(played) == 6:
            raise KeyboardInterrupt
        return play(self, job, tick)

    monkeypatch.setattr(referee.Referee, "play", play)
    with pytest.raises(amazons.TournamentInterrupted) as stop:
        amazons.tournament(AGENTS, 4, save="t.sgf", threads=1, **QUICK)
    assert stop.value.result.games == len(amazons.read_sgf("t.sgf")) == 5
    Path("t.sgf").write_bytes(Path("t.sgf").read_bytes()[: -cut or None])
    resumed = amazons.tournament(AGENTS, 4, size=6, save="t.sgf", resume=True)
    assert (resumed.agents, resumed.records) == (whole.agents, whole.records)
    assert (len(played), len(amazons.read_sgf("t.sgf"))) == (13 + bool(cut), 12)


def test_a_file_is_neither_lost_nor_mixed_with_another_tournament():
    amazons.tournament(AGENTS, 1, save="t.sgf", **QUICK)
    amazons.match("random", "random", 1, save="m.sgf", **QUICK)
    before = Path("t.sgf").read_bytes()
    for agents, options, message in [
        (AGENTS, {"resume": False}, "exists.*--resume"),
        (AGENTS[::-1], {}, "other agents"),
        (AGENTS, {"size": 8}, "another start"),
        (AGENTS, {"seed": 2}, "--seed 1"),
        (AGENTS, {"save": "m.sgf"}, "not a tournament's"),
        (AGENTS, {"save": None}, "needs --save"),
        (AGENTS[:1], {}, "from 2 to"),
    ]:
        with pytest.raises(InputError, match=message):
            amazons.tournament(agents, 2, **QUICK | {"save": "t.sgf", "resume": True} | options)
    assert Path("t.sgf").read_bytes() == before


def test_models_of_one_name_in_two_folders_are_two_agents():
    both = [Path(folder, "net.safetensors") for folder in ("old", "new")]
    for path in both:
        path.parent.mkdir()
        path.write_bytes((BUNDLED / "amazons-classic.safetensors").read_bytes())
    agents = [f"mcts:nodes=9,model={path}" for path in both]
    amazons.tournament(agents, 1, save="t.sgf", **QUICK)
    with pytest.raises(InputError, match="other agents"):
        amazons.tournament(agents[::-1], 2, save="t.sgf", resume=True, **QUICK)


def test_a_program_that_crashes_forfeits_only_its_own_games(cli):
    crashing = f"exec:protocol=botzone,cmd={shlex.join([sys.executable, '-S', '-c', 'exit(3)'])}"
    command = "tournament", "amazons", "random", "greedy", crashing, "--games=2", "--seed=1"
    agents = cli(*command, "--json").json["agents"]
    assert [(each["games"], each["forfeits"]) for each in agents] == [(4, 0), (4, 0), (4, 4)]
    assert [line.split()[1] for line in cli(*command).out.splitlines()[3:5]] == ["greedy", "random"]


@pytest.fixture
def seconds(monkeypatch):
    """The referee's clock, which only the agents move on."""
    taken = []
    monkeypatch.setattr(referee, "time", SimpleNamespace(perf_counter=lambda: sum(taken)))
    return taken


def test_whoever_uses_up_the_games_clock_loses(seconds):
    class Slow:
        def choose(self, position):
            seconds.append(0.4)
            return position.legal_moves()[0]

    result = amazons.match(Slow(), "random", 2, game_time="1s", opening=0, seed=1)
    assert (result.wins, result.losses_on_time) == ((0, 2), (2, 0))
    assert [(len(each.moves), each.reason) for each in result.records] == [(4, "time"), (5, "time")]


def test_an_agent_that_takes_all_it_is_allowed_keeps_within_the_clock(seconds):
    class Unsettled(BuiltInAgent):
        analyse = None

        def think(self, position, allowance=None):
            seconds.append(allowance.most)
            return amazons.advise(position, "greedy")

    result = amazons.match(Unsettled(), "greedy", 1, game_time=2, seed=1)
    assert result.losses_on_time == (0, 0)
    assert 1.5 < sum(seconds) < 2


def test_a_silent_program_loses_on_time():
    command = shlex.join([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
    silent = f"exec:protocol=sau,cmd={command},startup=0,grace=0"
    assert amazons.match(silent, "random", 1, game_time=0.2).losses_on_time == (1, 0)
