import os
import select
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from plyforge.amazons import Position
from plyforge.amazons.formats.sgf import read_sgf

from support import PLYFORGE

OPTIONS = ("--size", "6", "--agent", "random", "--seed", "1", "--json")


def play(cli, lines, *options):
    return cli("play", "amazons", *OPTIONS, *options, stdin=lines.encode())


def go_on(cli, told, lines=""):
    """Run the command that a stopped game suggests."""
    _, *arguments = shlex.split(told.rpartition("To go on: ")[2].splitlines()[0])
    return cli(*arguments, "--json", stdin=lines.encode())


@pytest.mark.parametrize("move", ["b1-b4/e4", " B1 B4 E4 \r", "b1b4(e4)", "b1b4,b4e4"])
def test_the_agent_answers_a_typed_move(cli, move):
    result = play(cli, f"\n{move}\n")
    mine, reply = result.json["moves"]
    assert (mine, result.json["over"]) == ("b1-b4/e4", False)
    assert f"2. Black plays {reply}" in result.err
    assert result.json["fen"] == Position.start(6).play(mine).play(reply).fen


def test_a_bad_line_gets_its_reason_and_the_game_goes_on(cli):
    reasons = {
        "b1-b6/b5": "blocked at b6",
        "b6-b5/b4": "not your amazon",
        "b1-c3": "share no rank",
        "c3": "no amazon on c3",
        "z9": "not a square",
        "dance\x1b[2J": "dance\\x1b[2J",
        "please": "neither a move nor a command",
        "undo": "Nothing to undo",
        "hint clever": "not an Amazons agent",
    }
    result = play(cli, "\n".join([*reasons, "b1-b4/e4"]))
    assert len(result.json["moves"]) == 2
    assert [reason for reason in reasons.values() if reason not in result.err] == []
    assert "\x1b" not in result.err


def test_undo_goes_back_to_your_turn(cli):
    assert play(cli, "go\ngo\nundo\n").json["moves"] == play(cli, "go\n").json["moves"]
    assert len(play(cli, "go\nu\nu\n", "--side", "black").json["moves"]) == 1
    assert len(play(cli, "go\ngo\nu\n", "--side", "both").json["moves"]) == 1


def test_looking_changes_nothing(cli):
    result = play(cli, "help\nhint greedy\nT\na2\nb1-b4\n")
    assert result.json["moves"] == []
    for text in ("resign, quit", "Best move for White", "a tie: 20", "(Q)[=]", "can shoot"):
        assert text in result.err


def test_resigning_is_saved(cli):
    result = play(cli, "go\nresign\ngo\n", "--side", "black", "--save", "games/a.sgf").json
    assert (result["winner"], result["resigned"], len(result["moves"])) == ("white", True, 3)
    (record,) = read_sgf("games/a.sgf")
    assert (record.white, record.black, record.reason) == ("random", "human", "resignation")
    assert record.final.fen == result["fen"]


def test_watching_plays_to_the_end(cli):
    result = play(cli, "", "--watch").json
    assert Position.parse(result["fen"]).winner == result["winner"] is not None
    assert play(cli, "watch\n").json == result
    told = cli("play", "amazons", "--from", result["fen"], "--agent", "random").out
    assert f"{result['winner'].title()} wins after 0 moves" in told


@pytest.mark.parametrize(
    "options", [(), ("--save", "my game.sgf"), ("--from", "q5/6/2x3/6/6/Q4Q b", "--side", "white")]
)
def test_a_stopped_game_can_be_taken_up_again(cli, options):
    stopped = play(cli, "go\nquit\ngo\n", *options)
    assert go_on(cli, stopped.err).json == stopped.json
    assert len(go_on(cli, stopped.err, "go\n").json["moves"]) == len(stopped.json["moves"]) + 2


def test_a_users_agent_gets_its_hooks_and_its_failure_loses_nothing(cli):
    Path("sparring.py").write_text(
        "class First:\n"
        "    def start_game(self, seed): print('started')\n"
        "    def choose(self, position): return position.legal_moves()[0]\n"
        "    def end_game(self, position, winner): print(winner, 'won')\n"
        "    def close(self): print('closed')\n"
        "class Broken(First):\n"
        "    def choose(self, position): return 'a1-a1/a1'\n"
    )
    result = play(cli, "resign\n", "--agent", "sparring:First")
    assert result.err.startswith("started\n")
    assert result.err.endswith("black won\nclosed\n")
    result = play(cli, "b1-b4/e4\n", "--agent", "sparring:Broken", "--save", "a.sgf")
    assert (result.status, result.out) == (2, "")
    assert "--moves b1-b4/e4" in result.err
    assert "closed\nError: Broken.choose gave no legal move" in result.err
    assert len(read_sgf("a.sgf")[0].moves) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_real_terminal_gets_colour_and_ctrl_c_loses_nothing(cli):
    screen, terminal = os.openpty()
    command = [*PLYFORGE, "play", "amazons", *OPTIONS, "--save", "a.sgf"]
    environment = {**os.environ, "TERM": "xterm-256color", "TTY_INTERACTIVE": "1", "NO_COLOR": ""}
    with subprocess.Popen(command, stdin=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        os.write(screen, b"b1-b4/e4\n")
        drawn = b""
        while drawn.count(b"White> ") < 2:
            drawn += os.read(screen, 65536)
        process.send_signal(signal.SIGINT)
        # Python misses a signal that lands just before it begins to read. A person presses again.
        while not select.select([screen], [], [], 5)[0]:
            process.send_signal(signal.SIGINT)
        while b"--force" not in drawn:
            drawn += os.read(screen, 65536)
    os.close(screen)
    assert process.returncode == 130
    assert b"48;" in drawn
    saved = read_sgf("a.sgf")[0].final
    assert len(saved.moves) == 2
    assert go_on(cli, drawn.decode()).json["fen"] == saved.fen
