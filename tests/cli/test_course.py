import re
import signal
import struct
from pathlib import Path

import pytest

from plyforge import records, tiles
from plyforge.tiles.course.session import Course, Flags

SAMPLE_BLOCK = """200	avg = 1863, max = 6777, ops = 2771400
	21	100%	(1.5%)
	34	98.5%	(2.5%)
	55	96%	(12.5%)
	89	83.5%	(18.5%)
	144	65%	(33%)
	233	32%	(28%)
	377	4%	(3.5%)
	610	0.5%	(0.5%)

"""


def heads(result):
    found = re.findall(r"(?m)^(\d+)\tavg = (\d+), max = (\d+), ops = \d+$", result.out)
    return [tuple(map(int, head)) for head in found]


def scores(path):
    return [game.score for game in records.read(path)]


def head(number, some):
    return number, sum(some) // len(some), max(some)


def test_the_sample_gives_the_frameworks_block(samples, cli):
    assert cli("course", f"--load={samples}/random-2584.stat.bin", "--summary").out == SAMPLE_BLOCK


@pytest.mark.parametrize("name", ["stat.bin", "stat.txt"])
def test_blocks_limits_and_going_on(cli, name):
    played = list(tiles.evaluate("2584", "random", 35, seed=7).scores)
    first = cli("course", "--total=25", "--block=10", "--evil=seed=7", f"--save={name}")
    assert heads(first) == [head(10, played[:10]), head(20, played[10:20])]
    assert heads(cli("course", f"--load={name}")) == [head(25, played[:25])]
    more = "--total=35", "--block=10", "--limit=12", "--place=seed=7", "--summary"
    second = cli("course", f"--load={name}", f"--save={name}", *more)
    assert heads(second) == [head(30, played[20:30]), head(35, played[-12:])]
    assert scores(name) == played[-12:]


def test_a_block_is_kept_whatever_the_limit(cli):
    cli("course", "--game=2048", "--total=9", "--block=4", "--limit=1", "--save=a.bin")
    result = cli("course", "--load=a.bin", "--summary", "--json").json
    assert (result["game"], result["games"], result["summary"]["games"]) == ("2048", 4, 4)


def test_a_run_of_no_games_can_be_loaded(cli):
    cli("course", "--total=0", "--save=a.bin")
    assert heads(cli("course", "--load=a.bin", "--total=2"))[0][0] == 2


def test_players_have_names_and_agents(cli):
    cli("course", "--total=2", '--slide=name="Ann Lee" agent=greedy', "--seed=1", "--save=a.txt")
    assert Path("a.txt").read_text().startswith("Ann Lee:evil@")
    assert scores("a.txt") == list(tiles.evaluate("2584", "greedy", 2, seed=1).scores)


def test_training_learns_and_resumes(cli):
    trained = cli("course", "--total=60", "--play=alpha=0.1 patterns=5x4patt save=w.bin seed=1")
    assert "too high" in trained.err
    resumed = cli("course", "--total=60", "--play=alpha=0.005 load=w.bin save=w.bin seed=2")
    assert heads(resumed)[0][1] > heads(trained)[0][1] > 4000
    tested = cli("course", "--total=20", "--play=load=w.bin", "--seed=3")
    assert heads(tested) == [head(20, tiles.evaluate("2584", "w.bin", 20, seed=3).scores)]


@pytest.mark.parametrize("game", ["2048", "2584"])
def test_weights_named_w_are_for_tdl2048_where_that_can_hold_them(cli, game):
    start, scored = (f"--game={game}", "--total=5", "--seed=1"), []
    for name in ("net.bin", "net.w"):
        first = cli("course", *start, f"--play=alpha=0.005 patterns=0123 save={name}")
        cli("course", *start, f"--play=alpha=0.005 load={name} save={name}")
        scored += heads(cli("course", *start, f"--play=load={name}"))
    assert scored[0] == scored[1]
    assert (tiles.load_model("net.w").metadata["format"] == "TDL2048+") == (game == "2048")
    assert ("TDL2048+ cannot load" in first.err) == (game == "2584")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--play=load=own.bin"], "does not say which patterns"),
        (["--play=alpha=0.01 save=own.bin"], "not a model of ours"),
        (["--total=1", "--save=own.bin"], "not a file of records"),
        (["--play=alhpa=0.1"], "no key 'alhpa'"),
        (["--play=alpha = 0.1"], "with no spaces"),
        (["--play=alpha=x"], "alpha must be"),
        (["--play=alpha=0.01 agent=greedy"], "leave out agent"),
        (["--play=alpha=0.01 patterns=01 save=x", "--save=x"], "both weights and records"),
        (["--evil=agent=nobody"], "not a spawner"),
        (["--total=-1"], "--total must be"),
        (["--game=amazons"], "is for 2048 and 2584"),
        (["--load=gone.bin"], "No such file"),
        (["--load=own.bin"], "holds no records"),
        (["--save=games.sgf"], "Use .bin"),
    ],
)
def test_bad_input(cli, arguments, message):
    own = struct.pack("<I", 2) + 2 * (struct.pack("<Q", 16) + bytes(64))
    Path("own.bin").write_bytes(own)
    result = cli("course", *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert [path.read_bytes() for path in Path().iterdir()] == [own]


def test_records_replace_records_but_not_weights(cli, model):
    weights = Path("w.bin")
    weights.write_bytes(model.read_bytes())
    assert "Give --game=2048" in cli("course", "--play=load=w.bin").err
    result = cli("course", "--game=2048", "--total=1", "--play=load=w.bin", "--save=w.bin")
    assert (result.status, weights.read_bytes() == model.read_bytes()) == (2, True)
    assert cli("course", "--total=0", "--save=w.bin", "--force").status == 0
    for total in (1, 2):
        cli("course", f"--total={total}", "--save=w.bin")
        assert len(scores(weights)) == total


def test_saving_over_a_file_does_not_drop_its_bad_games(cli):
    cli("course", "--total=3", "--save=a.txt")
    damaged = Path("a.txt").read_text().replace("#", "?", 1)
    Path("a.txt").write_text(damaged)
    assert cli("course", "--load=a.txt", "--save=a.txt").status == 2
    assert Path("a.txt").read_text() == damaged
    result = cli("course", "--load=a.txt", "--summary")
    assert (heads(result)[0][0], "Game 1" in result.err) == (2, True)


def test_after_ctrl_c_the_network_has_learned_from_the_saved_games_and_no_others(cli):
    flags = {"game": "2048", "save": Path("games.bin"), "block": 50, "seed": 1}
    play = "alpha=0.01 patterns=0123,0145 save="
    course = Course(Flags(total=10**7, play=f"{play}stopped", **flags))
    with pytest.raises(KeyboardInterrupt):
        course.run(lambda *_: signal.raise_signal(signal.SIGINT), lambda _: None)
    games = records.judge("games.bin").games
    Course(Flags(total=games, play=f"{play}whole", **flags)).run(lambda *_: None, lambda _: None)
    assert (tiles.load_model("stopped").weights == tiles.load_model("whole").weights).all()
