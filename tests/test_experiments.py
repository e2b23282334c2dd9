"""Groups of seeds, their plots and tests, tables for a spreadsheet, and progress bars."""

import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import plyforge
from plyforge import InputError, TrainingInterrupted, tiles
from plyforge.core import plots
from plyforge.core.groups import members
from plyforge.core.modelfile import read_metadata
from plyforge.core.statistics import difference_interval

SMALL = {"games": 200, "patterns": "0123,4567,0145,1256", "method": "td", "threads": 1}
FLAGS = [f"--{name}={value}" for name, value in SMALL.items()]


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [*csv.DictReader(file)]


def weights_of(path):
    return tiles.load_model(path).weights.tobytes()


def test_two_settings_are_trained_drawn_and_compared(cli):
    for name, alpha in (("slow", 0.001), ("fast", 0.1)):
        flags = f"--alpha={alpha}", "--seeds=3", "--seed=5", f"--out={name}", "--json"
        runs = cli("train", "td", "2048", *FLAGS, *flags).json["runs"]
    assert [run["model"] for run in runs] == [f"fast.seed{n}.safetensors" for n in (1, 2, 3)]
    alone = tiles.train_td("2048", alpha=0.1, seed=6, **SMALL).model
    assert weights_of(alone) == weights_of(runs[1]["model"]) != weights_of(runs[0]["model"])

    test = "compare", "2048", "slow", "fast", "--games=50", "--seed=1"
    slow, fast = cli(*test, "--json", "--csv=table.csv", "--plot=both.png").json["agents"]
    means = [tiles.evaluate("2048", run["model"], 50, seed=1).mean_score for run in runs]
    assert fast["run_scores"] == means
    assert fast["mean_score_ci95"] == pytest.approx(
        stats.ttest_1samp(means, 0).confidence_interval(), rel=1e-3
    )
    assert fast["difference"] == pytest.approx(np.mean(means) - slow["mean_score"])
    assert fast["difference_ci95"] == [*difference_interval(means, slow["run_scores"])]
    assert float(rows_of("table.csv")[1]["difference_ci95_low"]) == fast["difference_ci95"][0]
    assert "exists" in cli(*test, "--csv=table.csv").err
    assert cli("eval", "2048", "fast", *test[4:], "--json").json["run_scores"] == means

    assert cli("plot", "slow", "fast", "--out=logs.csv").status == 0
    logged = [(row["group"], row["games"]) for row in rows_of("logs.csv")]
    assert logged.count(("fast", "200")) == logged.count(("slow", "200")) == 3
    assert cli("plot", "slow", "fast", "--x=games", "--out=curves.png").status == 0
    assert Path("curves.png").read_bytes() == Path("both.png").read_bytes()
    assert "has a log" in cli("compare", "2048", "random", "greedy", "--plot=none.png").err


def test_a_match_and_a_tournament_become_tables(cli):
    common = "amazons", "greedy", "random", "--size=5", "--games=2", "--json"
    match = cli("match", *common, "--csv=match.csv").json
    assert [(row["agents_2"], int(row["wins_1"])) for row in rows_of("match.csv")] == [
        ("random", match["wins"][0])
    ]
    ranked = cli("tournament", *common, "--csv=ranks.csv").json["agents"]
    assert [float(row["elo"]) for row in rows_of("ranks.csv")] == [each["elo"] for each in ranked]


def test_a_band_is_the_interval_over_the_seeds():
    for number, score in enumerate((100, 200, 600), 1):
        Path(f"group.seed{number}.safetensors").touch()
        row = '{{"seconds": {0}, "games": {0}, "moves": {0}, "mean_score": {1}}}\n'.format
        Path(f"group.seed{number}.metrics.jsonl").write_text(row(1, score) + row(number + 1, score))
    axes = plots.curves_figure(["group"], "games").axes[0]
    assert axes.lines[0].get_ydata() == pytest.approx(300)
    corners = axes.collections[0].get_paths()[0].vertices
    low, high = stats.ttest_1samp([100, 200, 600], 0).confidence_interval()
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx(
        [1, low, 2, high], rel=1e-3
    )


def test_smoothing_keeps_a_straight_line_and_leaves_out_what_is_no_number():
    scores = [*range(0, 3000, 3)]
    scores[:2] = np.nan, np.inf
    rows = (
        {"seconds": at, "games": at, "moves": at, "mean_score": scores[at]} for at in range(1000)
    )
    Path("line.metrics.jsonl").write_text("\n".join(map(json.dumps, rows)))
    smoothed = plots.curves_figure(["line.safetensors"], "games").axes[0].lines[1]
    assert smoothed.get_ydata() == pytest.approx(scores[2:])


@pytest.mark.parametrize(("first", "scale"), [(0.36, "linear"), (30, "log")])
def test_losses_get_a_log_scale_only_if_they_span_one(first, scale):
    losses = enumerate(np.linspace(first, 0.3, 10))
    rows = ({"seconds": at, "games": at, "moves": at, "loss": loss} for at, loss in losses)
    Path("fit.metrics.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert plots.curves_figure(["fit.safetensors"], "games").axes[0].get_yscale() == scale


def test_the_difference_across_seeds_is_welchs():
    first, second = np.random.default_rng(1).normal(0, [[1], [5]], (2, 40))
    expected = stats.ttest_ind(first, second[:25], equal_var=False).confidence_interval()
    assert difference_interval(first, second[:25]) == pytest.approx(expected, rel=0.01)
    assert difference_interval([1], [2]) is None


def stopping_after(number, trainer=tiles.train_td):
    def train(*arguments, **options):
        result = trainer(*arguments, **options)
        if f"seed{number}" in result.model.name:
            raise TrainingInterrupted(result)
        return result

    return train


def test_a_stopped_group_is_finished_with_runs_that_are_alike(caplog):
    def trained(stop=0, **options):
        group = {"seeds": 3, "out": "group", **SMALL} | options
        if stop:
            with pytest.raises(TrainingInterrupted):
                plyforge.train_seeds(stopping_after(stop), "2048", **group)
        else:
            plyforge.train_seeds(tiles.train_td, "2048", **group)
        runs = [read_metadata(path) for path in members("group")]
        return [(json.loads(r["settings"])["alpha"], json.loads(r["run"])["games"]) for r in runs]

    with caplog.at_level("INFO", "plyforge"):
        assert trained(stop=2, seed=1) == [(0.1, 200)] * 2
    assert "only 2 of its 3 runs" in caplog.text
    for options, message in [
        ({}, "add --resume"),
        ({"resume": True, "alpha": 0.2}, "alpha was left out"),
        ({"resume": True, "seeds": 2}, "has 3 runs"),
        ({"force": True, "alpha": -1}, "alpha must be"),
    ]:
        with pytest.raises(InputError, match=message):
            trained(**options)
    assert trained(resume=True) == [(0.1, 200)] * 3
    assert "--seed 3" in read_metadata(members("group")[2])["command"]
    assert trained(stop=2, resume=True, games=50) == [(0.1, 250)] * 2
    assert trained(resume=True, games=50) == [(0.1, 250)] * 3
    assert trained(stop=1, force=True, alpha=0.2) == [(0.2, 200)]
    assert trained(resume=True, alpha=0.2) == [(0.2, 200)] * 3
    members("group")[1].unlink()
    assert len(members("group")) == 2
    assert trained(resume=True, alpha=0.2) == [(0.2, 200)] * 3


def test_a_run_that_was_stopped_midway_is_finished_and_no_more():
    def stop(report):
        if report.task == "Run 2 of 2":
            signal.raise_signal(signal.SIGINT)

    group = {"seeds": 2, "out": "group", **SMALL, "games": 1000}
    with pytest.raises(TrainingInterrupted):
        plyforge.train_seeds(tiles.train_td, "2048", progress=stop, **group)
    results = plyforge.train_seeds(tiles.train_td, "2048", resume=True, **group)
    assert [result.games for result in results] == [1000, 1000]
    assert len(plyforge.read_metrics(results[0].model)) > 2  # however quick it was


def test_a_run_that_reached_its_target_counts_as_finished():
    group = {"seeds": 2, "out": "group", "population": 4, "trials": 1, "generations": 50}
    group |= {"target_fitness": 1, "threads": 1}
    with pytest.raises(TrainingInterrupted):
        plyforge.train_seeds(stopping_after(1, tiles.train_ga), "2048", **group)
    first = members("group")[0].read_bytes()
    assert len(plyforge.train_seeds(tiles.train_ga, "2048", resume=True, **group)) == 2
    assert members("group")[0].read_bytes() == first


@pytest.mark.parametrize(
    "trainer",
    [
        "heuristic 2048 --depth=1 --games=2",
        "ga 2048 --generations=1 --population=4 --trials=1",
        "evaluator amazons --size=5 --games=1 --nodes=10",
        "book amazons --size=5 --games=1 --nodes=500",
    ],
)
def test_every_kind_of_trainer_takes_seeds(cli, trainer):
    runs = cli("train", *trainer.split(), "--seeds=2", "--seed=8", "--json").json["runs"]
    commands = [read_metadata(Path(run["model"]))["command"] for run in runs]
    assert [command.partition("--seed ")[2][0] for command in commands] == ["8", "9"]


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@x", "\t=1", " =1", "\r=1", "1-2", "007", "1e5", "TRUE", "Mar 1"]
)
def test_a_name_stays_text_in_a_spreadsheet(name):
    plyforge.write_csv([{"agent": name, name: -1.5}, {"agent": 'a,"b"\nc é'}], "table.csv")
    first, second = rows_of("table.csv")
    (_, agent), (heading, number) = first.items()
    assert agent[0] == heading[0] in "'\\"
    assert number == "-1.5"
    assert second["agent"] == 'a,"b" c é'


def test_a_name_stays_text_in_a_notebook():
    agent = type("Named", (), {"name": "<script>", "choose": lambda _, b: b.legal_moves()[0]})()
    shown = tiles.compare("2048", ["random", agent], 1)._repr_html_()
    assert "&lt;script&gt;" in shown


def test_progress_can_be_a_bar(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    tiles.evaluate("2048", "random", 10, progress=True)
    shown = capsys.readouterr()
    assert (shown.out, "Playing" in shown.err) == ("", True)
    tiles.evaluate("2048", "random", 10, progress=False)
    assert not capsys.readouterr().err
    with pytest.raises(InputError, match="progress is True, False or a function"):
        tiles.evaluate("2048", "random", 10, progress="yes")
