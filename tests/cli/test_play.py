import json
import os
import subprocess

import pytest

from plyforge import records
from plyforge.cli.play.tiles.keys import parse_keys
from plyforge.tiles import evaluate

from support import PLYFORGE

START = ("--from", "2 2 0/0 0 0/0 0 4")


def play(cli, keys, *options):
    return cli("play", 2048, "--seed", 1, "--json", *options, stdin=keys.encode())


def test_keys_are_read_however_the_terminal_sends_them():
    keys = ["up", "left", "right", "w", "enter", "backspace", "unknown"]
    assert parse_keys("\x1b[A\x1bOD\x1b[1;2Cw\r\n\x7f\x1b[3~") == keys


def test_arrows_and_letters_slide_alike_and_undo_goes_back(cli):
    result = play(cli, "a", *START).json
    assert (result["score"], result["moves"], result["board"][0][0]) == (4, 1, 4)
    assert play(cli, "\x1b[D", *START).json == play(cli, "Asu", *START).json == result
    assert "Nothing to undo" in play(cli, "u", *START).err


def test_the_game_is_saved_without_what_was_undone(cli):
    result = play(cli, "adusd", *START, "--save=game.jsonl").json
    record = records.read_game("game.jsonl")
    assert [*map(str, record.moves)] == ["left", "down", "right"]
    assert (record.final.rows, record.score) == (result["board"], result["score"])
    assert "exists" in play(cli, "a", "--save=game.jsonl").err
    followed = play(cli, "ab2 4\nw", *START, "--manual-spawns", "--save=followed.jsonl").json
    assert records.read_game("followed.jsonl").final.rows == followed["board"]


def test_enter_plays_only_a_hint(cli):
    assert [play(cli, keys, *START).json["moves"] for keys in ("\r", "h\r")] == [0, 1]


def test_watching_plays_the_game_that_eval_does(cli):
    result = play(cli, "", "--agent", "greedy").json
    assert result["over"]
    assert result["score"] == evaluate("2048", "greedy", 1, seed=1).scores[0]


def test_following_a_game_played_elsewhere(cli):
    result = play(cli, "aa1\nz9\nb2 8\nb2 4\nwc3\n", *START, "--manual-spawns")
    assert result.json["board"] == [[8, 4, 0], [0, 0, 0], [0, 0, 2]]
    for text in ("Enter plays it", "a1 is not empty", "not a cell of this board", "2 or 4, not 8"):
        assert text in result.err


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_real_terminal_gets_colour_and_is_restored():
    import termios

    screen, terminal = os.openpty()
    usual = termios.tcgetattr(terminal)
    command = [*PLYFORGE, "play", "2048", *START, "--json"]
    environment = {**os.environ, "TERM": "xterm-256color", "TTY_INTERACTIVE": "1", "NO_COLOR": ""}
    with subprocess.Popen(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, env=environment
    ) as process:
        drawn = b""
        for keys, shown in ((b"", b"Score 0"), (b"\x1b[D", b"Score 4")):
            os.write(screen, keys)
            while shown not in drawn and b"Error" not in drawn:
                drawn += os.read(screen, 65536)
        os.write(screen, b"q")
        assert json.load(process.stdout)["score"] == 4
    assert b"48;" in drawn
    assert termios.tcgetattr(terminal) == usual
