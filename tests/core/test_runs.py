"""The run loop, with a pretend trainer and a pretend clock."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from plyforge import ClusterError, InputError, read_metrics
from plyforge.core import runs, training
from plyforge.core.modelfile import Contents
from plyforge.core.runs import Budget


class Counter:
    now = 0.0

    def advance(self, run):
        self.now += 1
        run.games += 2**30
        run.moves += 2**40 + 1

    def take_metrics(self):
        return {"mean_score": self.now}

    def checkpoint(self):
        return Contents({"kind": "counter"}, {"now": np.array([self.now])}), None


@pytest.fixture
def trainer(monkeypatch):
    trainer = Counter()
    monkeypatch.setattr(training, "time", SimpleNamespace(perf_counter=lambda: trainer.now))
    return trainer


@pytest.mark.parametrize("save_seconds", [0.01, 2, 20])
def test_checkpoints_cost_at_most_a_twentieth_of_a_run(trainer, monkeypatch, save_seconds):
    saves = []

    def save(trainer, run):
        trainer.now += save_seconds
        saves.append(run.seconds)

    monkeypatch.setattr(training, "_save", save)
    result = training.train(trainer, runs.new_run("m", "", Budget(3600), False), lambda _: None)
    assert result.seconds == pytest.approx(3600, abs=1)
    assert len(saves) >= 5
    assert len(saves) * save_seconds <= 0.05 * trainer.now


def test_progress_and_counts_past_32_bits(trainer):
    states = []
    training.train(trainer, runs.new_run("m", "", Budget(games=2**32), False), states.append)
    assert [state.seconds_left for state in states] == [3, 2, 1, 0]
    run, _ = runs.resumed_run("m", "counter", Budget(seconds=2), False)
    assert (run.games, run.moves, run.budget) == (2**32, 2**42 + 4, Budget(seconds=6))
    assert read_metrics("m")[-1]["moves"] == 2**42 + 4


def test_a_long_chunk_shows_progress_and_ends_with_the_time(trainer):
    def endless(run):
        while True:
            trainer.now += 1
            run.tick()

    trainer.advance, states = endless, []
    result = training.train(trainer, runs.new_run("m", "", Budget(4), False), states.append)
    assert [state.fraction for state in states] == [0.25, 0.5, 0.75, 1, 1]
    assert result.seconds == 4


def test_a_run_is_saved_when_its_cluster_is_lost(trainer):
    def failing(run, advance=trainer.advance):
        if run.games:
            raise ClusterError("It is gone.")
        advance(run)

    trainer.advance = failing
    with pytest.raises(ClusterError, match=r"It is gone\. m holds the run so far"):
        training.train(trainer, runs.new_run("m", "", Budget(9), False), lambda _: None)
    assert runs.resumed_run("m", "counter", None, False)[0].games == 2**30


def test_runs_started_together_get_different_names():
    first, second = (runs.new_run(None, "td", Budget(1), False) for _ in range(2))
    with runs.claimed_name(first), runs.claimed_name(second):
        assert first.files.model != second.files.model


def test_a_log_saved_by_another_editor_is_read():
    row = '{"seconds": 1, "games": 2, "moves": 3}'
    log = Path("m.metrics.jsonl")
    log.write_bytes(f"{row}\r\n\r\n{row}".encode("utf-16"))
    assert len(read_metrics("m.safetensors")) == len(read_metrics(log)) == 2
    log.write_text(f"{row}\n[1]\n{row}\n")
    with pytest.raises(InputError, match="Line 2"):
        read_metrics("m")
