"""What shells do to a command: part its words, and close its streams."""

import json
import os
import shlex
import subprocess

import pytest

from support import PLYFORGE

FEN = "1q2q1/q4q/6/6/Q4Q/1Q2Q1 b"


@pytest.mark.parametrize(
    "command",
    [
        f"advise amazons {FEN} --agent random",
        f"advise amazons {FEN} - - 0 1 --agent random",
        f"play amazons --from {FEN} --agent random",
        f"perft amazons --position={FEN} --depth 1",
    ],
)
def test_a_fen_needs_no_quotes(command, cli):
    assert cli(*command.split(), "--json").json["fen"] == FEN


@pytest.mark.parametrize("stray", ["b6-b5/b6", "--agnet"])
def test_other_words_after_a_fen_are_not_swallowed(stray, cli):
    result = cli("advise", "amazons", *FEN.split(), stray)
    assert result.status == 2
    assert stray in result.err


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_closed_streams_are_empty_ones():
    play = [*PLYFORGE, "play", "amazons", "--size", "4", "--agent", "random"]
    result = subprocess.run(f"{shlex.join(play)} --json <&- 2>&-", shell=True, capture_output=True)
    assert (result.returncode, json.loads(result.stdout)["moves"]) == (0, [])
    assert subprocess.run(f"{shlex.join(play)} <&- >&-", shell=True).returncode == 0
