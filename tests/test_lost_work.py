"""No signal, stream or second writer costs finished work, and no file is destroyed unasked."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import plyforge
from plyforge import InputError, PlyforgeError, records, tiles
from plyforge.core import modelfile, storage, training

from support import PLYFORGE, POSITION, run_python

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
LEARNING = "--game=2048", "--play=alpha=0.005 patterns=0123 save=net", "--save=games.bin"
SMALL = {"patterns": "0123", "method": "tc", "threads": 1}


def send_once_under_way(number, monkeypatch):
    """Every command reports its progress through this."""
    sent = []

    def show(state):
        if state.fraction > 0 and not sent:
            sent.append(signal.raise_signal(number))

    monkeypatch.setattr("plyforge.core.bars._lines", lambda say: show)


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize(
    ("command", "kept"),
    [
        (("train", "td", 2048, "--patterns=0123", "--time=1h", "--out=net"), ["net"]),
        (("train", "ga", 2048, "--population=8", "--time=1h", "--out=net"), ["net"]),
        (("eval", 2048, "random", "--games=10000000", "--save=games.bin"), ["games.bin"]),
        (("course", "--total=10000000", *LEARNING), ["net", "games.bin"]),
        (("match", "amazons", "random", "random", "--games=100000", "--save=a.sgf"), ["a.sgf"]),
    ],
    ids=["td", "ga", "eval", "course", "match"],
)
def test_a_signal_saves_what_is_finished(cli, monkeypatch, number, command, kept):
    before = signal.getsignal(number)
    send_once_under_way(number, monkeypatch)
    assert cli(*command).status == 130
    assert signal.getsignal(number) is before
    for name in kept:
        assert tiles.load_model(name).game if name == "net" else records.judge(name).ok


def started_course(**streams):
    """It prints more than any pipe holds."""
    command = [*PLYFORGE, "course", "--total=10000000", "--block=1", *LEARNING]
    return subprocess.Popen(command, **streams)


@posix
def test_a_kill_saves_a_course_that_a_full_pipe_has_blocked():
    import fcntl
    import termios

    with started_course(stdout=subprocess.PIPE) as course:
        sizes = [b""]
        while sizes[-5:] != sizes[-1:] * 5 or not any(sizes[-1]):
            time.sleep(0.1)
            sizes.append(fcntl.ioctl(course.stdout, termios.FIONREAD, bytes(4)))
        course.terminate()
        assert course.wait(60) == 130
    assert records.judge("games.bin").ok
    assert tiles.load_model("net").weights.any()


@posix
def test_a_closed_terminal_saves_a_course():
    ours, theirs = os.openpty()
    with started_course(stdout=theirs, stderr=theirs) as course:
        os.close(theirs)
        while b"avg" not in os.read(ours, 4096):
            pass
        os.close(ours)
        course.send_signal(signal.SIGHUP)
        assert course.wait(60) == 130
    assert records.judge("games.bin").ok


@pytest.mark.parametrize(
    ("number", "status"), [(errno.EPIPE, 0), (errno.EINVAL, 0), (errno.ENOSPC, 2)]
)
def test_a_course_goes_on_when_its_output_fails(cli, monkeypatch, number, status):
    with open("out", "w") as out:

        def fail(text):
            raise OSError(number, os.strerror(number))

        monkeypatch.setattr(out, "write", fail)
        monkeypatch.setattr(sys, "stdout", out)
        result = cli("course", "--total=30", "--block=10", *LEARNING)
    assert (result.status, records.judge("games.bin").games) == (status, 30)
    assert ("Cannot write the result" in result.err) == bool(status)


@pytest.mark.parametrize("ending", ["sys.exit(0)", "1 / 0"])
def test_an_agent_that_fails_late_leaves_the_finished_games(cli, monkeypatch, ending):
    Path("late.py").write_text(
        f"import sys\nclass Agent:\n    games = 0\n    def start_game(self, seed):\n"
        f"        self.games += 1\n        self.games > 3 and {ending}\n"
        f"    def choose(self, board):\n        return board.legal_moves()[0]\n"
    )
    assert cli("eval", 2048, "late:Agent", "--save", "games.bin").status == 2
    assert records.judge("games.bin").games == 3


def full_disk(descriptor):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    "command",
    ["match amazons random random --games=2", "eval 2048 random --games=2", "course --total=2"],
)
def test_games_that_cannot_be_saved_still_give_their_result(cli, monkeypatch, command):
    monkeypatch.setattr(os, "fsync", full_disk)
    result = cli(*command.split(), "--save=a.txt", "--json")
    assert (result.status, json.loads(result.out)["games"]) == (2, 2)
    assert "Cannot write a.txt: No space" in result.err


def test_training_goes_on_while_its_log_cannot_be_written(monkeypatch, eager_log):
    def opening(path, mode="r", *more, open=Path.open, **options):
        return full_disk(path) if mode == "a" else open(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", opening)
    tiles.train_td("2048", out="net", games=20_000, **SMALL)
    assert plyforge.read_metrics("net")[-1]["games"] == 20_000


def test_a_changed_network_is_saved_as_it_is(model):
    network = tiles.load_model(model)
    network.weights *= 2
    tiles.save_model(network, "net")
    assert (tiles.load_model("net").weights == 2 * tiles.load_model(model).weights).all()


def test_training_goes_on_after_a_checkpoint_fails(monkeypatch):
    def fails_once(*arguments, save=training.save_files):
        monkeypatch.setattr(training, "save_files", save)
        raise plyforge.ResourceError("The disk is full.")

    monkeypatch.setattr(training, "save_files", fails_once)
    monkeypatch.setattr(training._Loop, "_checkpoint_interval", lambda _: 0)
    assert tiles.train_td("2048", out="net", games=20_000, **SMALL).games == 20_000
    assert json.loads(tiles.load_model("net").metadata["run"])["games"] == 20_000


@pytest.mark.parametrize(
    "command",
    [
        ("eval", 2048, "random", "--games=1", "--force", "--save=busy"),
        ("course", "--total=1", "--save=busy"),
        ("course", "--total=1", "--play=alpha=0.01 patterns=01 save=busy"),
        ("convert", "games.bin", "busy"),
        ("match", "amazons", "random", "random", "--games=1", "--save=busy"),
        ("train", "td", 2048, "--patterns=01", "--games=1", "--out=busy"),
    ],
    ids=["eval", "course", "weights", "convert", "match", "train"],
)
def test_a_second_writer_is_refused(cli, command):
    tiles.evaluate("2048", "random", 1, save="games.bin")
    holding, done = threading.Event(), threading.Event()

    def first_writer():
        with storage.locked(Path("busy")):
            holding.set()
            done.wait()

    (thread := threading.Thread(target=first_writer)).start()
    holding.wait()
    try:
        assert "Another run is writing busy" in cli(*command).err
    finally:
        done.set()
        thread.join()
    assert not Path("busy").exists()


def test_a_model_that_appears_while_a_run_gets_ready_is_kept(monkeypatch):
    monkeypatch.setattr(training, "notify", lambda _: Path("net").write_text("theirs"))
    with pytest.raises(InputError, match="has just written net"):
        tiles.train_td("2048", out="net", games=1, **SMALL)
    assert Path("net").read_text() == "theirs"


def test_a_course_sets_aside_what_it_did_not_load(cli):
    tiles.train_td("2048", out="net", games=20, **SMALL)
    tiles.evaluate("2048", "random", 3, save="games.bin")
    earlier = Path("net").read_bytes()
    Path("games.bin").chmod(0o600)
    assert "set aside as" in cli("course", "--total=0", *LEARNING).err
    assert (Path("net.old1").read_bytes(), records.judge("games.old1.bin").games) == (earlier, 3)
    assert Path("games.bin").stat().st_mode == Path("games.old1.bin").stat().st_mode
    assert tiles.train_td("2048", out="net.old1", resume=True, games=1).games == 21


def test_a_run_that_a_course_trained_further_resumes(cli):
    tiles.train_td("2048", out="net", games=20, **SMALL)
    assert (
        cli("course", "--game=2048", "--total=5", "--play=alpha=0.005 load=net save=net").status
        == 0
    )
    assert tiles.train_td("2048", out="net", resume=True, games=1).games == 21
    assert not [*Path().glob("*old*")]


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_only_our_own_picture_is_replaced_unasked(cli, model, name):
    tiles.evaluate("2048", "random", 1, save="games.bin")
    Path(name).write_text("a photo")
    for command in (("plot", model, "--out"), ("review", "games.bin", "--agent=greedy", "--plot")):
        assert "exists" in cli(*command, name).err
    assert Path(name).read_text() == "a photo"
    assert [cli("plot", model, "--out", name, *more).status for more in (["--force"], [])] == [0, 0]


def test_any_flipped_bit_of_a_model_is_noticed():
    tiles.train_td("2048", out="net", games=5, patterns="0", ranks=4, method="td", threads=1)
    whole = np.fromfile("net", np.uint8)
    for place in range(len(whole)):
        damaged = whole.copy()
        damaged[place] ^= 1 << place % 8
        damaged.tofile("damaged")
        with pytest.raises(PlyforgeError):
            tiles.load_model("damaged")


def test_advice_never_rests_on_a_flipped_bit(cli, model):
    data = bytearray(model.read_bytes())
    data[len(data) // 2] ^= 1
    Path("net").write_bytes(data)
    result = cli("advise", 2048, POSITION, "--agent", "./net")
    assert (result.status, result.out, "checksum does not match" in result.err) == (2, "", True)


def test_where_a_mapping_would_lock_a_file_none_is_kept(model, monkeypatch):
    psutil = pytest.importorskip("psutil")
    monkeypatch.setattr(modelfile, "_MAPPING_LOCKS", True)
    Path("net").write_bytes(model.read_bytes())
    network = tiles.load_model("net")
    assert os.path.abspath("net") not in [each.path for each in psutil.Process().memory_maps()]
    assert (network.weights == tiles.load_model(model).weights).all()


def test_zeros_at_the_end_of_a_log_do_not_stop_a_resume():
    tiles.train_td("2048", out="net", games=200, **SMALL)
    rows = plyforge.read_metrics("net")
    with open("net.metrics.jsonl", "ab") as log:
        log.write(b'{"seconds": 9' + bytes(4096))
    tiles.train_td("2048", out="net", resume=True, games=1)
    assert plyforge.read_metrics("net")[: len(rows)] == rows


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("megabytes", [200, 1500])
def test_a_cap_on_memory_gets_a_message(megabytes):
    code = (
        f"import resource; resource.setrlimit(resource.RLIMIT_AS, [{megabytes << 20}] * 2); "
        "from plyforge.cli.main import main; "
        "main('train td 2048 --patterns 8x6patt --method tc'.split())"
    )
    result = run_python("-c", code)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "memory" in result.stderr


def test_deep_nesting_is_refused_without_reading_on(monkeypatch):
    monkeypatch.delattr("sgfmill.sgf_grammar.tokenise")
    with pytest.raises(InputError, match="nest more than"):
        records.judge(b"(;GM[18]" + b"(;" * 400_000)
