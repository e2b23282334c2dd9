import pickle
import shutil
import signal
from pathlib import Path

import pytest

from plyforge import InputError, ModelError, records, tiles
from plyforge.core.modelfile import Part, parts_folder
from plyforge.tiles import Board, Move
from plyforge.tiles.formations import building

LOCKED = "x x x 0/x x x 0/x x 16 2/8 2 4 2"
BOARD = Board.parse("2048", "8192 4096 2048 0/256 512 1024 0/128 64 16 2/8 2 4 2")
OUTSIDE = Board.parse("2048", "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024")


@pytest.fixture
def table(table_file):
    return tiles.load_model(table_file)


@pytest.fixture
def _small_parts(monkeypatch):
    monkeypatch.setattr(building, "_PART_BYTES", 50_000)


def test_a_saved_table_gives_the_solved_chances_in_one_file(table, table_file):
    expected = tiles.endgame("2048", LOCKED, 64).chances
    assert 0 < min(expected.values()) < max(expected.values()) < 1
    assert table.chances(BOARD) == expected == pickle.loads(pickle.dumps(table)).chances(BOARD)
    assert tiles.endgame("2048", LOCKED, table=table_file).chances == expected
    assert not parts_folder(table_file).exists()


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_it_answers_for_every_image(table, turns, is_mirrored):
    def image(board):
        return (board.reflect() if is_mirrored else board).rotate(turns)

    expected = {image(BOARD.slide(m)[0]): chance for m, chance in table.chances(BOARD).items()}
    for found in (
        table.chances(image(BOARD)),
        tiles.endgame("2048", image(BOARD), table=table).chances,
    ):
        assert {image(BOARD).slide(move)[0]: chance for move, chance in found.items()} == expected


def test_an_oblong_board_may_be_turned_and_other_odds_are_refused():
    game, board = tiles.Game("2048", "2x3", "2:0.5,4:0.5"), Board.parse("2048", "64 2 0/4 8 2")
    made = tiles.endgame(game, board, 32, save="t")
    turned = tiles.endgame("2048", str(board.rotate()), table="t").chances
    assert sorted(turned.values()) == sorted(made.chances.values())
    with pytest.raises(ModelError, match=r"2:0\.5,4:0\.5, not for"):
        tiles.advise(board, table="t")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (str(OUTSIDE), "locked cells must hold"),
        ("x x x 0/x x x 0/x x x 2/8 2 4 2", "too large tiles"),
        ("x x x 0/x x x 0/x x 64 2/8 2 4 2", "already made"),
    ],
)
def test_a_position_that_it_lacks_is_said_to_be_outside(cli, table_file, text, reason):
    run = cli("endgame", 2048, text, "--table", table_file)
    assert (run.status, run.out) == (2, "")
    assert "outside" in run.err
    assert reason in run.err


def test_large_tiles_that_can_merge_are_outside_in_a_real_game(table):
    board = Board.parse("2048", "8192 4096 2048 0/256 512 1024 0/128 128 16 2/8 2 4 2")
    assert table.chances(board) is None
    assert tiles.endgame("2048", board, table=table).chances == table.chances(BOARD)


def test_in_2584_a_locked_tile_must_be_too_large_for_the_free_ones():
    table = tiles.endgame("2584", "x x/1 0/0 0", 8, save="t").table
    assert table.chances(Board.parse("2584", "34 13/1 0/0 0"))
    assert table.chances(Board.parse("2584", "34 8/1 0/0 0")) is None


def test_compression_keeps_four_places_in_less_room(table, table_file):
    small = tiles.endgame("2048", LOCKED, 64, save="small", compress=True)
    assert small.chances == pytest.approx(table.chances(BOARD), abs=1e-5)
    assert Path("small").stat().st_size < 0.7 * table_file.stat().st_size


@pytest.mark.usefixtures("_small_parts")
@pytest.mark.parametrize("stop", ["signal", "error"])
def test_a_stopped_table_answers_for_what_it_has_and_resumes(table, monkeypatch, stop):
    def progress(state):
        if state.fraction > 0.5:
            signal.raise_signal(signal.SIGINT) if stop == "signal" else 1 / 0

    monkeypatch.setattr(building, "CHUNK_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt if stop == "signal" else ZeroDivisionError):
        tiles.endgame("2048", "PDF", 64, save="t", progress=progress)
    late = Board.parse("2048", "8192 4096 2048 0/256 512 1024 32/128 64 16 32/32 8 32 2")
    assert tiles.load_model("t").chances(late) == table.chances(late) is not None
    with pytest.raises(InputError, match=r"outside.*--resume"):
        tiles.endgame("2048", LOCKED, table="t")
    with pytest.raises(InputError, match=r"exists.*--resume"):
        tiles.endgame("2048", "PDF", 64, save="t")
    with pytest.raises(InputError, match="another endgame"):
        tiles.endgame("2048", "PDF", 32, save="t", resume=True)
    resumed = tiles.endgame("2048", LOCKED, 64, save="t", resume=True)
    assert resumed.chances == pytest.approx(table.chances(BOARD), abs=2e-7)
    assert tiles.load_model("t").chances(late) == table.chances(late)


@pytest.mark.usefixtures("_small_parts")
def test_a_look_up_opens_one_part_and_notices_damage(cli, table, monkeypatch):
    tiles.endgame("2048", "PDF", 64, save="t", threads=2)
    tiles.save_model(tiles.load_model("t"), "copy")
    opened, read = [], Part.read
    monkeypatch.setattr(Part, "read", lambda it, **how: opened.append(it.file) or read(it, **how))
    assert tiles.load_model("copy").chances(BOARD) == table.chances(BOARD)
    (part,) = opened
    assert len([*part.parent.iterdir()]) > 5
    data = bytearray(part.read_bytes())
    data[2000::50] = bytes(byte ^ 1 for byte in data[2000::50])
    part.write_bytes(data)
    with pytest.raises(ModelError, match="damaged"):
        tiles.load_model("copy").chances(BOARD)
    assert (cli("info", "copy").status, cli("info", "t", "--json").json["whole"]) == (2, True)


def test_advice_is_ranked_by_a_table_where_it_applies_and_says_so(cli, table, table_file):
    advice, exact = tiles.advise(BOARD, "greedy", table=table_file.parent), table.chances(BOARD)
    assert (advice.chance_source, advice.chance_tile, advice.formation) == (
        "table",
        64,
        "PDF to 64",
    )
    assert [entry.chance for entry in advice.moves] == [*sorted(exact.values(), reverse=True), None]
    assert tiles.advise(OUTSIDE, "greedy", table=table) == tiles.advise(OUTSIDE, "greedy")
    assert (
        "exact, from the table of PDF to 64"
        in cli("advise", 2048, BOARD, "--agent", table_file).out
    )
    assert "outside" in cli("advise", 2048, OUTSIDE, "--table", table_file).out


def test_as_an_agent_it_succeeds_as_often_as_it_says_and_then_hands_over():
    start = Board.parse("2048", "256 128 64/0 4 2/2 0 8")
    made = tiles.endgame("2048", start, 32, save="t")

    class Other:
        boards = []  # noqa: RUF012

        def choose(self, board):
            self.boards.append(board)
            return board.legal_moves()[0]

        def has_won(self, board):
            return 32 in board.faces

    tiles.evaluate("2048", Other(), 300, table="t", start=start, seed=1, save="games.jsonl")
    wins = sum(32 in record.final.faces for record in records.read("games.jsonl"))
    assert wins / 300 == pytest.approx(made.chances[made.best], abs=0.05)
    assert Other.boards
    assert not any(any((made.table.chances(board) or {}).values()) for board in Other.boards)


def test_a_review_grades_the_moves_in_the_formation(cli, table, table_file):
    exact = table.chances(BOARD)
    worst, best = min(exact, key=exact.get), max(exact, key=exact.get)
    after = BOARD.slide(worst)[0]
    spawn = (after.empty_cells()[0], 2)
    assert Move.RIGHT not in table.chances(after.place(*spawn))
    record = tiles.Record(BOARD.game, (spawn,), (worst, Move.RIGHT), start=BOARD)
    Path("game.jsonl").write_bytes(records.to_bytes([record], "jsonl"))
    shutil.copy(table_file, "t.safetensors")
    found = cli("review", "game.jsonl", "--table", "t.safetensors", "--json").json
    first, second = found["moves"]
    assert (first["best"], first["chance"], first["chance_source"]) == (
        str(best),
        exact[worst],
        "table",
    )
    assert first["grade"] == found["goodness_of_fit"] == exact[worst] / exact[best]
    assert (second["grade"], second["chance"], second["rating"]) == (
        None,
        None,
        "leaves the formation",
    )
    assert [move["number"] for move in found["worst"]] == [1]
    assert "Goodness of fit" in cli("review", "game.jsonl", "--table", ".").out


def test_a_goal_on_one_side_follows_the_smallest_locked_tile():
    board = Board.parse("2048", "512 128 64/8 2 4/2 0 2")
    table = tiles.endgame("2048", board, 16, goal=[5], save="t").table
    assert sorted(table.chances(board).values()) == sorted(table.chances(board.reflect()).values())
    assert tiles.endgame("2048", board.reflect(), table=table).formation.endswith("on cell 3")
    assert tiles.endgame("2048", board.reflect(), table=table, goal=[5]).formation.endswith(
        "cell 5"
    )
    assert table.chances(Board.parse("2048", "512 128 64/8 2 16/2 0 2")) is None
    with pytest.raises(InputError, match="already made"):
        tiles.endgame("2048", "x x x/8 2 16/2 0 2", table=table)


def test_a_damaged_table_in_a_folder_is_named_and_left_out(cli, table_file):
    shutil.copy(table_file, "good.safetensors")
    Path("cut.safetensors").write_bytes(table_file.read_bytes()[:-9])
    run = cli("advise", 2048, BOARD, "--agent", "greedy", "--table", ".", "--json")
    assert (run.json["formation"], "cut.safetensors" in run.err) == ("PDF to 64", True)
