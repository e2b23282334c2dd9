"""The default learner: its options, its curve, resuming, and what its values mean."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest

import plyforge
from plyforge import InputError, ModelError, records, tiles
from plyforge.core.modelfile import Contents, read_file, save_file
from plyforge.core.runs import Budget
from plyforge.settings.td import OPTIONS
from plyforge.tiles import Board, Game, advise, evaluate, load_model, train_td
from plyforge.tiles.ntuple import practice
from plyforge.tiles.ntuple.lifetable import LONGEST_EPISODE
from plyforge.tiles.ntuple.presets import choose_settings
from plyforge.tiles.training.td_trainer import TDTrainer

from support import POSITION, board_of

GAME, SMALL = Game("2048"), {"patterns": "5x4patt", "seed": 1, "threads": 1}
BOARD = Board.parse(GAME, POSITION)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("survival") / "m.safetensors"
    return train_td(GAME, out=out, games=10_000, **SMALL)


@pytest.fixture(scope="module")
def played(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("played") / "games.bin"
    evaluate(GAME, run.model, 12, seed=2, save=path)
    return list(records.read(path))


def learner(game=GAME, preset=None, **given):
    chosen = choose_settings(game, preset, OPTIONS.checked(given), Budget(60), 1)
    return chosen.codes, chosen.value, chosen.practice, chosen.restarts


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("relative", "survival", "phases", 0)),
        ({"game": Game("2584")}, ("relative", "survival", "phases", 0)),
        ({"value": "score"}, ("absolute", "score", "games", 0.8)),
        ({"optimism": 100}, ("absolute", "score", "games", 0.8)),
        ({"against": "evil"}, ("absolute", "score", "games", 0.8)),
        ({"restarts": 0.5}, ("relative", "survival", "games", 0.5)),
        ({"method": "tc"}, ("absolute", "score", "games", 0)),
        ({"preset": "textbook"}, ("absolute", "score", "games", 0)),
        ({"method": "tc", "codes": "relative"}, ("relative", "score", "games", 0)),
        ({"method": "tc", "value": "survival"}, ("absolute", "survival", "games", 0)),
        ({"method": "tc", "practice": "phases"}, ("absolute", "score", "phases", 0)),
        (
            {"method": "td", "relative_from": 64, "discount": 0.9},
            ("relative", "survival", "games", 0),
        ),
    ],
)
def test_options_choose_the_learner(given, expected):
    assert learner(**given) == expected


@pytest.mark.parametrize("part", ["--codes=relative", "--value=survival", "--practice=phases"])
def test_each_part_learns_alone(cli, part):
    flags = "--method=tc", "--patterns=5x4patt", "--games=1500", "--seed=1", "--threads=1"
    assert cli("train", "td", 2048, *flags, part, "--out=m").status == 0
    assert evaluate(GAME, "m", 200, seed=1).mean_score > 7000  # greedy scores 3,000


def test_an_option_for_scores_says_that_it_selects_them(caplog):
    with caplog.at_level(logging.INFO, "plyforge"):
        train_td(GAME, games=5, optimism=100, **SMALL)
    assert "--optimism is for a network of scores" in caplog.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"optimism": 5, "value": "survival"}, "--optimism 5 does not go with --value survival"),
        ({"optimism": 5, "discount": 0.9}, "--optimism 5 does not go with --discount 0.9"),
        ({"stages": [256], "value": "survival"}, "--stages 256 does not go with --value survival"),
        ({"init": "best", "preset": "large"}, "--preset large does not go with --init best"),
        ({"discount": 0.9, "value": "score"}, "--discount 0.9 does not go with --value score"),
        ({"restarts": 0.5, "practice": "phases"}, "--restarts 0.5 does not go with --practice"),
        ({"relative_from": 64, "codes": "absolute"}, "from 64 does not go with --codes absolute"),
        ({"relative_from": 8}, "at least 32"),
        ({"relative_from": 100}, "no tile '100'"),
    ],
)
def test_options_that_clash_are_refused_before_anything_is_taken(given, message, monkeypatch):
    monkeypatch.delattr("plyforge.tiles.training.td.touched_table")
    with pytest.raises(InputError, match=message):
        train_td(GAME, **given)
    assert not list(Path().iterdir())


def test_a_game_of_the_budget_is_about_a_whole_games_work(run):
    late = plyforge.read_metrics(run.model)[-4:]
    moves, games = (late[-1][key] - late[0][key] for key in ("moves", "games"))
    assert run.games == 10_000
    assert moves / games == pytest.approx(evaluate(GAME, run.model, seed=1).mean_moves, rel=0.3)


@pytest.mark.parametrize("given", [{}, {"value": "score"}, {"method": "td"}], ids=str)
def test_the_last_logged_score_is_what_the_player_scores(given):
    model = train_td(GAME, games=8000, **SMALL, **given).model
    row, result = plyforge.read_metrics(model)[-1], evaluate(GAME, model, 3000, seed=1)
    assert row["mean_score"] == pytest.approx(result.mean_score, rel=0.12)
    assert row["goal_rate"] == pytest.approx(result.reach[2048], abs=0.12)


def test_a_few_games_log_no_score():
    model = train_td(GAME, games=10, value="score", **SMALL).model
    assert plyforge.read_metrics(model)[-1]["mean_score"] is None


def test_absolute_codes_serve_rules_whose_distant_tiles_merge():
    rules = tiles.Rules(
        "ones", range(1, 36), 10, lambda a, b: a + b if 1 in (a, b) and a + b < 36 else 0
    )
    result = train_td(Game(rules, spawn={1: 1}), games=5, patterns="01", method="td", threads=1)
    assert load_model(result.model).weights.any()


def test_a_users_own_rules_learn():
    faces = [1, 2] + [3 * 2**n for n in range(15)]
    rules = tiles.Rules("threes", faces, 384, lambda a, b: a + b if a + b == 3 or a == b > 2 else 0)
    game = Game(rules, spawn={1: 0.4, 2: 0.4, 3: 0.2})
    network = load_model(train_td(game, games=3000, **SMALL).model)
    assert network.describe()["relative_from"]
    assert network.describe()["discount"]
    trained, greedy = tiles.compare(game, [network, "greedy"], 300, seed=1)
    assert trained.mean_score > 1.5 * greedy.mean_score


def test_a_resumed_run_keeps_its_pools():
    train_td(GAME, out="m", games=2000, **SMALL)
    before = read_file(Path("m.resume.safetensors")).tensors["pooled"].copy()
    train_td(GAME, out="m", resume=True, games=1, threads=1)
    after = read_file(Path("m.resume.safetensors")).tensors["pooled"]
    assert before[1:4].min() > 50
    assert (after[: len(before)] >= before).all()


@pytest.mark.parametrize(("tensor", "value"), [("pools", 99), ("pooled", -1), ("life", -1)])
def test_a_damaged_state_is_refused(tensor, value):
    train_td(GAME, out="m", games=100, **SMALL)
    state = read_file(path := Path("m.resume.safetensors"))
    tensors = {name: array.copy() for name, array in state.tensors.items()}
    tensors[tensor].flat[-1] = value
    save_file(path, Contents(state.metadata, tensors))
    with pytest.raises(ModelError, match="damaged"):
        train_td(GAME, out="m", resume=True, games=1)


def test_init_goes_on_from_a_compressed_network(run):
    tiles.compress(run.model, "small", max_size="1MB", games=100, seed=1)
    more = train_td(GAME, init="small", games=300, seed=1, threads=1)
    before, after = tiles.compare(GAME, [run.model, more.model], 500, seed=1)
    assert after.mean_score > 0.7 * before.mean_score > 10_000
    assert (more.games, load_model(more.model).patterns) == (300, load_model(run.model).patterns)
    origin, _, last = load_model(more.model).metadata["command"].rpartition("; then ")
    assert origin == load_model("small").metadata["command"]
    assert "--init small" in last
    Path("small").unlink()
    assert train_td(GAME, out=more.model, resume=True, games=1).games == 301


def test_a_high_gap_between_tiles_does_not_show_in_the_patterns(run):
    boards = [board_of(GAME, [top, 512, 128, 2] + [0] * 12) for top in (1024, 2048, 8192)]
    network = load_model(run.model)
    assert len({tuple(network.board_weights(board)[:-1]) for board in boards}) == 1


def test_some_of_practice_is_whole_games(monkeypatch):
    moves, advance = [], TDTrainer.advance

    def watched(trainer, run):
        advance(trainer, run)
        moves.extend(trainer.episodes["moves"].ravel())

    monkeypatch.setattr(TDTrainer, "advance", watched)
    train_td(GAME, games=6000, **SMALL)
    assert 0 < np.mean(np.array(moves) > LONGEST_EPISODE) < 0.5


def test_the_log_keeps_abreast_of_the_player():
    game = Game("2584")
    model = train_td(game, games=4000, schedule="constant", **SMALL).model
    logged = np.mean([row["mean_score"] for row in plyforge.read_metrics(model)[-3:-1]])
    assert logged == pytest.approx(evaluate(game, model, 1000, seed=1).mean_score, rel=0.15)


def test_a_new_network_is_steered_to_a_corner(monkeypatch):
    def cornered(out):
        train_td(GAME, out=out, games=100, **SMALL)
        boards = read_file(Path(f"{out}.resume.safetensors")).tensors["pools"][1:].reshape(-1, 32)
        boards = boards[boards.any(axis=1)]
        return (boards[:, [0, 3, 12, 15]].max(axis=1) == boards.max(axis=1)).mean()

    steered = cornered("steered")
    monkeypatch.setattr(practice, "_STEERED_EPISODES", 0)
    assert steered > cornered("free") + 0.1


def test_a_trained_network_practises_nearer_to_its_reach(run, monkeypatch):
    def mean_phase(out):
        train_td(GAME, out=out, init=run.model, games=2000, seed=1, threads=1)
        pooled = read_file(Path(f"{out}.resume.safetensors")).tensors["pooled"]
        return np.average(np.arange(len(pooled)), weights=pooled)

    trained = mean_phase("trained")
    monkeypatch.setattr(practice, "_TRAINED_REACH_POWER", practice._NEW_REACH_POWER)
    assert trained < 0.95 * mean_phase("new")


def test_a_short_run_from_a_network_keeps_a_low_rate(run):
    def alpha_of(init, out, **options):
        model = train_td(GAME, init=init, out=out, seed=1, threads=1, **options).model
        return json.loads(load_model(model).metadata["settings"])["alpha"]

    games = run.games // 100
    assert alpha_of(run.model, "short", games=games) == 0.1
    assert alpha_of("short", "again", games=games) == 0.1
    assert alpha_of("short", "plain", games=games, method="td") == 0.01
    assert alpha_of(run.model, "given", games=games, alpha=0.7) == 0.7
    assert alpha_of(run.model, "timed", time=run.seconds / 100) == 0.1
    tiles.save_model(load_model("short"), "copy")
    assert alpha_of("copy", "longer", games=4 * games) == 0.2
    train_td(GAME, out="brief", games=1, **SMALL)
    assert alpha_of("brief", "most", games=games) == 1


def test_init_takes_the_learner_of_a_score_network(model):
    more = load_model(train_td(GAME, init=load_model(model), games=1).model)
    assert json.loads(more.metadata["settings"])["value"] == "score"
    assert more.value(BOARD) == pytest.approx(load_model(model).value(BOARD), rel=0.2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"game": "2584"}, "is for 2048 on 4x4, not 2584 on 4x4"),
        ({"game": Game("2048", "3x3")}, "not 2048 on 3x3"),
        ({"patterns": "2x4patt"}, "--patterns 0123,4567 does not go with .* has --patterns 0123,"),
        ({"value": "score"}, "--value score does not go with .* has --value survival"),
        ({"table_size": "1MiB"}, "has --table-size exact"),
        ({"init": tiles.Heuristic(GAME, {})}, "is not an n-tuple network"),
    ],
)
def test_init_names_a_difference(run, given, message):
    with pytest.raises(plyforge.PlyforgeError, match=message):
        train_td(**{"game": GAME, "init": run.model, "games": 1, **given})


def test_a_w_file_cannot_hold_it(run, cli):
    assert "predicts survival" in cli("convert", run.model, "m.w").err
    assert not Path("m.w").exists()


def test_values_are_the_points_that_games_played_out_score(run, played):
    network = load_model(run.model)
    boards = [board for game in played for board in game.boards[:-1:400]]
    stated = [advise(board, network).moves[0] for board in boards]
    for entry in stated:
        to_come = network.value(entry.after)
        assert entry.value == pytest.approx(entry.reward + to_come, abs=entry.reward + 1)
    opening = [advise(game.boards[0], network).moves[0].value for game in played]
    assert np.mean(opening) == pytest.approx(evaluate(GAME, network, seed=1).mean_score, rel=0.12)


def test_chances_are_those_of_games_played_out(run, played):
    errors = []
    for board in (board for game in played for board in game.boards[:-1:300]):
        stated = advise(board, run.model)
        tile = max(2048, 2 * board.max_tile)
        assert (stated.chance_tile, stated.chance_source) == (tile, "model")
        out = advise(board, run.model, reach=tile, games=200, playout_agent=run.model, seed=1)
        assert stated.moves[0].chance < 1 or stated.moves[0].after.max_tile == tile
        errors.append(abs(stated.moves[0].chance - out.moves[0].chance))
    assert len(errors) > 30
    assert np.mean(errors) < 0.1


def test_points_keep_the_order_of_the_moves_even_far_from_any_game(run):
    network = load_model(run.model)
    for text in (POSITION, "65536 2 32768 2/4 8192 2 0/2 2 4096 8/1024 0 2 16"):
        board = Board.parse(GAME, text)
        ranked = advise(board, network).moves
        outputs = network.outputs([entry.after for entry in ranked])
        assert outputs == sorted(outputs, reverse=True)
        assert all(entry.value > 0 for entry in ranked)
    assert ranked[0].chance is None  # its games never get there


def test_advice_is_never_a_downgraded_copys(model):
    board = Board.parse(GAME, "16384 8192 4096 2048/2 4 8 16/0 0 0 0/0 0 0 2")
    plain = f"expectimax:depth=2,model={model}"
    assert advise(board, f"{plain},downgrade=16384") == advise(board, plain)


def test_reach_names_its_player_and_knows_a_tile_that_is_there(cli):
    asked = "advise", 2048, POSITION, "--agent", "greedy", "--games", 5
    assert "played out by best:depth=1" in cli(*asked, "--reach", 2048).out
    answer = cli(*asked, "--reach", 2048, "--playout-agent", "random", "--json").json
    assert (answer["chance_source"], answer["playout_agent"]) == ("playouts", "random")
    assert "already reached 1024" in cli(*asked, "--reach", 1024).out
    answer = cli(*asked, "--reach", 1024, "--json").json
    assert answer["already_reached"]
    assert [entry.get("chance") for entry in answer["moves"]] == [None, None]
