import pytest

from plyforge import InputError, read_metrics
from plyforge.core.modelfile import BUNDLED
from plyforge.tiles import Game, compare, load_model, train_heuristic
from plyforge.tiles.heuristic import space

GAME = Game("2048", "3x3")


def tune(out, games, **options):
    return train_heuristic(GAME, out=out, games=games, **({"seed": 1, "trials": 10} | options))


def test_tuning_mends_a_bad_start(monkeypatch):
    monkeypatch.setitem(space._START, "corner", (5000.0, 1.0))
    start = tune("start", 1, depth=1).model
    tuned = tune("tuned", 16 * 40 * 12, trials=40, depth=1).model
    assert compare(GAME, [start, tuned], 2000, seed=2)[1].difference_ci95[0] > 0


def test_a_resumed_run_ends_as_an_unbroken_one_on_any_threads():
    tune("whole", 640, search="minimax", depth=2, threads=1)
    halfway = load_model(tune("parts", 350, search="minimax", depth=2, threads=3).model).weights
    train_heuristic("2048", out="parts", games=290, resume=True)
    assert load_model("parts").weights == load_model("whole").weights != halfway
    with pytest.raises(InputError, match="--search minimax, which cannot change"):
        train_heuristic("2048", out="parts", games=1, resume=True, search="expectimax")


@pytest.mark.usefixtures("eager_log")
def test_a_row_rests_on_as_many_games_as_a_generation_has():
    tune("m", 310, depth=1, threads=1)
    train_heuristic("2048", out="m", games=330, resume=True, threads=1)
    rows = read_metrics("m")  # the second generation ends 10 games after the resume
    assert [(row["games"], row["generation"]) for row in rows] == [(310, 1), (470, 2), (640, 4)]
    assert all(row["mean_score"] and row["moves_per_second"] for row in rows)


def test_a_tuned_heuristic_works_in_every_command(cli):
    model = cli("train", "heuristic", 2584, "--games", 192, "--depth", 1, "--json").json["model"]
    assert cli("info", model, "--json").json["weights"]["empty"] != space._START["empty"][0]
    assert cli("compare", 2584, model, f"minimax:depth=2,model={model}", "--games", 2).status == 0
    assert cli("plot", model, "--out", "curve.svg").status == 0
    assert "for 2584 on 4x4, not 2048" in cli("eval", 2048, model).err


def test_a_run_too_short_to_tune_says_so(cli):
    assert "Only 0 generation(s)" in cli("train", "heuristic", 2048, "--games", 2).err


@pytest.mark.parametrize("search", ["expectimax", "minimax"])
@pytest.mark.parametrize("name", ["2048", "2584"])
def test_the_bundled_weights_were_tuned(name, search):
    tuned = load_model(BUNDLED / f"{name}-{search}.safetensors")
    assert tuned.metadata["command"].startswith(f"plyforge train heuristic {name} ")
    assert all(tuned.weights[term] != start for term, (start, _) in space._START.items())
