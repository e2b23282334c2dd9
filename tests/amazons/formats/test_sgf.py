import dataclasses
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import InputError, amazons
from plyforge.amazons import Move, Position, Record, Side, read_sgf, write_sgf

from reference.amazons import random_position

GAME = "(;FF[4]GM[18]PB[Ann]PW[李]RE[W+R];B[djddgd];W[gagcie])"
RECORD = Record(
    Position.start(),
    (Move.parse("d1-d7/g7"), Move.parse("g10-g8/i6")),
    white="Ann",
    black="李",
    winner=Side.BLACK,
    reason="resignation",
)


def read(text, encoding="utf-8"):
    Path("game.sgf").write_bytes(text.encode(encoding))
    return read_sgf("game.sgf")


def round_trip(*records):
    write_sgf(records, "game.sgf", force=True)
    return tuple(read_sgf("game.sgf"))


def test_the_first_mover_is_black():
    assert read(GAME) == [RECORD]
    with pytest.raises(InputError, match="exists"):
        write_sgf([RECORD], "game.sgf")
    write_sgf([RECORD], "game.sgf", force=True)
    written = Path("game.sgf").read_text("utf-8")
    assert all(part in written for part in ("GM[18]", "PB[Ann]", ";B[djddgd]", "RE[W+Resign]"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_files_as_people_save_them(encoding):
    text = GAME.replace("FF[4]", "CA[GBK]C[(;\\]]").replace(";", "\r\n;").replace("dj", "DJ")
    assert read(f"My games\r\n{text}\r\n\r\n{text}", encoding) == [RECORD] * 2


def test_the_main_line_is_read():
    assert read(GAME.replace(";W[gagcie]", "(;W[gagcie])(;W[dadbdc])")) == [RECORD]


@pytest.mark.parametrize(
    ("text", "fen"),
    [
        ("SZ[6]", "1q2q1/q4q/6/6/Q4Q/1Q2Q1 w"),
        ("SZ[4:4]AB[ad]AW[da]AA[aa:bb]PL[W]", "xx1q/xx2/4/Q3 b"),
        ("SZ[4]AB[ad]AW[da];W[dadbda]", "3q/4/4/Q3 b"),
        ("SZ[4]AE[aa]", "4/4/4/4 w"),
        ("SZ[6];AE[ba]AA[cc]", "4q1/q4q/2x3/6/Q4Q/1Q2Q1 w"),
    ],
)
def test_set_ups(text, fen):
    assert read(f"(;GM[18]{text})")[0].start.fen == fen


def test_games_survive_a_round_trip():
    starts = [*map(Position.start, range(4, 11)), *map(random_position, range(20))]
    records = [
        amazons.match("random", "random", 1, position=start, opening=0, seed=1).records[0]
        for start in starts
        if not start.is_over
    ]
    records += [Record(Position(4, [], []), winner=Side.BLACK), Record(Position.start())]
    assert round_trip(*records) == tuple(records)


def test_names_stay_text():
    record = dataclasses.replace(RECORD, white="a]RE[B+]\\", comment="one\ntwo\\]")
    assert round_trip(record) == (record,)
    assert round_trip(dataclasses.replace(RECORD, black="\x1b\udcff"))[0].black == r"\x1b\udcff"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(;GM[1])", "Game 2 of game.sgf: its GM is '1'"),
        ("(;B[djddgd];W[dadedd])", "move 2: .* blocked at d7"),
        ("(;W[gagcie])", "B's turn"),
        ("(;B[])", "not a move"),
        ("(;SZ[19])", "from 4 to 10"),
        ("(;SZ[4]AB[aa:dd])", "16 amazons"),
        ("(;B[djddgd];AA[aa])", "setup properties after move 1"),
        ("(;B[djddgd]", "cut short"),
        ("(;B)", "damaged"),
        pytest.param("(;" * 5000 + ")" * 5000, "nest more than", id="deep"),
        pytest.param(f"(;C[{' ' * 2**20}])", "longer than 1 MiB", id="long"),
    ],
)
def test_a_bad_game_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read(GAME + text)


def test_other_files_are_refused():
    with pytest.raises(InputError, match="not SGF"):
        read("A shopping list")
    with pytest.raises(InputError, match="lack the"):
        read("d1-d7/g7")
    with pytest.raises(InputError, match="Cannot read"):
        read_sgf("nowhere.sgf")


PIECES = [*"();[]\\:é\0", "(;", "B", "W", "AB", "AA", "SZ", "PL", "RE", "CA", "[aa]", "[djddgd]"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["utf-8", "latin-1"]))
def test_any_text_is_read_or_refused(text, encoding):
    try:
        records = read(f"(;{text})", encoding)
    except InputError:
        return
    assert [each.final for each in round_trip(*records)] == [each.final for each in records]
