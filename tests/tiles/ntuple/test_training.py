import logging
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import plyforge
from plyforge import InputError, ModelError, ResourceError, TrainingError, TrainingInterrupted
from plyforge.core import memory, training
from plyforge.core.modelfile import read_file
from plyforge.core.runs import Budget
from plyforge.settings.td import Settings
from plyforge.tiles import Game, evaluate, load_model, train_td
from plyforge.tiles.ntuple import presets
from plyforge.tiles.ntuple.presets import choose_settings
from plyforge.tiles.ntuple.settings import learning_rates, table_memory

OUT = Path("m.safetensors")
STATE = Path("m.resume.safetensors")


def train(**options):
    defaults = {"out": OUT, "games": 200, "patterns": "2x4patt", "seed": 1, "threads": 1}
    return train_td("2048", **(defaults | options))


def resume(**options):
    return train_td("2048", **({"out": OUT, "resume": True, "threads": 1} | options))


@pytest.mark.parametrize("game", [Game("2048"), Game("2584"), Game("2584", "3x4")], ids=str)
def test_default_options_learn_on_all_threads(game):
    result = train_td(game, games=1001, threads=2)
    assert result.games == 1001
    assert result.model.parent == Path("runs")
    trained, greedy = (evaluate(game, agent, 200, seed=1) for agent in (result.model, "greedy"))
    assert trained.mean_score > 1.5 * greedy.mean_score


@pytest.mark.parametrize("size", ["2x2", "2x5", "3x3", "5x2", "4x5", "5x5"])
def test_every_size_trains_with_no_options(size):
    result = train_td(Game("2048", size), time=0.05)
    assert load_model(result.model).game.size == size
    assert result.moves > 0


def test_one_thread_and_a_seed_repeat_exactly():
    weights = [
        read_file(train(out=name, seed=seed, games=1500).model).tensors["weights"]
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert np.array_equal(weights[0], weights[1])
    assert not np.array_equal(weights[0], weights[2])


def test_the_stored_command_trains_the_same_model(cli):
    train(stages=[256], optimism=100, table_size="1MiB")
    cli(*load_model(OUT).metadata["command"].split()[1:], "--out", "again")
    assert np.array_equal(*(read_file(Path(p)).tensors["weights"] for p in (OUT, "again")))


@pytest.mark.parametrize(
    ("schedule", "alphas"),
    [
        ("constant", [1, 1, 1]),
        ("linear", [1, 0.5, 0.1]),
        ("cosine", [1, 0.5, 0.0245]),
        ("step", [1, 0.1, 0.01]),
        ("cooldown", [1, 1, 0.3]),
    ],
)
def test_schedules(schedule, alphas):
    settings = Settings("0", 4, alpha=1.0, schedule=schedule)
    assert learning_rates(settings, True)[[0, 500, 900]] == pytest.approx(alphas, abs=1e-4)


def test_a_schedule_reaches_the_kernel():
    moves = [train(out=s, method="td", schedule=s).moves for s in ("constant", "linear")]
    assert moves[0] != moves[1]


def test_a_named_method_is_plain_and_named_patterns_are_exact():
    given = {"patterns": "012345", "method": "td"}
    assert choose_settings(Game("2048"), None, given, Budget(60), 2) == Settings("012345", 16)


def test_the_default_grows_with_the_budget_and_shrinks_with_the_memory(monkeypatch):
    game = Game("2584")

    def needs(seconds, free):
        monkeypatch.setattr(presets, "available_memory", lambda: free)
        return table_memory(game, choose_settings(game, None, {}, Budget(seconds), 2))

    assert needs(5, 2**36) < needs(1800, 2**36) < needs(10**6, 2**36) + 1 <= 8 * 2**30
    assert needs(1800, 2**29) <= 2**28


def test_memory_is_announced_before_it_is_taken(caplog, monkeypatch):
    monkeypatch.setattr("plyforge.tiles.training.td_trainer.zeros", lambda *_: pytest.fail("taken"))
    with caplog.at_level(logging.INFO, "plyforge"), pytest.raises(pytest.fail.Exception):
        train(table_size="4MiB", method="tc")
    assert "12 MiB of memory" in caplog.text


def test_a_table_too_large_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    with pytest.raises(ResourceError, match=r"need 17.1 GiB.*--table-size"):
        train(patterns="01234567", method="td")
    assert not list(Path().iterdir())


def test_an_existing_model_is_kept_without_force():
    train(method="tc")
    before = OUT.read_bytes()
    with pytest.raises(InputError, match=r"--resume.*--force"):
        train(seed=2)
    assert OUT.read_bytes() == before
    train(method="td", games=50, force=True)
    assert OUT.read_bytes() != before
    assert not STATE.exists()
    assert plyforge.read_metrics(OUT)[-1]["games"] == 50


def test_resuming_keeps_the_weights_counters_totals_and_log():
    first = train(method="tc", games=1000)
    gross = read_file(STATE).tensors["coherence"][..., 1].copy()
    with Path("m.metrics.jsonl").open("a") as log:
        log.write('{"seconds": 99, "games": 9999, "moves": 99999999}\n{"seconds": 1')
    second = resume(games=10)
    assert second.games == 1010
    assert second.moves - first.moves > 10 * 400  # as a trained player's games are long
    assert (read_file(STATE).tensors["coherence"][..., 1] >= gross).all()
    assert [row["games"] for row in plyforge.read_metrics(OUT)][-2:] == [1000, 1010]


def test_resuming_refuses_what_cannot_work():
    train(method="tc")
    before = OUT.read_bytes()
    with pytest.raises(InputError, match="has used its budget"):
        resume()
    with pytest.raises(InputError, match="--patterns 0123,4567, which cannot change"):
        resume(games=1, patterns="5x4patt")
    with pytest.raises(ModelError, match="for 2048 on 4x4, not 2584 on 4x4"):
        train_td("2584", out=OUT, resume=True, games=1)
    train(out="other", method="tc")
    Path("other.resume.safetensors").replace(STATE)
    with pytest.raises(ModelError, match="another run"):
        resume(games=1)
    STATE.write_bytes(STATE.read_bytes()[:5000])
    with pytest.raises(ModelError, match=r"m\.resume\.safetensors is cut short"):
        resume(games=1)
    assert OUT.read_bytes() == before


def test_ctrl_c_saves_and_resume_finishes_the_budget():
    with pytest.raises(TrainingInterrupted) as stopped:
        train(games=6000, progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert 0 < stopped.value.result.games < 6000
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert resume().games == 6000


@pytest.mark.parametrize("alpha", [3, 1e6])
def test_divergence_stops_training_and_keeps_the_checkpoint(alpha):
    train(method="td")
    before = OUT.read_bytes()
    with pytest.raises(TrainingError, match=r"diverged.*holds the last good checkpoint"):
        resume(games=10**6, alpha=alpha)
    assert OUT.read_bytes() == before


def test_checkpoints_are_written_while_training(monkeypatch):
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)

    def crash_once_saved(_):
        if OUT.exists():  # before the save that this crash causes
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        train(games=10**6, method="td", progress=crash_once_saved)
    assert evaluate("2048", OUT, 50, seed=1).mean_score > 3000


def test_changing_the_method_on_resume_takes_that_methods_rate():
    train(method="tc")
    resume(games=1, method="td")
    assert '"alpha": 0.1,' in load_model(OUT).metadata["settings"]


def test_resuming_keeps_the_board_and_odds_that_are_not_given(cli):
    game = Game("2584", "3x3", "1:0.75,3:0.25")
    train_td(game, out=OUT, games=5)
    for option in (("--size", "3x3"), ("--spawn", "1:0.75,3:0.25"), ()):
        assert cli("train", "td", 2584, "--resume", "--out", OUT, "--games", 1, *option).status == 0
        assert load_model(OUT).game == game


def test_a_second_run_cannot_write_to_the_same_file():
    def start_another(_):
        with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="Another") as refusal:
            pool.submit(train).result()
        refusals.append(refusal)

    refusals = []
    assert train(progress=start_another).games == 200
    assert refusals


def test_coherence_sums_that_are_half_written_give_no_huge_step(monkeypatch):
    """As one thread can find them while another is between its two writes."""

    def half_written(shape):
        sums = np.zeros(shape, np.float32)
        sums[..., 0] = 1
        return sums

    monkeypatch.setattr("plyforge.tiles.training.td_trainer.touched_table", half_written)
    train(method="tc", value="score")
    assert np.abs(load_model(OUT).weights).max() < 1e6


def test_a_forced_run_that_fails_leaves_the_old_log():
    train()
    rows = plyforge.read_metrics(OUT)
    with pytest.raises(TrainingError, match="Nothing was saved"):
        train(force=True, alpha=100)
    assert plyforge.read_metrics(OUT) == rows


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_a_resumed_run_lets_go_of_its_files():
    train(method="tc")
    maps = []
    resume(games=1, progress=lambda _: maps.append(Path("/proc/self/maps").read_text()))
    assert str(Path.cwd()) not in maps[0]


def test_threads_that_save_up_their_updates_learn_as_much_per_game():
    options = {"patterns": "4x5patt", "method": "td", "alpha": 0.1, "games": 3000}
    alone, together = (
        evaluate("2048", train(out=f"{threads}", threads=threads, **options).model, 500, seed=1)
        for threads in (1, 2)
    )
    assert together.mean_score == pytest.approx(alone.mean_score, rel=0.2)


def test_the_first_command_resumes_its_own_run():
    train(preset="small", table_size="1MiB")
    assert train(preset="small", table_size="1MiB", resume=True).games == 400
    assert load_model(OUT).metadata["command"].endswith("; then --resume --games 200")
