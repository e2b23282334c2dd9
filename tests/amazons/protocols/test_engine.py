import json
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import InputError, amazons
from plyforge.amazons import Move, Position
from plyforge.amazons.agents.simple import RandomAgent
from plyforge.amazons.formats import botzone
from plyforge.amazons.formats.points import read_move
from plyforge.amazons.players import Allowance
from plyforge.amazons.protocols import clock, sau
from plyforge.amazons.protocols.sessions import BotzoneSession, SauSession

from support import PLYFORGE

ENGINE = ["engine", "amazons", "--agent", "random", "--seed", "1", "--protocol"]
KEYS = ("x0", "y0", "x1", "y1", "x2", "y2")


def lines(*texts):
    return "".join(f"{text}\r\n" for text in texts).encode()


def player():
    return clock.ClockedAgent(RandomAgent(1), None, None, 1)


def finished_game(size):
    return amazons.match("random", "random", 1, size=size, seed=1).records[0]


def test_coordinates_are_the_protocols_own():
    assert botzone.read_turn("0 2 0 4 3 1") == Move.parse("a3-a5/d2")
    assert sau.write_move(Move.parse("d1-d7/g7")) == "move DJDDGD"


@pytest.mark.parametrize(("protocol", "form"), [("botzone", ""), ("botzone", "json"), ("sau", "")])
def test_whole_games_through_pipes(protocol, form):
    command = shlex.join([*PLYFORGE, *ENGINE, protocol])
    program = f"exec:protocol={protocol},cmd={command},time=30s" + (form and f",form={form}")
    result = amazons.match(program, "random", 2, seed=1)
    assert result.forfeited == ()
    assert [record.final.is_over for record in result.records] == [True, True]


def test_botzone_takes_a_history_and_skips_bad_lines(cli):
    history = ["2", "-1 -1 -1 -1 -1 -1", "0 2 0 4 3 1", "0 5 1 5 0 5"]
    bad = ["1 2 3", "0 0 0 0 0 9", "3 3 3 4 3 5", "{", '{"requests": 1}', '{"x0": true}', "99"]
    result = cli(*ENGINE, "botzone", stdin=b"\xff\n" + lines(*bad, *history, "", "saved data"))
    answer, marker = result.out.splitlines()
    position = Position.start(8).play("a3-a5/d2").play("a6-b6/a6")
    assert botzone.read_turn(answer) in position.legal_moves()
    assert (result.status, marker) == (0, ">>>BOTZONE_REQUEST_KEEP_RUNNING<<<")
    assert result.err.count("Ignored a line") == len(bad) + 2


@pytest.mark.parametrize("stray", ["1", "17"])
def test_botzone_keeps_its_game_after_saved_data_that_looks_like_a_turn(stray):
    session = BotzoneSession(player())
    session.respond("1")
    position = Position.start(8).play(botzone.read_turn(session.respond("-1 " * 6)[0]))
    reply = position.legal_moves()[0]
    assert session.respond(stray) == []
    answer, _ = session.respond(botzone.write_turn(reply, "simple"))
    assert botzone.read_turn(answer) in position.play(reply).legal_moves()

    assert session.respond("2") == session.respond("-1 " * 6) == session.respond("0 2 0 4 3 1")
    answer, _ = session.respond("0 5 1 5 0 5")
    position = Position.start(8).play("a3-a5/d2").play("a6-b6/a6")
    assert botzone.read_turn(answer) in position.legal_moves()


def test_botzone_answers_json_with_json(cli):
    request = {"requests": [dict.fromkeys(KEYS, -1)], "responses": [], "time_limit": 1}
    answer = json.loads(
        cli(*ENGINE, "botzone", stdin=lines(json.dumps(request))).out.split("\n")[0]
    )
    assert (answer["response"]["x0"], answer["response"]["y0"]) in [(0, 2), (2, 0), (5, 0), (7, 2)]


@pytest.mark.parametrize("form", ["simple", "json"])
def test_botzone_with_no_move_left(form, cli):
    history = botzone.write_history(finished_game(8).moves, form, {})
    answer = cli(*ENGINE, "botzone", stdin=lines(*history)).out.splitlines()[0]
    none = json.dumps({"response": dict.fromkeys(KEYS, -1)})
    assert answer == (none if form == "json" else "-1 -1 -1 -1 -1 -1")


def test_sau_says_move_only_to_move():
    bad = ["move DJDDGD", "new white", "error", "move AAAAAA", "move ZZ", "remove MOVE", "new red"]
    script = ["name?", *bad, "move DJDDGD", "end black", "new black", "error", "quit", "new black"]
    launcher = "from plyforge.cli.launchers import sau; sau()"
    result = subprocess.run(
        [sys.executable, "-c", launcher, "--agent", "random"],
        input=lines(*script),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=120,
        check=True,
    )
    name, *complaints, reply, first, second = result.stdout.decode().splitlines()
    assert (name, len(complaints)) == ("name Plyforge", len(bad) - 1)
    assert "move" not in "".join(complaints).lower()
    reply, first, second = (read_move(line[5:], 10) for line in (reply, first, second))
    assert reply in Position.start().play("d1-d7/g7").legal_moves()
    assert first != second
    assert second in Position.start().legal_moves()


def test_sau_censors_a_fatal_error_too(cli):
    result = cli("engine", "amazons", "--protocol", "sau", "--agent", "move")
    assert result.status == 2
    assert "'turn' is not an Amazons agent" in result.err


def test_sau_is_silent_with_no_move_left():
    record = finished_game(10)
    losers = record.moves[len(record.moves) % 2 :: 2]
    winners = record.moves[1 - len(record.moves) % 2 :: 2]

    class Scripted:
        def choose(self, position):
            return losers[len(position.moves) // 2]

    session = SauSession(clock.ClockedAgent(Scripted(), None, None, 1))
    session.respond(f"new {sau.COLOURS[record.winner.other]}")
    answers = [session.respond(sau.write_move(move)) for move in winners]
    assert all(answers[:-1])
    assert answers[-1] == []


def test_refused_moves_are_never_tried_again():
    position, refused = Position.parse("q3/4/xxxx/Q1xx w"), []
    while move := player().choose(position, refused):
        refused.append(move)
    assert refused == position.legal_moves()


WORDS = ["new", "black", "white", "move", "error", "end", "DJDDGD", "-1", "0", "2", "{", "}", "\0"]
LINES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join) | st.text()


@pytest.mark.parametrize("kind", [BotzoneSession, SauSession])
@given(st.lists(LINES, max_size=8))
def test_a_session_outlives_any_lines(kind, texts):
    session = kind(player())
    for text in texts:
        try:
            session.respond(text)
        except InputError:
            continue
    session.respond("1" if kind is BotzoneSession else "end")
    assert session.respond("-1 " * 6 if kind is BotzoneSession else "new black")


@pytest.mark.parametrize(("per_move", "per_game"), [(1, None), (None, 60), (None, 3), (0.5, 60)])
def test_the_clock_is_used_but_never_overrun(per_move, per_game, monkeypatch):
    taken = []

    class Slow(RandomAgent):
        def analyse(self, position, *, seconds=None, count=1):
            taken.append(seconds * 1.05)
            return super().analyse(position)

    monkeypatch.setattr(clock.time, "perf_counter", lambda: sum(taken))
    agent, other = clock.ClockedAgent(Slow(1), per_move, per_game, 1), RandomAgent(2)
    position = Position.start()
    while not position.is_over:
        position = position.play((agent if position.turn == "white" else other).choose(position))
    assert max(taken) < (per_move or per_game / 10)
    assert sum(taken) < (per_game or 100)
    assert max(taken) > 0.9 * per_move if per_move else sum(taken) > 0.7 * per_game


def test_a_clock_needs_an_agent_that_can_keep_it():
    with pytest.raises(InputError, match="keeps its own time"):
        clock.ClockedAgent(object(), 1, None, 1)


def test_the_log_has_each_move_and_is_added_to(cli):
    command = "engine", "amazons", "--protocol=sau", "--agent=mcts:nodes=9000", "--log=moves.jsonl"
    said = [cli(*command, stdin=b"new black\n").out.strip() for _ in range(2)]
    rows = [*map(json.loads, Path("moves.jsonl").read_text().splitlines())]
    assert [sau.write_move(Move.parse(row["move"])) for row in rows] == said
    row = rows[0]
    assert (row["line"][0], row["depth"]) == (row["move"], len(row["line"]))
    assert (0 < row["value"] < 1, row["nodes"] >= 9000, row["seconds"] > 0) == (True, True, True)


@pytest.mark.parametrize(("own", "stated", "most"), [(1, "0.2", 0.2), (0.1, 6, 0.1), (1, "", 1)])
def test_it_keeps_to_the_limits_that_a_request_states(monkeypatch, own, stated, most):
    agent, given = amazons.make_agent("mcts", 8, threads=1), []

    def think(position, allowance, think=agent.think):
        given.append(allowance.most)
        return think(position, Allowance(0.001, 0.001))

    monkeypatch.setattr(agent, "think", think)
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=200e6))
    first = {"requests": [dict.fromkeys(KEYS, -1)], "time_limit": stated, "memory_limit": 256}
    BotzoneSession(clock.ClockedAgent(agent, own, None, 1)).respond(json.dumps(first))
    assert 0.8 * most < given[0] < most
    assert 30e6 < 2 * agent._searcher._spare.nbytes < 56e6


@pytest.mark.parametrize("agent", ["mcts:nodes=200", "zero:sims=5"])
def test_a_stated_time_never_lengthens_a_budget(agent):
    seen = []
    player = clock.ClockedAgent(
        amazons.make_agent(agent, 6), None, None, 1, lambda *given: seen.append(given[1])
    )
    player.keep_to(30, None)
    player.choose(Position.start(6))
    assert 0 < seen[0].nodes < 400
