import numpy as np
import pytest

from plyforge import InputError, TrainingError, read_metrics
from plyforge.amazons import Position, match, train_evaluator
from plyforge.amazons.evaluation.batch import NOBODY
from plyforge.amazons.evaluation.models import (
    evaluator_contents,
    evaluator_path,
    initial_weights,
    load_evaluator,
)
from plyforge.amazons.mechanics import coded_square
from plyforge.amazons.training.count_learner import CountLearner
from plyforge.amazons.training.selfplay import SelfPlay
from plyforge.amazons.training.square_learner import SquareLearner
from plyforge.core.modelfile import read_metadata, save_file

from amazons_values import describe_positions, values_of
from reference.amazons import random_position

QUICK = {"size": 6, "games": 96, "nodes": 100, "seed": 1}


@pytest.mark.parametrize(("kind", "model"), [(CountLearner, "learned"), (SquareLearner, "best")])
def test_the_gradients_are_those_of_the_kernels_values(kind, model):
    weights, chance = load_evaluator(model), np.random.default_rng(1)
    examples = SelfPlay(weights, 300, seed=1).play((6, 0), lambda: None)
    examples["target"] = chance.uniform(-1, 1, len(examples))
    learner = kind(weights)
    learner.parts = {name: part.astype(float) for name, part in learner.parts.items()}
    rows = learner.rows_of(examples)
    used = examples[examples["is_played"] > 0] if kind is CountLearner else examples
    values, targets = np.clip(values_of(weights, used), -1 + 2e-6, 1 - 2e-6), used["target"]
    loss, gradients = learner.loss_and_gradients(rows)
    entropy = (1 + targets) * np.log((1 + values) / 2) + (1 - targets) * np.log((1 - values) / 2)
    assert loss == pytest.approx(-entropy.mean() / 2, rel=1e-3)
    for name, gradient in gradients.items():
        nudge = 1e-8 * chance.standard_normal(gradient.shape)
        learner.parts[name] += nudge
        change = learner.loss_and_gradients(rows)[0] - loss
        learner.parts[name] -= nudge
        assert change == pytest.approx((gradient * nudge).sum(), rel=2e-2)


@pytest.mark.kernels
def test_self_play_ends_with_a_win_for_the_last_mover():
    examples = SelfPlay(load_evaluator("classic"), 300, seed=1).play((6, 0), lambda: None)
    targets = examples["target"][examples["is_played"] > 0]
    assert len(examples) > 2 * len(targets) > 30
    assert targets[-1] > 0.9 > -0.9 > targets[-2]


def test_a_landings_target_is_the_value_after_its_best_arrow():
    weights = load_evaluator("classic")
    examples = SelfPlay(weights, 300, seed=1).play((5, 0), lambda: None)
    for example in examples[examples["shooter"] != NOBODY]:
        state, landed = example["state"], Position.from_state(example["state"])
        square = coded_square(state["amazons"][1 - state["turn"], example["shooter"] - 4])
        pieces = landed.size, landed.white, landed.black
        shot = [
            Position(*pieces, {*landed.arrows, at}, landed.turn) for at in landed.landings(square)
        ]
        assert example["target"] == pytest.approx(describe_positions(weights, shot)[1].min())


@pytest.mark.parametrize("init", ["classic", "learned", "best"])
def test_a_run_starts_with_the_values_of_its_init(init):
    positions = [random_position(seed, 6, 0.3) for seed in range(9)]
    model = train_evaluator(6, init=init, games=1, nodes=1).model
    new, old = (describe_positions(load_evaluator(str(m)), positions)[1] for m in (model, init))
    assert new == pytest.approx(old, abs=1e-5)
    origin = read_metadata(evaluator_path(init))["command"]
    assert read_metadata(model)["command"].startswith(f"{origin}; then plyforge train")
    with pytest.raises(InputError, match=r"--init best is of the preset squares.*--preset classic"):
        train_evaluator(6, init="best", preset="classic", games=1)


def test_tuning_beats_the_first_guess(tmp_path):
    save_file(tmp_path / "guess", evaluator_contents(initial_weights()))
    model = train_evaluator(6, preset="classic", games=1500, nodes=200, seed=1).model
    agents = (f"mcts:nodes=200,endgame=off,model={path}" for path in (model, "guess"))
    assert match(*agents, 200, size=6, seed=1).score > 0.55


def test_the_result_does_not_depend_on_threads():
    one, two = (
        load_evaluator(str(train_evaluator(threads=threads, **QUICK).model)) for threads in (1, 2)
    )
    assert one.phases[:, -1].any()
    assert all(np.array_equal(*parts) for parts in zip(one, two, strict=True))


def test_a_run_trains_resumes_and_plays(cli):
    train = ("train", "evaluator", "amazons", "--out", "e.safetensors", "--games", 32, "--json")
    assert cli(*train, "--nodes", 50).json["games"] == 32
    assert cli(*train).status == 2
    assert cli(*train, "--resume").json["games"] == 64
    assert [row["games"] for row in read_metrics("e.safetensors")] == [32, 64]
    assert cli("info", "e.safetensors", "--json").json["settings"]["nodes"] == 50
    agent = "mcts:nodes=99,model=e.safetensors"
    assert cli("advise", "amazons", "start", "--size", 5, "--agent", agent, "--json").json["best"]
    with pytest.raises(InputError, match="cannot change"):
        train_evaluator(out="e.safetensors", resume=True, games=1, preset="classic")


@pytest.mark.usefixtures("eager_log")
def test_a_row_rests_on_several_rounds_of_games():
    rows = read_metrics(train_evaluator(5, games=256, nodes=10, seed=1, threads=1).model)
    assert [row["games"] for row in rows] == [128, 256]
    assert all(row["loss"] and row["moves_per_second"] for row in rows)


def test_a_round_of_games_ends_when_the_time_is_up():
    assert train_evaluator(6, time=1e-6, nodes=100, threads=1).games == 1


@pytest.mark.parametrize(("games", "learned"), [(8, False), (96, True)])
def test_a_run_too_short_to_learn_says_so(games, learned, caplog):
    with caplog.at_level("INFO", "plyforge"):
        weights = load_evaluator(str(train_evaluator(**QUICK | {"games": games}).model))
    assert weights.phases[:, -1].any() == learned
    assert ("weights are unchanged" in caplog.text) != learned


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_keeps_the_last_checkpoint(monkeypatch):
    model = train_evaluator(**QUICK).model
    before = model.read_bytes()
    monkeypatch.setattr(SquareLearner, "RATE", 1e9)
    with pytest.raises(TrainingError, match="last good checkpoint"):
        train_evaluator(out=model, resume=True, games=200)
    assert model.read_bytes() == before


def test_a_resumed_run_ends_as_an_unbroken_one_does():
    def stop_half_way(progress):
        if progress.figures["games"] > 100:
            raise KeyboardInterrupt

    options = QUICK | {"games": 192}
    with pytest.raises(KeyboardInterrupt):
        train_evaluator(out="broken", progress=stop_half_way, **options)
    train_evaluator(out="broken", resume=True)
    train_evaluator(out="whole", **options)
    parts = zip(load_evaluator("broken"), load_evaluator("whole"), strict=True)
    assert all(np.array_equal(*pair) for pair in parts)
