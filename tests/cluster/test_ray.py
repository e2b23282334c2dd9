"""A real Ray on loopback. Its workers know nothing of the tests' folders."""

import contextlib
import ipaddress
import itertools
import os
import shlex
import shutil
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import plyforge
from plyforge import AgentError, ClusterError, InputError, ModelError, amazons, records, tiles
from plyforge.core.modelfile import BUNDLED, Contents, read_file, save_file
from plyforge.core.pools import opening
from plyforge.core.pools.pool import Worker

from support import run_python

ray = pytest.importorskip("ray")
cluster = pytest.importorskip("plyforge.core.pools.cluster")
connection = pytest.importorskip("plyforge.core.pools.connection")
head = pytest.importorskip("plyforge.core.pools.head")
serialization = pytest.importorskip("plyforge.core.pools.serialization")


@pytest.fixture(scope="module")
def _ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_worker_niceness", "0")  # or the other tests would starve its workers
        with connection.local_cluster(3):
            yield


@pytest.fixture(scope="module")
def standing(_ray):
    with contextlib.closing(cluster.RayPool(2, 1, 1)) as pool:
        yield pool


@pytest.fixture
def pool(standing, monkeypatch):
    """The same two workers for every call, since starting one takes seconds."""
    monkeypatch.setattr(standing, "close", lambda: None)
    monkeypatch.setattr(cluster, "RayPool", lambda *_: standing)
    return standing


class Teller(Worker):
    def play(self, job, tick):
        return os.getpid()


def worker_ids(pool):
    deadline = time.monotonic() + 60  # a busy machine is slow to replace a worker
    while pool.prepare(Teller) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return {pid for _, pid in pool.map(Teller, range(2))}


def assert_same_games(game, agent, games, **options):
    here, there = (
        tiles.evaluate(game, agent, games, seed=1, ray=ray, **options) for ray in (None, "local")
    )
    assert here.scores.tolist() == there.scores.tolist()
    assert (here.mean_moves, here.reach) == (there.mean_moves, there.reach)


def test_it_listens_on_loopback_alone_and_reports_to_nobody(pool):
    assert len(worker_ids(pool) - {os.getpid()}) == 2
    family = psutil.Process().children(recursive=True)
    hosts = set()
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess, psutil.ZombieProcess):
            assert not any(word.endswith("dashboard.py") for word in process.cmdline())
            if process.name() in ("raylet", "gcs_server") or process.name().startswith("ray::"):
                hosts |= {each.laddr.ip for each in process.net_connections("tcp")}
            if process.name() == "raylet":
                assert process.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    assert hosts
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)


def test_built_in_agents_play_the_same_games(pool, model):
    shutil.copy(model, "here.safetensors")
    assert_same_games("2048", "here.safetensors", 300)
    assert_same_games("2584", "expectimax:depth=2", 4, against="evil:depth=1,model=heuristic")
    assert_same_games(tiles.Game("2048", "2x2"), "perfect", 50)


def test_a_model_is_stored_once_and_can_be_shared_in_place(pool, model, monkeypatch):
    network, stored = tiles.load_model(model), []
    monkeypatch.setattr(ray, "put", lambda part, put=ray.put: stored.append(part) or put(part))
    agents = [network, tiles.Expectimax("2048", depth=2, model=network)]
    results = tiles.compare("2048", agents, 4, seed=1, ray="local")
    assert (
        results[1].scores.tolist() == tiles.evaluate("2048", agents[1], 4, seed=1).scores.tolist()
    )
    tables = [len(part) for part in stored if len(part) > 100_000]
    assert tables == [network.weights.nbytes]

    refs = serialization.TaskStore().put(network)
    (in_store,) = ray.get(list(refs.buffers))
    for neighbours, shared in ((1, False), (10**9, True)):
        weights = serialization.get_task(refs, neighbours).weights
        assert (np.shares_memory(weights, in_store), weights.flags.writeable) == (shared, True)
        np.testing.assert_array_equal(weights, network.weights)


def test_a_killed_worker_loses_no_game_and_repeats_none(pool, caplog):
    victims, games = [min(worker_ids(pool))], 20_000

    def kill(progress):
        if victims and progress.fraction > 0:
            os.kill(victims.pop(), signal.SIGKILL)
        counts.append(progress.figures["games"])

    counts = []
    with caplog.at_level("INFO", "plyforge"):
        there = tiles.evaluate("2584", "greedy", games, seed=1, ray="local", progress=kill)
    assert "A worker was lost" in caplog.text
    assert counts[-1] == games
    np.testing.assert_array_equal(
        there.scores, tiles.evaluate("2584", "greedy", games, seed=1).scores
    )
    assert len(worker_ids(pool)) == 2  # it was replaced


def test_saved_games_are_the_same(pool):
    for name, address in (("here.bin", None), ("there.bin", "local")):
        tiles.evaluate("2584", "random", 200, seed=1, save=name, ray=address)
    here, there = ([each.moves for each in records.read(n)] for n in ("here.bin", "there.bin"))
    assert here == there
    assert len(here) == 200


AGENTS = """
import random, threading
from helping import first

class Mine:
    def start_game(self, seed):
        self.random = random.Random(seed)
    def choose(self, board):
        print("noise")
        return first(board) if self.random.random() < 0.5 else board.legal_moves()[-1]

class Broken:
    def choose(self, board):
        return 1 / 0

class Locked(Mine):
    def __init__(self):
        self.lock = threading.Lock()
"""


def test_a_users_agent_travels_with_its_code(pool, cli):
    Path("travelling.py").write_text(AGENTS)
    Path("helping.py").write_text("def first(board): return board.legal_moves()[0]")
    command = ["eval", 2048, "travelling:Mine", "--games", 6, "--seed", 1, "--json"]
    assert cli(*command, "--ray", "local").json["mean_score"] == cli(*command).json["mean_score"]
    here, there = (
        amazons.match("travelling:Mine", "random", 4, size=4, seed=1, ray=address).records
        for address in (None, "local")
    )
    assert here == there
    with pytest.raises(AgentError, match=r"^Broken\.choose raised ZeroDivisionError"):
        tiles.evaluate("2048", "travelling:Broken", 4, ray="local")
    with pytest.raises(ClusterError, match="cannot be sent"):
        tiles.evaluate("2048", "travelling:Locked", 4, ray="local")


def test_a_match_is_the_same(pool, cli):
    for name in ("learned", "6x6-zero"):
        shutil.copy(BUNDLED / f"amazons-{name}.safetensors", name)
    agents = ["mcts:nodes=200,model=./learned", "zero:sims=4,model=./6x6-zero"]
    for out, more in (("here.sgf", []), ("there.sgf", ["--ray", "local"])):
        options = ["--games", 4, "--seed", 1, "--save", out, *more]
        assert cli("match", "amazons", *agents, *options).status == 0
    assert amazons.read_sgf("here.sgf") == amazons.read_sgf("there.sgf")
    here, there = (
        amazons.match("random", "random", 10**9, size=4, sprt=(0, 300), seed=1, ray=address)
        for address in (None, "local")
    )
    assert here.records == there.records


def test_a_program_runs_in_the_callers_folder(pool):
    shutil.copy(Path(__file__).parents[1] / "bot.py", "bot.py")
    bot = f"exec:protocol=botzone,cmd={shlex.quote(sys.executable)} -S bot.py running '',time=30s"
    result = amazons.match(bot, "random", 2, adjudicate=True, seed=1, ray="local")
    assert (result.games, result.forfeits) == (2, (0, 0))


def test_a_damaged_model_is_refused_as_it_is_here(pool, model):
    contents = read_file(model)
    weights = contents.tensors["weights"].copy()
    weights[0, 5] = np.nan
    save_file(Path("damaged"), Contents(contents.metadata, {"weights": weights}))
    with pytest.raises(ModelError, match="not numbers"):
        tiles.evaluate("2048", "damaged", 2, ray="local")


EVOLUTION = ["2048", "--generations", 2, "--population", 12, "--trials", 2]
TRAINERS = {
    "ga": EVOLUTION,
    "es": EVOLUTION,
    "neat": EVOLUTION,
    "heuristic": ["2048", "--size", "3x3", "--games", 40, "--trials", 2, "--depth", 1],
    "evaluator": ["amazons", "--size", 5, "--games", 20, "--nodes", 50],
    "alphazero": ["amazons", "--size", 4, "--games", 8, "--iteration-games", 4, "--sims", 4],
}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_trainer_ends_with_the_same_model_and_state(pool, cli, trainer):
    if trainer == "alphazero":
        pytest.importorskip("torch")
    before = pool._store._last
    for out, more in (("here", []), ("there", ["--ray", "local"])):
        options = [*TRAINERS[trainer], "--seed", 1, "--threads", 1, "--out", out, *more]
        assert cli("train", trainer, *options).status == 0
    assert pool._store._last is not before
    for suffix in ("", ".resume.safetensors"):
        here, there = (dict(read_file(Path(out + suffix)).tensors) for out in ("here", "there"))
        if "examples" in here:  # its records have padding
            here["examples"], there["examples"] = (
                vars(amazons.read_examples(out)) for out in ("here", "there")
            )
        np.testing.assert_equal(here, there)
    assert here


@pytest.mark.parametrize(
    "command",
    [
        *(["train", trainer, *options] for trainer, options in TRAINERS.items()),
        ["eval", 2048, "random"],
        ["compare", 2048, "random", "greedy"],
        ["match", "amazons", "random", "random"],
    ],
    ids=lambda command: f"{command[0]} {command[1]}",
)
def test_a_cluster_larger_than_this_machine_is_used_whole(command, cli, monkeypatch):
    if "alphazero" in command:
        pytest.importorskip("torch")

    def refuse(size, *_):
        raise ClusterError(f"Asked for {size} workers.")

    monkeypatch.setattr(opening, "thread_count", lambda asked: asked or 2)
    monkeypatch.setattr(connection, "connected", lambda _: contextlib.nullcontext(12))
    monkeypatch.setattr(cluster, "RayPool", refuse)
    assert "Asked for 12 workers" in cli(*command, "--ray", "auto").err
    assert "Asked for 5 workers" in cli(*command, "--ray", "auto", "--threads", 5).err


@pytest.mark.usefixtures("_ray")
def test_another_version_is_named():
    ours = Path(plyforge.__file__).parent
    shutil.copytree(ours, "old/plyforge", ignore=shutil.ignore_patterns("models", "__pycache__"))
    init = Path("old/plyforge/__init__.py")
    init.write_text(init.read_text().replace(plyforge.__version__, "0.0.1"))
    address = ray.get_runtime_context().gcs_address
    result = run_python(
        *("-c", "from plyforge.cli.main import main; main()"),
        *("eval", 2048, "greedy", "--ray", address, "--threads", 1),
        env={**os.environ, "PYTHONPATH": "old", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"},
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert f"has Plyforge {plyforge.__version__} (source " in result.stderr
    assert "this machine has 0.0.1" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_cluster_that_does_not_answer_is_given_up(monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(head, "TIMEOUT_SECONDS", 1.0)
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"No Ray cluster answered at {address} within 1 s"):
            tiles.evaluate("2048", "random", 1, ray=address)
    with pytest.raises(ClusterError, match="refused"):
        tiles.evaluate("2048", "random", 1, ray=address)
    for mistake in ("head", "head:99999", "ray://head:10001"):
        with pytest.raises(InputError, match="usually 6379"):
            tiles.evaluate("2048", "random", 1, ray=mistake)


def test_a_silent_worker_is_replaced_and_a_silent_head_is_reported(pool, monkeypatch):
    frozen = min(worker_ids(pool))
    monkeypatch.setattr(head, "TIMEOUT_SECONDS", 3.0)
    monkeypatch.setattr(head, "PING_SECONDS", 0.1)
    os.kill(frozen, signal.SIGSTOP)
    try:
        assert frozen not in {pid for _, pid in pool.map(Teller, range(4))}
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(frozen, signal.SIGKILL)

    answered = threading.Event()
    monkeypatch.setattr(ray, "cluster_resources", answered.wait)
    with pytest.raises(ClusterError, match="has not answered"):
        list(pool.map(Teller, itertools.count()))
    answered.set()
