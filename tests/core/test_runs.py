"""The run loop, with a pretend trainer and a pretend clock."""

import contextlib
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from plyforge import ClusterError, InputError, TrainingInterrupted, read_metrics
from plyforge.core import runs, training
from plyforge.core.modelfile import Contents
from plyforge.core.runs import Budget

TOTALS = ("seconds", "games", "moves")
ENDLESS = Budget(1e6)  # for a run that Ctrl-C ends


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
            trainer.now += 1
            raise ClusterError("It is gone.")
        advance(run)

    trainer.advance = failing
    with pytest.raises(ClusterError, match=r"It is gone\. m holds the run so far"):
        training.train(trainer, runs.new_run("m", "", Budget(9), False), lambda _: None)
    assert runs.resumed_run("m", "counter", None, False)[0].games == 2**30
    assert read_metrics("m")[-1]["seconds"] == 2


def logged(trainer, chunks, budget, resume=False):
    """The log after chunks of (seconds, games, moves). A score of 7 marks a row of few games."""
    pending, games = list(chunks), []

    def advance(run):
        seconds, played, moves = pending.pop(0)
        trainer.now += seconds
        run.games, run.moves = run.games + played, run.moves + moves
        games.append(played)
        if not pending and budget == ENDLESS:
            signal.raise_signal(signal.SIGINT)

    def take_metrics():
        played, games[:] = sum(games), []
        score = 1000 if played >= training.ROW_GAMES else 7
        return {"mean_score": score, "generation": len(chunks) - len(pending)}

    trainer.advance, trainer.take_metrics = advance, take_metrics
    if resume:
        run, _ = runs.resumed_run("m", "counter", budget, False)
    else:
        run = runs.new_run("m", "", budget, False)
    with pytest.raises(TrainingInterrupted) if budget == ENDLESS else contextlib.nullcontext():
        training.train(trainer, run, lambda _: None)
    rows = read_metrics("m")
    assert [rows[-1][key] for key in TOTALS] == [round(run.seconds, 3), run.games, run.moves]
    return rows


def test_a_row_waits_for_games_and_moves(trainer):
    rows = logged(trainer, [(1, 0, 0), (1, 50, 200), (1, 0, 0), (1, 50, 200)] * 4, Budget(16))
    figures = [(row["games"], row["moves_per_second"], row["mean_score"]) for row in rows]
    assert figures == [(games, 100, 1000) for games in (100, 200, 300, 400)]


def test_a_run_looks_live_and_shows_its_speed_while_its_first_row_waits(trainer):
    log, seen = Path("m.metrics.jsonl"), []

    def progress(state):
        seen.append((log.stat().st_mtime > 1, log.read_text(), state.figures["moves_per_second"]))
        os.utime(log, (1, 1))

    training.train(trainer, runs.new_run("m", "", Budget(3), False), progress, row_games=2**40)
    assert seen == [(True, "", 2**40 + 1)] * 3


@pytest.mark.parametrize("budget", [Budget(4.125), Budget(games=4200)])
def test_the_last_row_of_a_budget_is_not_the_shortest(trainer, budget):
    rows = logged(trainer, [(1, 1000, 5000)] * 4 + [(0.125, 200, 625)], budget)
    assert [row["games"] for row in rows] == [1000, 2000, 3000, 4200]


@pytest.mark.parametrize("last", [(0.004, 3, 9000), (5, 0, 0)])
def test_a_few_last_games_change_only_the_counts(trainer, last):
    rows = logged(trainer, [(1, 100, 500), (1, 100, 500), last], ENDLESS)
    figures = [(row["generation"], row["moves_per_second"], row["mean_score"]) for row in rows]
    assert figures == [(1, 500, 1000), (3, 500, 1000)]


def test_a_resume_adds_no_figures_from_a_few_games(trainer):
    old = logged(trainer, [(1, 100, 500)], Budget(1))
    *kept, added = logged(trainer, [(1, 3, 9)], Budget(1), resume=True)
    assert kept == old
    assert added.keys() == {*TOTALS, "generation"}
    rows = logged(trainer, [(1, 3, 100), (1, 97, 900), (2, 100, 1000)], Budget(4), resume=True)
    assert [(row["moves_per_second"], row["mean_score"]) for row in rows[2:]] == [(500, 1000)] * 2


@pytest.mark.parametrize(("moves", "speed"), [(0, None), (2, 0.2), (51, 5)])
def test_a_short_run_has_one_row_and_its_speed_is_never_zero(trainer, moves, speed):
    (row,) = logged(trainer, [(10, 1, moves)], Budget(10))
    assert (row.get("moves_per_second"), row["mean_score"]) == (speed, 7)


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
