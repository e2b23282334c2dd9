import json
import signal
import struct
import tracemalloc
from pathlib import Path

import pytest

from plyforge import InputError, records, tiles
from plyforge.tiles.records import saving
from plyforge.tiles.records.record import as_batch

from reference.records import binary

OPENING = "D112#RA1#R01#D[4]71"


def saved(game="2048", games=200, name="games.bin", agent="random", seed=1, **options):
    tiles.evaluate(game, agent, games, seed=seed, save=name, force=True, **options)
    return Path(name)


class Picky:
    """Spawns on the cell that `pick` takes from the empty ones, with fair tiles."""

    def __init__(self, pick):
        self.pick, self.count = pick, 0

    def place(self, board):
        self.count += 1
        return self.pick(board.empty_cells(), self.count), 2 if self.count % 10 else 4


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("random-2584.stat.bin", ("2584", 200, 55_428, 1863.015, 6777)),
        ("random-2048.episodes.txt", ("2048", 100, 11_524, 1036.64, 2460)),
    ],
)
def test_the_samples(samples, cli, name, figures):
    verdict = cli("judge", samples / name, "--json").json
    keys = ("game", "games", "moves", "mean_score", "max_score")
    assert [verdict[key] for key in keys] == pytest.approx(figures, abs=0.01)
    assert (verdict["ok"], verdict["problems"]) == (True, [])
    assert cli("convert", samples / name, "middle.txt").status == 0
    assert cli("convert", "middle.txt", name).status == 0
    assert Path(name).read_bytes() == (samples / name).read_bytes()


@pytest.mark.parametrize("seed", range(10))
def test_honest_files_pass(seed):
    game = ("2048", "2584")[seed % 2]
    verdict = records.judge(saved(game, 10 ** (seed % 5), seed=seed))
    assert (verdict.ok, verdict.game) == (True, game)


def test_wrong_odds_fail(cli):
    path = saved(tiles.Game("2048", spawn="2:0.8,4:0.2"))
    result = cli("judge", path, "--json")
    (problem,) = json.loads(result.out)["problems"]
    assert (result.status, problem["game"]) == (1, None)
    assert "odds are wrong: the tile is 4 in 19.9%" in problem["reason"]
    assert cli("judge", path, "--against", "evil").status == 1
    assert cli("judge", path, "--against", "evil:tile=choose").status == 0
    assert cli("judge", path, "--against", "evil:tile=chose").status == 2
    assert cli("judge", path, "--spawn", "2:0.8,4:0.2").status == 0


@pytest.mark.parametrize(
    ("pick", "cause"),
    [
        (lambda empty, _: empty[0], "the first empty cell is chosen in 100.0%"),
        (lambda empty, _: empty[-1], "the last empty cell is chosen in 100.0%"),
        (lambda empty, n: 5 if 5 in empty else empty[n % len(empty)], "cell 5, when empty"),
    ],
)
def test_unfair_cells_fail(pick, cause):
    path = saved(games=8, against=Picky(pick))
    (problem,) = records.judge(path).problems
    assert f"not uniform: {cause}" in problem.reason
    assert records.judge(path, against="evil").ok


@pytest.mark.parametrize(
    ("actions", "move", "cause"),
    [
        (OPENING, 4, "stops early, where a slide"),
        (f"{OPENING}#L", 4, "stops early, where a new tile"),
        ("0111#U", 1, "slide up is illegal"),
        (f"{OPENING}#LC1", 4, "cell 12, which is full"),
        (f"{OPENING}#LA3", 4, "wrong tile spawns: 8, and not 2 or 4"),
        (f"{OPENING}#L[8]A1", 4, "recorded reward is 8, but the true reward is 0"),
        (f"{OPENING}A1", 4, "expected a slide, but found a spawn"),
        (f"{OPENING}#L#L", 4, "expected a spawn, but found a slide"),
        (f"{OPENING}#X", None, "line 2 cannot be read: '#X', after 8 actions, is not"),
    ],
)
def test_a_fault_is_placed_and_the_rest_are_read(actions, move, cause):
    first, last = saved(games=2, name="games.txt").read_text().splitlines()
    line = f"a:b@0|{actions}|b@0"
    verdict = records.judge("\n".join([first, line, last]).encode())
    (problem,) = verdict.problems
    assert (verdict.games, problem.game, problem.move) == (3, 2, move)
    assert cause in problem.reason


def test_the_game_is_asked_for_only_if_both_fit(cli):
    Path("short.txt").write_text("a:b@0|D111#RA1|b@0")
    assert "Give --game" in cli("judge", "short.txt").err
    assert cli("judge", "short.txt", "--game", "2048").status == 1
    assert records.judge(b"a:b@0|0111#L[2]A1|b@0").game == "2584"
    wrong = cli("judge", saved(), "--game", "2584")
    assert (wrong.status, "Try --game 2048" in wrong.err) == (1, True)


@pytest.mark.parametrize("size", ["2x2", "3x3", "3x4", "4x3", "2x5", "5x3"])
def test_the_moves_show_another_board(size, cli):
    game = tiles.Game("2584", size)
    result = cli("judge", saved(game, games=5))
    assert (result.status, f"games on {size}" in result.err) == (0, True)
    assert records.read_game("games.bin").game == game


def test_the_later_2584_is_recognised_unless_the_game_is_named():
    path = saved(tiles.Game("2584", spawn="1:0.75,3:0.25"))
    assert (records.judge(path).ok, records.judge(path).spawn) == (True, "1:0.75,3:0.25")
    assert "--spawn" in records.judge(path, "2584").problems[0].reason


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-1], "game 3 of 3 needs"),
        (lambda data: data + b"\0\0", "2 bytes follow"),
        (lambda data: struct.pack("<Q", 2**31) + data[8:], "game 4 of 2,147,483,648"),
        (lambda data: data[:8] + struct.pack("<Q", 2**62) + data[16:], "game 1 of 3 needs"),
        (lambda data: bytes(8), "no games"),
        (lambda data: b"", "is empty"),
        (lambda data: b"\x89PNG\r\n\x1a\n\0\0", "no games in a format"),
        (lambda data: f"a:b@0|{OPENING}".encode(), "no whole game"),
    ],
)
def test_a_damaged_file_is_refused(spoil, cause):
    with pytest.raises(InputError, match=cause):
        records.read_game(spoil(saved(games=3).read_bytes()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_text_as_people_save_it(encoding):
    clean = saved(games=3, name="games.txt").read_text().replace("random:", "李明:")
    untidy = clean.replace("#", " #").replace("|", " | ").replace("\n", "  \r\n\r\n").lower()
    games = list(records.read(f"My games, 2048\r\n{untidy}# the end".encode(encoding)))
    assert games == list(records.read(clean.encode()))
    assert games[0].player == "李明"


def test_text_from_a_spreadsheet():
    clean = saved(games=2, name="games.txt").read_text()
    rows = ['"' + line.replace("|", '";"') + '";' for line in clean.splitlines()]
    sheet = "\n".join(["sep=;", "Title;;", *rows, ";;"])
    assert list(records.read(sheet.encode())) == list(records.read(clean.encode()))


def test_names_stay_text():
    game = records.read_game(saved(games=1))
    named = tiles.Record(game.game, game.spawns, game.moves, "a|b@1:\x1b[2J\nc")
    again = records.read_game(records.to_bytes([named], "text"))
    assert (again.player, again.moves) == (r"a_b_1_\x1b[2J c", game.moves)


def test_an_illegal_record_is_not_written():
    with pytest.raises(InputError, match="Game 1, move 1: the slide up is illegal"):
        records.to_bytes([tiles.Record(tiles.Game("2048"), ((0, 2), (1, 4)), ("up",))], "binary")


def test_convert_leaves_out_a_bad_game(cli):
    games = [as_batch(game).actions.tolist() for game in records.read(saved(games=3))]
    games[1][1] = games[1][0]
    Path("bad.bin").write_bytes(binary(games))
    result = cli("convert", "bad.bin", "good.txt", "--json")
    assert (result.json["games"], result.json["problems"][0]["game"]) == (2, 2)
    assert (result.status, "Game 2" in result.err) == (1, True)
    assert records.judge("good.txt").ok


def test_memory_is_flat():
    peaks = []
    for games in (6_000, 30_000):
        path = saved(games=games)
        tracemalloc.start()
        assert records.judge(path).games == games
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0] < path.stat().st_size


@pytest.mark.parametrize(
    ("game", "agent", "options"),
    [
        ("2048", "expectimax:depth=1", {"against": "evil:depth=1,model=heuristic", "until": 64}),
        (tiles.Game("2048", "2x2"), "perfect", {}),
    ],
)
def test_any_players_games_are_saved(game, agent, options):
    path = saved(game, 4, "games.txt", agent, **options)
    plain = tiles.evaluate(game, agent, 4, seed=1, **options)
    assert [record.score for record in records.read(path, game)] == list(plain.scores)


def test_an_evolved_networks_games_are_saved(cli):
    options = {"preset": "classic", "generations": 1, "population": 40, "seed": 1, "threads": 1}
    model = tiles.train_ga("2048", out="net", **options).model
    plain = tiles.evaluate("2048", model, 4, seed=1)
    assert [game.score for game in records.read(saved(games=4, agent=model))] == list(plain.scores)
    cli("course", "--game=2048", "--total=50", f"--play=agent={model} seed=1", "--save=whole.bin")
    assert records.judge("whole.bin").ok
    assert not records.judge(saved(games=50, agent=model)).ok  # some end stuck


@pytest.mark.parametrize("name", ["games.txt", "games.bin"])
def test_ctrl_c_while_the_file_is_written_keeps_it(name, monkeypatch):
    def interrupted_writer(path, game, batches, save=saving.save_batches):
        save(path, game, (signal.raise_signal(signal.SIGINT) or batch for batch in batches))

    monkeypatch.setattr(saving, "save_batches", interrupted_writer)
    with pytest.raises(KeyboardInterrupt):
        tiles.evaluate("2048", "random", 10**6, save=name)
    verdict = records.judge(name)
    assert verdict.ok
    assert 1 <= verdict.games < 10**6  # the jobs in hand may end


def test_ctrl_c_keeps_the_finished_games():
    def pick(empty, count):
        if count > 300:
            raise KeyboardInterrupt
        return empty[0]

    with pytest.raises(KeyboardInterrupt):
        saved(against=Picky(pick))
    verdict = records.judge("games.bin", against="evil")
    assert verdict.ok
    assert 0 < verdict.moves < 300
