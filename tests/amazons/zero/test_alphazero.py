import gc
import itertools
import json
import signal
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

import plyforge
from plyforge import (
    InputError,
    ModelError,
    ResourceError,
    TrainingError,
    TrainingInterrupted,
    amazons,
)
from plyforge.amazons import Position, read_examples, train_alphazero
from plyforge.amazons.arena.openings import openings
from plyforge.amazons.mechanics import square_code
from plyforge.amazons.zero import trainer, workers
from plyforge.amazons.zero.examples import EXAMPLE, as_arrays
from plyforge.amazons.zero.learner import Learner
from plyforge.amazons.zero.models import bundled_path, load_zero_model
from plyforge.amazons.zero.torch_network import ResidualTrunk, load_weights, move_log_priors
from plyforge.core import memory
from plyforge.core.elo import Pairs
from plyforge.core.modelfile import Contents, read_file, save_file

from reference.amazons import random_position
from reference.zero import random_model

TINY = {"preset": "small", "sims": 4, "iteration_games": 4, "seed": 1, "threads": 1}


class Trunk(torch.nn.Sequential):
    def __init__(self):
        super().__init__(torch.nn.Conv2d(32, 5, 3, padding=1), torch.nn.BatchNorm2d(5))

    def forward(self, planes):
        return super().forward(planes.view(len(planes), -1).view(planes.shape))


@pytest.fixture(autouse=True)
def _one_quick_opponent(request, monkeypatch):
    if "cli" not in request.fixturenames:
        monkeypatch.setattr(trainer, "OPPONENTS", {"random": "random"})


def tensors(path):
    return {name: tensor.copy() for name, tensor in read_file(Path(path)).tensors.items()}


@pytest.mark.parametrize(("blocks", "channels"), [(5, 32), (3, 48), (4, 64)])
def test_a_grown_network_answers_as_the_small_one_and_all_of_it_learns(blocks, channels):
    small = load_zero_model(bundled_path(6))
    run = train_alphazero(6, games=4, **TINY)
    examples = read_examples(run.model, count=16)
    same, grown = Learner((3, 32), 6, "cpu"), Learner((blocks, channels), 6, "cpu")
    for learner in (same, grown):
        learner.start_from(small.tensors)
    planes = torch.from_numpy(examples.planes)
    torch.testing.assert_close(grown.average(planes), same.average(planes), atol=1e-3, rtol=1e-4)

    for _ in range(3):
        grown.step(examples, 0.001, 1.0)
    for name, weight in grown.network.named_parameters():
        assert weight.grad[-16:].any(), name


def test_init_grows_the_network_to_the_shape_that_is_asked_for():
    options = {**TINY, "preset": None, "blocks": 4, "channels": 48}
    path = train_alphazero(6, init="best", games=4, learning_rate=1e-9, **options).model
    model = load_zero_model(path)
    assert (model.blocks, model.channels) == (4, 48)
    start = Position.start(6)
    grown, small = (amazons.make_agent(f"zero:model={name},sims=1", 6) for name in (path, "best"))
    found, expected = (agent.analyse(start).moves[0].probabilities for agent in (grown, small))
    assert found == pytest.approx(expected, rel=0.02)


def test_the_loop_learns_who_wins_and_what_to_play():
    options = {"iteration_games": 32, "arena_games": 0, "reuse": 6, "learning_rate": 0.01}
    model = train_alphazero(5, games=384, preset="small", seed=1, threads=1, **options).model
    bare = amazons.make_agent(f"zero:model={model},sims=1", 5)  # no search: the network alone
    result = amazons.match(bare, "random", 100, size=5, opening=0, adjudicate=True, seed=1)
    assert result.score >= 0.85  # untrained, it wins about a quarter

    values, margins = [], []
    for position in itertools.islice(openings(Position.start(5), 7, 1), 50):
        (entry,), ending = bare.analyse(position).moves, amazons.solve(position, nodes=20_000)
        if entry.probabilities and ending:
            values.append(entry.value)
            margins.append(ending.margin)
    assert len(values) >= 25
    assert np.corrcoef(values, margins)[0, 1] >= 0.65

    # Nothing in the network is symmetric, so only the examples can have taught it this.
    position = Position.start(5).play("b1-b3/d3")
    favourites = [
        {entry.move for entry in bare.analyse(position.transform(symmetry), count=20).moves}
        for symmetry in range(8)
    ]
    for symmetry, found in enumerate(favourites):
        assert len({move.transform(symmetry, 5) for move in favourites[0]} & found) >= 7


def test_training_sees_the_priors_that_the_search_uses_over_legal_moves_only():
    position, model = random_position(3, 5, filled=0.3), random_model(5)
    save_file(Path("m"), model.contents())
    entries = amazons.advise(position, "zero:model=m,sims=1", count=10_000).moves[::3][:8]
    stored = np.zeros(1, EXAMPLE)
    stored["state"] = position.to_state()
    stored["moves"] = [[square_code(square) for square in entry.move] for entry in entries]
    arrays = vars(as_arrays(stored, 5, np.zeros(1, np.int64)))
    batch = {name: torch.from_numpy(array) for name, array in arrays.items()}
    network = Learner((1, 16), 5, "cpu").network
    load_weights(network, model.tensors)
    priors = move_log_priors(network(batch["planes"])[0], batch).exp().detach()
    np.testing.assert_allclose(priors[0], [entry.probabilities for entry in entries], rtol=1e-3)


def test_pytorch_and_the_compiled_network_agree():
    model, stored = random_model(6, 2, 32), np.zeros(3, EXAMPLE)
    stored["state"] = np.concatenate([random_position(seed, 6).to_state() for seed in range(3)])
    planes = amazons.zero.planes.planes_of(stored["state"].copy(), 6)
    found = []
    for evaluate in (model.inference(), model.inference(ResidualTrunk(2, 32))):
        rows, values = np.zeros((3, 36, 48), "f4"), np.zeros((3, 2), "f4")
        evaluate(planes, rows, values)
        found.append(np.concatenate([(rows * planes[..., :1]).ravel(), values.ravel()]))
    np.testing.assert_allclose(*found, atol=1e-3)


def test_a_larger_batch_takes_fewer_steps_over_as_many_examples(monkeypatch):
    steps, step = [], Learner.step

    def counted(self, batch, *rates):
        steps[-1].append(len(batch.planes))
        return step(self, batch, *rates)

    monkeypatch.setattr(Learner, "step", counted)
    for batch in (8, 32):
        steps.append([])
        train_alphazero(4, out=str(batch), games=4, reuse=32, batch=batch, **TINY)
    assert [{*sizes} for sizes in steps] == [{8}, {32}]
    assert sum(steps[0]) == sum(steps[1])


@pytest.mark.parametrize("phase", ["_play", "_train", "_gate", "_rate"])
def test_ctrl_c_and_resume_give_what_an_unbroken_run_does(monkeypatch, phase):
    train_alphazero(4, out="whole", games=12, reuse=9, **TINY)
    work = getattr(trainer.AlphaZeroTrainer, phase)

    def interrupted_in_the_last_iteration(self, *arguments):
        for _ in work(self, *arguments):
            if self.iteration == 2:
                signal.raise_signal(signal.SIGINT)
            yield

    with monkeypatch.context() as patch:
        patch.setattr(trainer.AlphaZeroTrainer, phase, interrupted_in_the_last_iteration)
        with pytest.raises(TrainingInterrupted) as stopped:
            train_alphazero(4, out="parts", games=12, reuse=9, **TINY)
    assert stopped.value.result.games == 8
    assert train_alphazero(out="parts", resume=True, **TINY).games == 12
    for suffix in ("", ".resume.safetensors"):
        whole, parts = tensors("whole" + suffix), tensors("parts" + suffix)
        if suffix:
            assert any(name.startswith("optimiser") for name in whole)
            whole["examples"], parts["examples"] = (
                each["examples"].view(EXAMPLE)["policy"] for each in (whole, parts)
            )
        np.testing.assert_equal(whole, parts)


def test_games_do_not_depend_on_the_threads():
    for threads in (1, 2):
        train_alphazero(5, out=f"on{threads}", games=4, **TINY | {"threads": threads})
    np.testing.assert_equal(vars(read_examples("on1")), vars(read_examples("on2")))


@pytest.mark.parametrize("search", ["gumbel", "puct"])
def test_the_window_keeps_the_last_iterations_and_reads_as_arrays(search):
    model = train_alphazero(5, games=20, window=2, search=search, **TINY).model
    examples = read_examples(model)
    assert set(examples.iteration) == {3, 4}
    assert examples.planes.shape == (len(examples), 32, 5, 5)
    np.testing.assert_allclose(examples.policy.sum(axis=1), 1, rtol=1e-5)
    assert np.take_along_axis(examples.legal_arrows, examples.moves[..., 2:], 2).all()
    assert np.corrcoef(examples.margin, examples.owners.sum(axis=(1, 2)))[0, 1] > 0.3
    mirrored = read_examples(model, count=3, symmetry=1)
    np.testing.assert_allclose(mirrored.planes, examples.planes[-3:, :, :, ::-1])


def test_a_contest_is_scored_for_its_first_player():
    def score(*names):
        rankers = (workers.agent_ranker(amazons.make_agent(name, 5), 1) for name in names)
        return workers.play_pairs(*rankers, 5, [[n] for n in range(8)]).score

    assert score("greedy", "random") > 0.75 > 0.25 > score("random", "greedy")


@pytest.mark.parametrize("wins", [True, False])
def test_the_arena_decides_which_network_is_saved(monkeypatch, wins):
    monkeypatch.setattr(workers, "play_pairs", lambda *_: Pairs(won=wins, lost=not wins))
    train_alphazero(4, out="m", games=4, **TINY)
    saved, trained = tensors("m"), tensors("m.resume.safetensors")
    assert np.array_equal(saved["policy.weight"], trained["average.policy.weight"]) == wins


def test_bootstrapping_takes_the_engines_games_first_and_is_recorded(monkeypatch):
    taught = []
    player = trainer.AgentPlayer
    monkeypatch.setattr(trainer, "AgentPlayer", lambda a, n: taught.append(n > 1) or player(a, n))
    model = train_alphazero(5, games=16, bootstrap=True, **TINY).model
    assert sum(taught) == 2
    assert "--bootstrap-share 0.5 " in read_file(model).metadata["command"]
    assert np.isfinite(read_examples(model).policy).all()


def test_a_users_module_trains_resumes_and_plays(monkeypatch):
    monkeypatch.setattr(trainer, "UsersTrunk", Trunk, raising=False)
    name, options = f"{trainer.__name__}:UsersTrunk", TINY | {"preset": None}
    train_alphazero(4, out="m", games=4, network=Trunk(), **options)
    with pytest.raises(ModelError, match="network=package"):
        amazons.make_agent("m", 4)
    train_alphazero(out="m", games=4, network=name, resume=True)
    assert load_zero_model(Path("m")).module == "Trunk"
    for out in ("a", "b"):
        train_alphazero(4, out=out, games=4, network=name, **options)
    np.testing.assert_equal(tensors("a"), tensors("b"))
    start = Position.start(4)
    assert amazons.advise(start, f"zero:model=m,network={name},sims=9").best in start.legal_moves()
    with pytest.raises(InputError, match="do not fit"):
        amazons.make_agent("zero:model=m,network=torch.nn:Identity", 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": torch.nn.Flatten()}, r"gave \[2, 512\]"),
        ({"network": torch.nn.Conv2d(3, 3, 1)}, "failed with RuntimeError"),
        ({"network": len}, "not a network"),
        ({"network": "nothing"}, "package.module:object"),
        ({"channels": 20}, "multiple of 16"),
        ({"device": "abacus"}, "not a device"),
        ({"device": "cuda:99"}, "finds no device"),
        ({"window": 0}, "window must be"),
        ({"window": 10**4, "iteration_games": 10**6}, "memory"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, message):
    with pytest.raises(plyforge.PlyforgeError, match=message):
        train_alphazero(4, **options)
    assert not list(Path().iterdir())


def test_a_bad_resume_or_a_diverging_loss_leaves_the_checkpoint():
    train_alphazero(4, out="m", games=4, **TINY)
    files = [Path("m"), Path("m.resume.safetensors")]
    good = [path.read_bytes() for path in files]
    again = {"out": "m", "games": 40, "resume": True, "threads": 1}
    with pytest.raises(ModelError, match="on 4x4, not on 6x6"):
        train_alphazero(6, **again)
    with pytest.raises(InputError, match="--blocks 2, which cannot change"):
        train_alphazero(blocks=3, **again)
    for games in (1, 40):  # with one, the only step is the one that diverges
        with pytest.raises(TrainingError, match=r"diverged.*m holds the last good checkpoint"):
            train_alphazero(learning_rate=1e9, **again | {"games": games})
    assert [path.read_bytes() for path in files] == good

    in_examples, in_weights = bytearray(good[1]), bytearray(good[1])
    in_examples[-100] ^= 1
    in_weights[len(good[1]) // 2] ^= 1
    for damaged in (good[1][:-100], in_examples, in_weights):
        files[1].write_bytes(damaged)
        for attempt in (lambda: train_alphazero(**again), lambda: read_examples("m")):
            with pytest.raises(ModelError, match=r"m\.resume\.safetensors is cut short or damaged"):
                attempt()
        assert files[0].read_bytes() == good[0]
    files[1].unlink()
    assert train_alphazero(**again | {"games": 4}).games == 8


def test_a_resume_never_reshapes_the_network():
    train_alphazero(4, out="m", games=4, **TINY)
    Path("m.resume.safetensors").unlink()
    stored = read_file(Path("m"))
    settings = json.loads(stored.metadata["settings"]) | {"blocks": 1}
    metadata = {**stored.metadata, "settings": json.dumps(settings)}
    save_file(Path("m"), Contents(metadata, tensors("m")))
    with pytest.raises(InputError, match="weights do not fit"):
        train_alphazero(out="m", games=4, resume=True, threads=1)


def test_a_batch_that_memory_cannot_hold_is_refused_before_any_game(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 1 << 30)
    with pytest.raises(ResourceError, match="--batch"):
        train_alphazero(10, games=4, batch=4096, device="cpu", **TINY | {"preset": "large"})


@pytest.mark.usefixtures("eager_log")
def test_a_row_waits_for_the_end_of_an_iteration(monkeypatch):
    steps = itertools.count(step=0.6 * trainer.CHUNK_SECONDS)  # so that a chunk is one step
    monkeypatch.setattr(trainer, "time", SimpleNamespace(perf_counter=lambda: next(steps)))
    rows = plyforge.read_metrics(train_alphazero(4, games=13, **TINY).model)
    assert [(row["games"], row["iteration"]) for row in rows] == [(4, 1), (8, 2), (13, 4)]
    assert all(row["loss"] and row["moves_per_second"] for row in rows)
    assert "elo_random" in rows[-1]


def test_a_run_without_an_arena_is_rated_in_as_many_games(monkeypatch):
    pairs = []

    def play_pairs(first, second, size, seeds):
        pairs.extend(seeds)
        return Pairs(split=len(seeds))

    monkeypatch.setattr(workers, "play_pairs", play_pairs)
    train_alphazero(4, games=96, **TINY | {"iteration_games": 96, "arena_games": 0})
    assert len(pairs) == 96 // 8 // 2


def test_the_command_trains_and_its_run_can_be_plotted(cli):
    options = ["--size", 4, "--games", 8, "--preset", "small", "--threads", 1]
    result = cli("train", "alphazero", "amazons", *options, "--json").json
    assert result["games"] == 8
    logged = {key for row in plyforge.read_metrics(result["model"]) for key in row}
    assert {"loss", "loss_policy", "elo_random", "elo_greedy", "elo_mcts", "elo_best"} <= logged
    assert cli("plot", result["model"], "--out", "run.svg").status == 0
    assert "Elo against fixed opponents" in Path("run.svg").read_text()
    again = cli("train", "alphazero", "amazons", "--out", result["model"], "--resume", "--games", 2)
    assert "plyforge match amazons" in again.err


def test_finished_workers_are_freed_without_the_garbage_collector(monkeypatch):
    alive, counts, make = weakref.WeakSet(), [], workers.TreeBatch

    def counted(*arguments):
        alive.add(trees := make(*arguments))
        counts.append(len(alive))
        return trees

    monkeypatch.setattr(workers, "TreeBatch", counted)
    gc.disable()
    try:
        train_alphazero(5, out="m", games=16, **TINY)
    finally:
        gc.enable()
    assert len(counts) > 8
    assert max(counts) == 1
