"""Under the defaults, no result is another's, and nothing private goes into a file."""

import os
import shlex
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from plyforge import AgentError, InputError, amazons, records, tiles
from plyforge.amazons import Position, Record
from plyforge.amazons.protocols.program import recorded_name
from plyforge.core.specs import without_folders
from plyforge.tiles import Board, Expectimax

from support import POSITION

BOARD = Board.parse("2048", POSITION)
EVALUATORS = """
import math

def raises(ranks):
    raise ValueError("no idea")
def nan(ranks):
    return math.nan if ranks.max() > 5 else 1.0
def outside(ranks):
    return ranks[4, 4]
"""


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("raises", "raised ValueError: no idea"),
        ("nan", "returned NaN"),
        ("outside", "raised IndexError"),
    ],
)
def test_a_broken_evaluator_stops_with_its_name_the_board_and_the_error(cli, name, cause):
    Path("broken.py").write_text(EVALUATORS)
    result = cli(
        "compare", 2048, "greedy", f"expectimax:depth=1,model=broken:{name}", "--games", 20
    )
    assert (result.status, result.out) == (2, "")
    assert f"the evaluator {name} {cause}" in result.err
    assert "On the board [[" in result.err


@pytest.mark.parametrize(
    "use",
    [
        lambda model: tiles.advise(BOARD, Expectimax("2048", depth=1, model=model)),
        lambda model: tiles.evaluate("2048", "greedy", 1, against=tiles.Evil("2048", model=model)),
    ],
    ids=["advice", "adversary"],
)
def test_wherever_it_is_used(use):
    with pytest.raises(AgentError, match="returned NaN"):
        use(lambda ranks: np.nan)


def test_ranks_are_signed_and_wide_even_for_a_function_that_asked_for_bytes():
    bytes_in = numba.float64(numba.types.Array(numba.uint8, 2, "C", readonly=True))
    gaps = numba.njit(bytes_in)(lambda b: abs(b[0, 0] - b[3, 3]) + (b * b * b).max())
    for entry in tiles.advise(BOARD, Expectimax("2048", depth=1, model=gaps)).moves:
        ranks = entry.after.ranks
        assert entry.value == entry.reward + abs(ranks[0] - ranks[15]) + max(ranks) ** 3


@pytest.mark.parametrize("agent", ["best:depth=1", "model"])
def test_explain_gives_a_networks_own_terms(agent, model):
    network = tiles.load_model(model) if agent == "model" else tiles.champion("2048")
    entry = tiles.advise(BOARD, network if agent == "model" else agent, explain=True).moves[0]
    assert len(entry.terms) == len(network.patterns)
    assert sum(entry.terms.values()) == pytest.approx(network.value(entry.after), rel=1e-4)


def test_explain_refuses_an_agent_with_no_terms():
    with pytest.raises(InputError, match="greedy plays by neither"):
        tiles.advise(BOARD, "greedy", explain=True)


def test_a_repeated_game_counts_once():
    players = "greedy", "mcts:nodes=20"
    twice, often = (
        amazons.match(*players, n, size=6, opening=0, sprt=(0, 50), seed=1) for n in (2, 60)
    )
    assert (often.games, often.distinct_games) == (60, 2)
    assert (often.score_ci95, often.sprt) == (twice.score_ci95, twice.sprt)
    assert often.sprt.accepted is None


def test_a_result_that_names_the_loser_is_a_fault(cli):
    (game,) = amazons.match("random", "random", 1, size=4, seed=1).records
    amazons.write_sgf([game, Record(game.start, game.moves, winner=game.winner.other)], "a.sgf")
    result = cli("judge", "a.sgf", "--json")
    assert (result.status, [problem["game"] for problem in result.json["problems"]]) == (1, [2])


def test_stuck_games_are_counted(cli):
    options = {"preset": "classic", "generations": 1, "population": 40, "seed": 1, "threads": 1}
    model = tiles.train_ga("2048", out="net", **options).model
    stuck = cli("eval", 2048, model, "--games", 50, "--save", "a.bin", "--seed", 1, "--json").json[
        "stuck"
    ]
    assert stuck == records.judge("a.bin").bad_games > 0
    assert (
        f"{stuck} of 50 games ended stuck"
        in cli("eval", 2048, model, "--games", 50, "--seed", 1).out
    )
    assert tiles.evaluate("2048", "random", 5).stuck == 0


@pytest.mark.parametrize("name", ["games.pdf", "games.json", "games.csv", "games.bin.gz"])
def test_a_name_that_says_another_format_is_refused(cli, name):
    tiles.evaluate("2048", "random", 1, save="games.bin")
    for command in (
        ("convert", "games.bin", name),
        ("eval", 2048, "random", "--save", name),
        ("course", f"--save={name}"),
        ("train", "td", 2048, "--out", name),
        ("match", "amazons", "random", "random", "--save", name),
    ):
        assert (cli(*command).status, Path(name).exists()) == (2, False)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("0,4,8,9,12,13", "0489cd"), ("0,1,2,3 4,5,6,7", "0123,4567"), ("0 1 4 5", "0145")],
)
def test_cells_are_not_taken_for_patterns(cli, typed, meant):
    assert f"so write {meant}." in cli("train", "td", 2048, "--patterns", typed).err
    assert f"so write {meant}." in cli("course", f'--play=alpha=0.01 patterns="{typed}"').err


def test_resuming_imports_no_module_that_only_the_file_names(cli):
    Path("mine.py").write_text("open('imported', 'w').close()\ndef value(ranks):\n    return 0.0\n")
    against = "--against", "evil:depth=1,model=mine:value"
    train = "train", "td", 2048, "--out", "m", "--games", 2, "--threads", 1
    assert cli(*train, "--patterns", "01", *against).status == 0
    Path("imported").unlink()
    del sys.modules["mine"]
    refused = cli(*train, "--resume")
    assert (refused.status, Path("imported").exists()) == (2, False)
    assert "Give --against evil:depth=1,model=mine:value again" in refused.err
    assert cli(*train, "--resume", *against).status == 0


def test_a_saved_match_holds_no_command_and_none_of_a_programs_messages():
    Path("private").mkdir()
    Path("private/bot.py").write_text("import sys; sys.exit(' '.join(sys.argv))")
    command = shlex.join([sys.executable, "private/bot.py", "--token", "s3cret"])
    result = amazons.match("random", f"exec:protocol=botzone,cmd={command}", 1, save="a.sgf")
    assert "s3cret" in result.forfeited[0].reason
    assert amazons.read_sgf("a.sgf")[0].black == "bot.py"
    assert not any(word in Path("a.sgf").read_text() for word in ("s3cret", "private", "python"))


def test_a_course_calibrates_the_survival_network_that_it_has_trained(cli):
    tiles.train_td("2048", out="net", games=200, patterns="0123", seed=1, threads=1)
    cli("course", "--game=2048", "--total=3000", "--play=load=net save=net alpha=0.01", "--seed=1")
    stated = tiles.advise(Board.parse("2048", "1000000000100000"), "net").moves[0].value
    assert stated == pytest.approx(tiles.evaluate("2048", "net", seed=1).mean_score, rel=0.15)


def test_saved_names_hold_no_folders(model):
    assert recorded_name('exec:protocol=sau,cmd=bash -c "unlock s3cret; python bot.py"') == "bash"
    tiles.evaluate("2048", model, 1, save="a.txt")
    assert records.read_game("a.txt").player == model.name
    assert without_folders("mcts:model=/home/a, b/net,time=1s") == "mcts:model=net,time=1s"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_a_private_file_stays_private():
    amazons.write_sgf([], "a.sgf")
    Path("a.sgf").chmod(0o600)
    amazons.write_sgf([Record(Position.start())], "a.sgf", force=True)
    assert Path("a.sgf").stat().st_mode & 0o777 == 0o600
