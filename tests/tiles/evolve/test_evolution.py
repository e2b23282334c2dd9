"""Whole runs, and their champions as agents."""

import json
import random
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import plyforge
from plyforge import InputError, ModelError, ResourceError, TrainingError, tiles
from plyforge.core.modelfile import Contents, read_file, save_file

from support import POSITION, images

TRAINERS = {"ga": tiles.train_ga, "es": tiles.train_es, "neat": tiles.train_neat}
SMALL = tiles.Game("2584", "2x3")


def train(method="ga", out="m", game=SMALL, **options):
    return TRAINERS[method](game, out=out, **{"population": 9, "seed": 1, "threads": 1, **options})


def stored(name):
    """All of a run but its times and its identity."""
    model, state = read_file(Path(name)), read_file(Path(f"{name}.resume.safetensors"))
    run = json.loads(model.metadata["run"])
    tensors = {key: tensor.tobytes() for key, tensor in (model.tensors | state.tensors).items()}
    return tensors, model.metadata["champion"], run["games"], run["moves"], run["generations"]


@pytest.fixture(scope="module")
def champions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evolved")
    train("es", folder / "afterstates", "2048", generations=6, population=60)
    train("ga", folder / "moves", "2048", generations=12, population=60, preset="classic")
    return {name: folder / name for name in ("afterstates", "moves")}


@pytest.mark.parametrize("preset", ["default", "classic"])
@pytest.mark.parametrize("method", TRAINERS)
def test_neither_threads_nor_a_stop_change_the_result(method, preset):
    options = {"preset": preset, "playoffs": 1} | ({"add_unit": 0.5} if method == "neat" else {})
    before = random.getstate()
    train(method, "whole", generations=24, **options)
    assert random.getstate() == before
    train(method, "parts", generations=7, threads=3, **options)
    for more in (16, 1):
        TRAINERS[method]("2584", out="parts", resume=True, generations=more, threads=2)
    assert stored("parts") == stored("whole")
    assert [row["generation"] for row in plyforge.read_metrics("parts")] == [*range(1, 25)]
    train(method, "other", generations=24, seed=2, **options)
    assert stored("other") != stored("whole")


@pytest.mark.parametrize("method", TRAINERS)
def test_ctrl_c_in_a_generation_drops_that_generation_alone(method):
    games = []

    def interrupting(outcome):
        games.append(outcome)
        if len(games) == 25:  # 9 games and a contest of 4 in the first, 9 in the second
            signal.raise_signal(signal.SIGINT)
        return outcome.score

    with pytest.raises(plyforge.TrainingInterrupted):
        train(method, "parts", generations=8, trials=1, fitness=interrupting)
    assert (len(games), stored("parts")[2], stored("parts")[-1]) == (25, 22, 2)
    rows = plyforge.read_metrics("parts")
    assert [(row["generation"], row["moves_per_second"] > 0) for row in rows] == [(1, 1), (2, 1)]
    train(method, "parts", resume=True, fitness=interrupting)
    train(method, "whole", generations=8, trials=1)
    assert stored("parts") == stored("whole")


def test_a_late_fault_in_the_fitness_keeps_the_finished_generations():
    calls = iter(range(24))
    with pytest.raises(TrainingError, match=r"test_evolution.py, line .* generation 2") as caught:
        train(trials=1, fitness=lambda outcome: next(calls))
    assert isinstance(caught.value.__cause__, StopIteration)
    assert stored("m")[-1] == 2


def test_the_largest_layers_load_and_an_idle_option_is_pointed_out(caplog):
    caplog.set_level("INFO", "plyforge")
    options = {"windows": "board,lines,squares", "layers": [128] * 4, "population": 2}
    train(game=tiles.Game("2048", "4x5"), time=1e-6, patience=3, **options)
    assert tiles.load_model("m").game.size == "4x5"
    assert "--patience has no effect" in caplog.text


def test_a_generation_too_long_for_the_time_is_abandoned():
    result = train(game="2048", trials=20_000, time="1ms")
    assert result.games == 0
    assert [*map(list, plyforge.read_metrics(result.model))] == [["seconds", "games", "moves"]]
    assert tiles.evaluate("2048", result.model, games=2).games == 2


@pytest.mark.parametrize("method", TRAINERS)
def test_it_learns_and_reports_its_champion_fairly(method):
    game = tiles.Game("2048", "3x3")
    result = train(method, game=game, generations=25, population=40, trials=4)
    rows = plyforge.read_metrics(result.model)
    assert rows[-1]["fitness_mean"] > 1.3 * rows[0]["fitness_mean"]
    assert all(row["fitness_best"] > row["fitness_mean"] and row["diversity"] > 0 for row in rows)
    claim = json.loads(tiles.load_model(result.model).metadata["champion"])
    tested = tiles.evaluate(game, result.model, games=1000, seed=5)
    assert (
        abs(claim["mean_score"] - tested.mean_score)
        < 4 * tested.scores.std() / claim["games"] ** 0.5
    )


def test_the_target_fitness_ends_a_run():
    train(target_fitness=10, generations=50)
    assert stored("m")[-1] == 1
    with pytest.raises(InputError, match="has reached its target"):
        train(resume=True)
    train(resume=True, target_fitness=1e9)
    assert stored("m")[-1] == 50


@pytest.mark.parametrize(
    ("method", "options", "named"),
    [
        ("ga", {"population": 1}, "population must"),
        ("ga", {"elites": 10}, "elites is 10, which is more than the population of 9"),
        ("ga", {"elites": 9}, "elites is the whole"),
        ("ga", {"survivors": 10}, "survivors is 10"),
        ("ga", {"mutation_rate": 1.5}, "mutation-rate must"),
        ("ga", {"mutation_size": float("nan")}, "mutation-size must"),
        ("ga", {"layers": "10,x"}, "layers must"),
        ("ga", {"crossover": "halves"}, "crossover"),
        ("ga", {"fitness": "fun"}, "not a fitness"),
        ("ga", {"fitness": "math:pi"}, "not a fitness"),
        ("ga", {"mask": False}, "mask"),
        ("ga", {"preset": "classic", "windows": "lines"}, "windows"),
        ("ga", {"preset": "best"}, "preset"),
        ("ga", {"generations": 0}, "generations must"),
        ("es", {"elites": 1}, "no option 'elites'"),
        ("es", {"trials": 0}, "trials must"),
        ("neat", {"add_unit": 2}, "add-unit must"),
        ("neat", {"target_fitness": "high"}, "target-fitness must"),
    ],
)
def test_impossible_settings_are_refused_by_name(method, options, named):
    with pytest.raises(InputError, match=named):
        train(method, None, **options)
    assert not list(Path().iterdir())


def test_a_generation_too_large_for_the_machine_is_refused():
    with pytest.raises(ResourceError, match="--population"):
        train(population=10**6, trials=10**6)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (sys.exit, "raised SystemExit"),
        (lambda: None, "returned 'None'"),
        (lambda: np.nan, "returned 'nan'"),
    ],
)
def test_a_faulty_fitness_function_stops_the_run_and_the_checkpoint_stays(fault, message):
    def fitness(outcome):
        return fault() if broken else outcome.board.max_tile - outcome.stuck

    broken = False
    train(generations=2, fitness=fitness)
    before, broken = stored("m"), True
    with pytest.raises(TrainingError, match=f"fitness {message}.*last good checkpoint"):
        train(resume=True, generations=2, fitness=fitness)
    assert stored("m") == before
    with pytest.raises(InputError, match=r"again\. Plyforge does not import"):
        train(resume=True, generations=2)


@pytest.mark.parametrize("victim", ["m", "m.resume.safetensors"])
@pytest.mark.parametrize("method", TRAINERS)
def test_a_truncated_checkpoint_is_named_and_nothing_is_overwritten(method, victim):
    train(method, generations=2)
    Path(victim).write_bytes(Path(victim).read_bytes()[:-40])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(ModelError, match=f"^{victim} is cut short"):
        train(method, resume=True, generations=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_resumed_run_keeps_its_method_and_settings():
    train(generations=1)
    with pytest.raises(ModelError, match="train ga"):
        train("es", resume=True, generations=1)
    for change in ({"trials": 5}, {"seed": 2}, {"preset": "classic"}):
        with pytest.raises(InputError, match="cannot change"):
            train(resume=True, generations=1, **change)


@pytest.mark.parametrize(
    ("tensor", "value"), [("links", -1), ("links", 10**9), ("links", 1), ("weights", np.nan)]
)
def test_a_damaged_network_is_refused(champions, tensor, value):
    contents = read_file(champions["moves"])
    tensors = {name: array.copy() for name, array in contents.tensors.items()}
    tensors[tensor].flat[-1] = value
    save_file(Path("bad"), Contents(contents.metadata, tensors))
    with pytest.raises(ModelError, match="bad is cut short or damaged"):
        tiles.load_model("bad")


@pytest.mark.parametrize("kind", ["afterstates", "moves"])
def test_a_champion_plays_the_same_games_by_every_route(champions, kind):
    tiles.save_model(tiles.load_model(champions[kind]), "copy")
    compiled = tiles.evaluate("2048", champions[kind], games=6, seed=3, threads=2)
    stepwise = tiles.evaluate("2048", "copy", games=6, seed=3, until=2**20)
    assert stepwise.scores.tolist() == compiled.scores.tolist()
    evil = tiles.evaluate("2048", "copy", games=2, seed=3, against="evil:depth=1,model=heuristic")
    assert evil.games == 2
    with pytest.raises(ModelError, match="2048 on 4x4, not 2584"):
        tiles.make_agent("2584", "copy")


def test_a_network_that_insists_on_an_illegal_move_ends_its_game(champions):
    network = tiles.load_model(champions["moves"])
    topology, weights = network.individual
    weights[:] = np.all(topology.links == [0, topology.first_output], axis=1)  # always up
    assert tiles.evaluate("2048", network, games=50, seed=1).mean_moves < 15
    board = tiles.Board.parse("2048", "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 0")
    assert tiles.advise(board, network).best in board.legal_moves()


def test_an_afterstate_network_is_symmetric_and_serves_a_search(champions):
    network, board = tiles.load_model(champions["afterstates"]), tiles.Board.parse("2048", POSITION)
    values = [
        sorted(tiles.make_agent("2048", network).move_values(b).values()) for b in images(board)
    ]
    assert values == [pytest.approx(values[0], rel=1e-4)] * 8
    shallow = tiles.Expectimax("2048", depth=1, model=network)
    assert sorted(shallow.move_values(board).values()) == values[0]
    assert tiles.Expectimax("2048", depth=2, model=network).move_values(
        board
    ) != shallow.move_values(board)
    with pytest.raises(ModelError, match="--scores afterstates"):
        tiles.Expectimax("2048", model=champions["moves"])


def test_the_commands(cli, champions, monkeypatch):
    Path("mine.py").write_text("def long(outcome):\n    return outcome.moves\n")
    flags = "--size 3x2 --preset classic --population 8 --mask --fitness mine:long --generations 3"
    result = cli("train", "neat", 2584, *flags.split(), "--out", "n", "--json").json
    assert (result["generations"], result["champion"]["games"] > 0) == (3, True)
    command = cli("info", "n", "--json").json["command"]
    assert "fresh games" in cli(*command.split()[1:], "--out", "again").out
    assert stored("again") == stored("n")
    assert cli("advise", 2048, POSITION, "--agent", champions["moves"], "--json").json["best"]
    assert "Ended on" in cli("eval", 2048, champions["moves"], "--games", 5).out
    refusal = cli("train", "ga", 2048, "--mutation-rate", 2)
    assert (refusal.status, "mutation-rate" in refusal.err) == (2, True)


def test_after_ctrl_c_the_command_to_go_on_names_the_users_fitness(cli, monkeypatch):
    Path("stops.py").write_text(
        "import signal\ndef now(outcome):\n    signal.raise_signal(signal.SIGINT)\n    return 0\n"
    )
    stopped = cli("train", "ga", 2048, "--size", "2x2", "--fitness", "stops:now", "--out", "m")
    assert "plyforge train ga 2048 --out m --resume --fitness stops:now" in stopped.err


def test_the_pictures(cli, champions, model):
    assert cli("plot", *champions.values(), "--out", "curves.svg").status == 0
    words = ("Generation", "best", "mean", "champion", "Diversity")
    assert all(word in Path("curves.svg").read_text() for word in words)
    assert cli("plot", champions["moves"], "--network", "--out", "network.svg").status == 0
    assert "21 of 21 inputs, 10 hidden" in Path("network.svg").read_text()
    assert "not an evolved network" in cli("plot", model, "--network", "--out", "no.png").err
    assert "no generations" in cli("plot", model, "--x", "generation", "--out", "no.png").err
