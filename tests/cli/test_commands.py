import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from plyforge.core.modelfile import BUNDLED

from support import PLYFORGE, POSITION, run_python

QUICK = ["train", "td", "2048", "--patterns", "2x4patt", "--games", 100]
EVAL_KEYS = {
    *("games", "mean_score", "mean_score_ci95", "max_score", "mean_moves", "reach"),
    *("moves_per_second", "seconds"),
}


def test_help_loads_no_heavy_library():
    result = run_python("-X", "importtime", "-m", "plyforge", "--help")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "train" in result.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "matplotlib"}


def test_info_gives_a_heuristics_depth_as_a_number(cli):
    assert type(cli("info", BUNDLED / "2048-minimax.safetensors", "--json").json["depth"]) is int


def test_train_eval_plot_info(cli):
    trained = cli(*QUICK, "--json").json
    assert trained.keys() >= {"model", "games", "moves", "seconds", "moves_per_second"}
    assert trained["games"] == 100
    result = cli("eval", "2048", trained["model"], "--games", 50, "--json").json
    assert result.keys() >= EVAL_KEYS
    assert result["reach"]["2"] == 1
    assert "95% interval" in cli("eval", "2048", trained["model"]).out
    cli(*QUICK, "--out", "_$odd^$ name")
    assert cli("plot", trained["model"], "_$odd^$ name", "--out", "curve.png").status == 0
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    facts = cli("info", trained["model"], "--json").json
    assert (facts["game"], facts["run"]["games"]) == ("2048", 100)
    assert "cpu_path" in cli("info").out


def test_compare(cli):
    first, second = cli("compare", "2584", "random", "greedy", "--json").json["agents"]
    assert second.keys() >= EVAL_KEYS | {"agent", "difference", "difference_ci95"}
    assert (first["difference"], second["agent"]) == (0, "greedy")
    assert "+" in cli("compare", "2584", "random", "greedy").out


def test_advise_reads_text_a_file_and_standard_input(cli):
    text = "- 2 2/0 0 4"
    Path("board.txt").write_text(text.replace("/", "\r\n"), encoding="utf-16")
    for position in (text, "board.txt", "-"):
        advice = cli("advise", "2048", position, "--agent", "greedy", "--json", stdin=text.encode())
        assert advice.json["best"] == "right"
        after = [[0, 0, 4], [0, 0, 4]]
        assert advice.json["moves"][0] == {"move": "right", "value": 4, "reward": 4, "after": after}


def test_advise_on_a_finished_game(cli):
    arguments = ("advise", "2048", "2 4/4 2", "--agent", "greedy")
    advice = cli(*arguments, "--json").json
    assert (advice["best"], advice["moves"], advice["depth"]) == (None, [], None)
    assert "Game over" in cli(*arguments).out


def test_a_users_agent_is_found_here_and_cannot_spoil_the_json(cli):
    Path("greedy.py").write_text(
        "print('loading')\n"
        "class Agent:\n"
        "    def choose(self, board):\n"
        "        print('thinking')\n"
        "        return board.legal_moves()[0]\n"
    )
    result = cli("eval", "2048", "greedy:Agent", "--games", 2, "--json")
    assert result.json["games"] == 2
    assert "thinking" in result.err


@pytest.mark.skipif(os.name != "posix", reason="needs odd characters in a file's name")
def test_names_stay_text(cli, model):
    name = "[bold]\x1b[2J:smile:"
    Path(name).write_bytes(model.read_bytes())
    for result in (cli("compare", "2048", "random", name, "--games", 2), cli("eval", "2584", name)):
        assert r"[bold]\x1b[2J:smile:" in result.out + result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train td 4096", "Choose 2048, 2584 or amazons"),
        ("train td 2048 --time soon", "not a duration"),
        ("train td 2048 --time 1s --games 5", "not both"),
        ("train td 2048 --games 0", "at least 1"),
        ("train td 2048 --patterns 012g", "not a pattern"),
        ("train td 2048 --patterns 0011", "repeats a cell"),
        ("train td 2048 --patterns 4x6patt --size 3x3", "for a 4x4 board"),
        ("train td 2048 --alpha nan", "alpha must be"),
        ("train td 2048 --alpha 0", "alpha must be"),
        ("train td 2048 --lambda 2", "lambda must be"),
        ("train td 2048 --method sarsa", "method must be one of td, tc"),
        ("train td 2048 --preset huge", "not a preset"),
        ("train td 2048 --stages 4096,2048", "rising order"),
        ("train td 2048 --table-size 1KB", "64KiB"),
        ("train td 2048 --threads 0", "threads must be"),
        ("train td 2048 --seed -1", "seed must be"),
        ("train td 2048 --resume", "needs --out"),
        ("train td 2048 --resume --out gone", "No such file"),
        ("train td 2048 --out .", "not a file"),
        ("train td 2048 --out junk/m", "its folder is a file"),
        ("train td 2048 --out junk", "exists"),
        ("train td 2048 --out m.w", "another kind of file"),
        ("train td 2048 --out models/", "names a folder"),
        ("train td 2048 --against math:pi", "Name random or evil"),
        ("train td 2048 --against evil:depth=0", "depth must be"),
        ("train heuristic 2048 --search mcts", "search must be one of"),
        ("eval 2048 expectimax:depth=99", "time=1s"),
        ("eval 2048 minimax:time=5", "not a duration"),
        ("eval 2048 minimax:table=maybe", "on or off"),
        ("eval 2048 expectimax:model=best --size 3x3", "on 4x4"),
        ("eval 2048 expectimax:model=math:sqrt", "Numba cannot compile"),
        ("eval 2048 perfect", "can solve: 2x2, 2x3"),
        ("eval 2048 random --against evil:tile=worst", "not a tile"),
        ("solve 2584 --size 3x4", "too large"),
        ("advise 2048 2,2/0,0 --reach 100", "no tile"),
        ("play 2048 --manual-spawns", "needs --from"),
        ("play 2048 --agent clever", "not an agent"),
        ("play 2048 --from -", "standard input"),
        ("convert junk out.txt", "holds no games"),
        ("convert junk out --compress", "not a Plyforge model"),
        ("train td 2048 --nonsense", "No such option"),
        ("eval 2048 clever", "not an agent"),
        ("eval 2048 greedy:depth=2", "no option 'depth'"),
        ("eval 2048 gone.safetensors", "No such file"),
        ("eval 2048 junk", "not a Plyforge model"),
        ("eval 2048 no_such_module:Agent", "Cannot load"),
        ("eval 2048 math:pi", "choose method"),
        ("eval 2048 random --against kind", "not a spawner"),
        ("eval 2048 random --spawn 2:0.5", "add up to"),
        ("eval 2048 random --games 999999999999999", "of memory"),
        ("compare 2048 random", "at least two"),
        ("advise 2048 gone.txt --agent greedy", "No such file"),
        ("advise 2048 2,2/0,0 --size 4x4 --agent greedy", "is 2x2"),
        ("advise 2048 0,0/0,0 --agent greedy", "board is empty"),
        ("plot gone --out a.png", "metrics log"),
        ("plot gone --out junk", "end its name"),
        ("info junk", "not a Plyforge model"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, arguments, message):
    Path("junk").write_text("some text that is no model")
    result = cli(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert sum(line.startswith("Error:") for line in result.err.splitlines()) == 1
    assert os.listdir() == ["junk"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("pipe_closes", [False, True])
def test_ctrl_c_saves_and_exits_with_130(cli, pipe_closes):
    command = [*PLYFORGE, *QUICK[:-2], "--time", "5m", "--out", "m", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        log = Path("m.metrics.jsonl")
        while process.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.05)
        if pipe_closes:  # as when Ctrl-C also ends a `| tee`
            process.stderr.close()
        process.send_signal(signal.SIGINT)
        out, err = process.stdout.read(), "" if pipe_closes else process.stderr.read()
    assert process.returncode == 130
    assert json.loads(out)["interrupted"]
    assert pipe_closes or "--resume" in err
    assert cli("advise", "2048", POSITION, "--agent", "m").status == 0


@pytest.mark.kernels
def test_the_bench_checksum_is_the_same_on_every_path(cli):
    """It changes only when behaviour does; if that was meant, change it here."""
    assert cli("bench", "--json").json["checksum"] == "0946427188b108c2"


def test_info_takes_a_bundled_name_and_gives_each_step_a_line(cli):
    steps = cli("info", "amazons-squares", "--json").json["command"].split("; then ")
    lines = cli("info", "amazons-squares").out.splitlines()
    shown = [line.split(maxsplit=1) for line in lines if "plyforge train" in line]
    assert shown == [["command", steps[0]], ["then", steps[1]]]
    Path("amazons-squares").write_bytes((BUNDLED / "2048-minimax.safetensors").read_bytes())
    assert cli("info", "amazons-squares", "--json").json["kind"] == "heuristic"
