import itertools
import threading
from pathlib import Path

import pytest

from plyforge import AgentError, InputError, amazons
from plyforge.amazons import Position
from plyforge.amazons.agents.simple import RandomAgent
from plyforge.amazons.arena.openings import openings
from plyforge.amazons.endgame.solving import solve

KEYS = {"games", "wins", "score", "elo", "elo_ci95", "distinct_games", "forfeits"}
WHITE_WINS = "q1xx/xxxx/4/Q3 w"


class First:
    """Deterministic, and notes what it is told."""

    def __init__(self, fail_in_game=None, error=KeyboardInterrupt):
        self.seeds, self.winners, self.threads = [], [], set()
        self.fail_in_game, self.error = fail_in_game, error

    def start_game(self, seed):
        self.seeds.append(seed)

    def choose(self, position):
        self.threads.add(threading.current_thread())
        if len(self.seeds) == self.fail_in_game:
            raise self.error
        return str(position.legal_moves()[0])

    def end_game(self, position, winner):
        self.winners.append(winner)


def test_deterministic_agents_play_distinct_paired_games():
    agent = First()
    result = amazons.match(agent, First(), 20, size=6, opening=3, seed=1, threads=2)
    assert (result.distinct_games, result.wins, result.score, result.elo) == (20, (10, 10), 0.5, 0)
    begun = [record.moves[:3] for record in result.records]
    assert begun[::2] == begun[1::2]
    assert len(set(begun)) == 10
    assert agent.winners == [record.winner for record in result.records]
    assert (len(set(agent.seeds)), agent.threads) == (20, {threading.current_thread()})
    assert amazons.match(First(), First(), 20, size=6, opening=0).distinct_games == 2


def test_colours_alternate_and_wins_go_to_the_agent():
    result = amazons.match(First(), "random", 3, position=WHITE_WINS, opening=0)
    assert [record.white for record in result.records] == ["First", "random", "First"]
    assert (result.wins, result.score) == ((2, 1), 0.5)  # the third game repeats the first


def test_games_depend_on_the_seed_and_their_number_alone():
    def games(count, seed, threads):
        return amazons.match("random", "random", count, size=5, seed=seed, threads=threads).records

    assert games(30, 1, 2) == games(30, 1, 1)
    assert games(7, 1, 2) == games(30, 1, 1)[:7]
    assert games(7, 1, 1) != games(7, 2, 1)


def test_openings_differ_until_they_run_out():
    start = Position.start(4)
    images = [[start.play(move).transform(k).fen for k in range(8)] for move in start.legal_moves()]
    count = len(set(map(frozenset, images)))
    drawn = list(itertools.islice(openings(start, 1, 1), 2 * count))
    assert len(set(drawn[: count // 2])) == count // 2
    assert len(set(drawn)) >= count * 0.9
    assert not any(each.is_over for each in itertools.islice(openings(start, 8, 1), 50))


@pytest.mark.parametrize(
    ("threads", "each", "tables"), [(8, 1, 4), (3, 1, 3), (4, 2, 2), (4, 8, 1)]
)
def test_no_more_threads_search_than_there_are_cores(threads, each, tables, monkeypatch):
    monkeypatch.setattr("plyforge.amazons.arena.games.thread_count", lambda asked: asked or 4)
    monkeypatch.setattr(RandomAgent, "threads", each, raising=False)
    seated = []
    monkeypatch.setattr(RandomAgent, "warm_up", lambda agent: seated.append(agent))
    amazons.match("random", "random", 8, size=4, threads=threads)
    assert len(set(map(id, seated))) == 2 * tables


def test_an_illegal_move_forfeits(cli):
    Path("cheat.py").write_text("class Cheat:\n def choose(self, position): return 'c3-c3/c3'")
    result = cli("match", "amazons", "cheat:Cheat", "random", "--games=4", "--opening=0", "--json")
    assert (result.json["forfeits"], result.json["wins"]) == ([4, 0], [0, 4])
    assert result.json["elo_ci95"][0] < result.json["elo"] < result.json["elo_ci95"][1]
    assert "cheat:Cheat forfeited a game: 'c3-c3/c3' is illegal" in result.err


@pytest.mark.parametrize(
    ("error", "raised"), [(KeyboardInterrupt, amazons.MatchInterrupted), (ValueError, AgentError)]
)
def test_a_broken_match_keeps_its_finished_games(error, raised):
    with pytest.raises(raised):
        amazons.match(First(4, error), "random", size=6, save="games.sgf")
    assert len(amazons.read_sgf("games.sgf")) == 3


def test_sprt_stops_at_the_same_pair_on_any_threads():
    first, second = (
        amazons.match("random", "random", 10**9, size=4, sprt=(0, 150), seed=1, threads=threads)
        for threads in (1, 2)
    )
    assert (first.sprt.accepted, first.games % 2) == ("elo0", 0)
    assert (first.sprt, first.records) == (second.sprt, second.records)
    assert amazons.match("random", "random", 3, size=4, sprt="0,5").sprt.accepted is None


def test_adjudication_names_the_winner_with_best_play():
    result = amazons.match("random", "random", 6, size=5, adjudicate=True, seed=1, save="games.sgf")
    assert result.adjudicated == Path("games.sgf").read_text().count("+Adjudicated]") == 6
    assert len(result.records) == 6
    for record in result.records:
        ending = solve(record.final)
        assert ending.proven
        assert (ending.margin > 0) == (record.winner is record.final.turn)


def test_the_command(cli):
    command = ["match", "amazons", "random", "random", "--size", 6, "--games", 10, "--seed", 1]
    result = cli(*command, "--save", "out/games.sgf", "--json").json
    assert result.keys() >= KEYS
    assert sum(result["wins"]) == result["games"] == len(amazons.read_sgf("out/games.sgf")) == 10
    assert 0 < result["mean_move_seconds"][0] <= result["longest_move_seconds"][0]
    refused = cli(*command, "--games", 1, "--save", "out/games.sgf")
    assert (refused.status, len(amazons.read_sgf("out/games.sgf"))) == (2, 10)
    shown = cli(*command, "--games", 1, "--sprt", "-5,5", "--save", "out/games.sgf", "--force").out
    assert all(word in shown for word in ("1 game on 6x6", "Elo", "inf", "undecided"))
    assert len(amazons.read_sgf("out/games.sgf")) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"games": 0}, "games must be"),
        ({"size": 3}, "size must be"),
        ({"opening": 99}, "opening must be"),
        ({"position": WHITE_WINS, "size": 8}, "size is 4"),
        ({"position": "q3/4/xxxx/Qxxx w"}, "already over"),
        ({"save": "."}, "not a file"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        amazons.match("random", "random", **options)
