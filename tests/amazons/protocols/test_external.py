import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from plyforge import InputError, amazons
from plyforge.amazons import Position
from plyforge.amazons.protocols.program import Program

from support import PLYFORGE

BOT = Path(__file__).parents[2] / "bot.py"


def bot(kind, fault="", options="time=30s"):
    command = shlex.join([sys.executable, "-S", str(BOT), kind, fault])
    return f"exec:protocol={'sau' if kind.endswith('sau') else 'botzone'},cmd={command},{options}"


def assert_all_ended():
    pids = [int(pid) for pid in Path("pids").read_text().split()]
    deadline = time.monotonic() + 10
    while alive := [pid for pid in pids if is_alive(pid)]:
        assert time.monotonic() < deadline, alive
        time.sleep(0.01)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("kind", "opening"),
    [
        ("restarted", 2),
        ("running", 2),
        ("json-restarted", 2),
        ("json-running", 2),
        ("forgetful", 0),
        ("sau", 0),
    ],
)
def test_each_kind_of_program_plays_whole_games(kind, opening):
    result = amazons.match("random", bot(kind), 2, seed=1)
    assert result.forfeited == ()
    assert result.opening == opening
    assert [record.final.is_over for record in result.records] == [True, True]
    assert not psutil.Process().children()


def test_what_works_in_the_sau_gui_works_here():
    result = amazons.match("random", bot("untidy-sau", options="time=30s,startup=0"), 2, seed=1)
    assert (result.forfeited, [game.final.is_over for game in result.records]) == ((), [True] * 2)


@pytest.mark.parametrize("kind", ["forgetful", "sau"])
def test_an_opening_asked_for_falls_on_the_side_that_can_take_it(kind, cli):
    class Never:
        def choose(self, position):
            assert len(position.moves) >= 4
            return position.legal_moves()[0]

    result = amazons.match(Never(), bot(kind), 4, opening=4, seed=1)
    assert (result.forfeits, result.distinct_games) == ((0, 0), 4)
    assert (
        "handicap" in cli("match", "amazons", "random", bot(kind), "--games=1", "--opening=2").err
    )
    with pytest.raises(InputError, match="neither can its opponent"):
        amazons.match(bot(kind), bot(kind), opening=2)


@pytest.mark.parametrize("kind", ["restarted", "running", "sau"])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", r"status 1. Its last message was 'out of \x1b[31mcheese'"),
        ("flood", "printed over 1 MiB"),
        ("garbage", "please' is not a move"),
        ("illegal", "there is no amazon on d"),
    ],
)
def test_a_fault_forfeits_that_game_alone(kind, fault, reason):
    result = amazons.match(bot(kind, fault), "random", 2, opening=0, seed=1)
    (forfeit,) = result.forfeited
    assert (forfeit.game, forfeit.agent, result.forfeits) == (1, 0, (1, 0))
    assert reason in forfeit.reason
    assert (result.records[0].winner, result.records[0].reason) == ("black", "forfeit")
    assert result.records[1].final.is_over
    assert not psutil.Process().children()


def test_a_bot_may_not_claim_to_have_no_move():
    result = amazons.match(bot("running", "resign"), "random", 1, opening=0)
    assert "it has one" in result.forfeited[0].reason


@pytest.mark.parametrize("kind", ["running", "sau"])
def test_a_hung_program_is_ended_with_its_children(kind):
    result = amazons.match(bot(kind, "hang", "time=1s,grace=0"), "random", 1, opening=0)
    assert result.forfeited[0].reason == "It ran out of time."
    assert_all_ended()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_killed_match_keeps_its_games_and_ends_its_programs(threads):
    command = [*PLYFORGE, "match", "amazons", "random", bot("running", "hang", "time=50s")]
    options = ["--opening=0", f"--threads={threads}", "--save=games.sgf"]
    with subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL) as process:
        hung = min(threads, len(psutil.Process().cpu_affinity()))
        while not os.path.exists("pids") or Path("pids").read_text().count("\n") < hung:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 130
    assert [record.reason for record in amazons.read_sgf("games.sgf")] == [""] * hung
    assert_all_ended()


def test_what_a_protocol_cannot_carry_is_refused():
    set_up = Position.start(8).play("a3-a4/a5")
    with pytest.raises(InputError, match="8x8, not 10x10"):
        amazons.match("random", bot("running"), size=10)
    with pytest.raises(InputError, match="cannot set up"):
        amazons.match("random", bot("running"), position=set_up.fen)
    with pytest.raises(InputError, match="from its first move"):
        amazons.make_agent(bot("forgetful"), 8).choose(set_up.play("a6-b6/a6"))
    assert amazons.match("random", bot("running"), 1, position=set_up).forfeits == (0, 0)


def test_commands_may_hold_spaces_commas_and_arguments():
    spaced = os.path.abspath(shutil.copy(sys.executable, "my bot, v2"))
    for text, command in {
        spaced: (spaced,),
        "my bot, v2": (spaced,),
        f'"{spaced}" -a "mcts:nodes=1,time=2s"': (spaced, "-a", "mcts:nodes=1,time=2s"),
        f"\"'{spaced}' -x\"": (spaced, "-x"),
    }.items():
        program = Program.parse(f"exec:protocol=sau,cmd={text},time=5ms")
        assert (program.command, program.time) == (command, 0.005)


def test_the_word_start_takes_the_protocols_size(cli):
    result = cli("match", "amazons", "random", bot("simple"), "--games", 1, "--position", "start")
    assert "1 game on 8x8" in result.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("protocol=sau,cmd=./nowhere", "no program './nowhere'"),
        ("protocol=sau,cmd=plain", "not executable"),
        ("protocol=sau,cmd=script", "Cannot run"),
        ("protocol=sau,cmd='open", "quote is open"),
        ("protocol=uci,cmd=script", "not a protocol"),
        ("protocol=sau,cmd=script,form=json", "for Botzone"),
        ("protocol=sau,cmd=script,time=soon", "not a duration"),
        ("cmd=script", "needs a protocol"),
    ],
)
def test_a_bad_program_is_refused_before_any_game(options, cause, cli):
    Path("plain").touch()
    Path("script").write_text("print('no interpreter is named')")
    Path("script").chmod(0o755)
    result = cli("match", "amazons", "random", f"exec:{options}", "--save", "games.sgf")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert not os.path.exists("games.sgf")
