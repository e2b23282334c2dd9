import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import InputError
from plyforge.tiles import Board, Game

ROWS = [[0, 2, 4], [8, 0, 0], [0, 0, 1024]]
COLUMNS = [[{"value": face} if face else None for face in line] for line in zip(*ROWS, strict=True)]
STATE = json.dumps({"grid": {"size": 3, "cells": COLUMNS}, "score": 0})


@pytest.mark.parametrize(
    "text",
    [
        "0 2 4/8 0 0/0 0 1024",
        "0 2 4; 8 0 0; 0 0 1024;",
        "\ufeff. 2 4\r\n\r\n8 - -\r\n_ _ 1024  \r\n",
        "[[0, 2, 4], [8, 0, 0], [0, 0, 1024]]",
        "[\n  [0, 2, 4],\n  [8, 0, 0],\n  [0, 0, 1024]\n]",
        ",2,4\n8,,\n,,1024\n",
        "0,2,4,\n8,0,0,\n0,0,1024,\n",
        ";2;4\n8;;\n;;1024\n",
        "\t2\t4\n8\t\t\n\t\t1024",
        '"0","2","4"\n"8","0","0"\n"0","0","1024.0"',
        "+---------+\n| 0 2 4 |\n| 8 0 0 |\n| 0 0 1024 |\n+---------+",
        "|   | 2 | 4 |\n|---|---|---|\n| 8 |   |   |\n|   |   | 1024 |",
        "0\u00a02\u00a04/8 0 0/0 0 \uff11\uff10\uff12\uff14",
        "0 2 4 8 0 0 0 0 1024",
        "01230000a",
        "My board\n01230000A\n",
        "2048, move 12\n\n0 2 4\n8 0 0\n0 0 1,024\nScore: 9,216",
        "2048\n0 2 4\n8 0 0\n0 0 1 024",
        'sep=,\nA,B,C\n0,2,4\n8,0,0\n0,0,"1,024"',
        "0;2,0;4,00\n8;0;0\n0;0;1.024,00",
        "Report,,\n,,\n0,2,4\n8,0,0\n0,0,1024",
        "```csv\n0,2,4\n8,0,0\n0,0,1024\n,,\n,,\n,,\n```",
        STATE,
        json.dumps({"bestScore": "8", "gameState": STATE}),
        f"'{STATE}'",
    ],
)
def test_forms_of_one_position(text):
    assert Board.parse(Game("2048", "3x3"), text).rows == ROWS


SPARSE = [[2, 0, 0, 8], [0, 0, 0, 0], [0, 2, 0, 0], [1, 0, 0, 0]]


def laid_out(between, empty="0", before="", after="", rows=SPARSE):
    cells = ([str(face or empty) for face in row] for row in rows)
    return "".join(f"{before}{between.join(row)}{after}\n" for row in cells)


@pytest.mark.parametrize(
    "text",
    [
        laid_out("\t", empty=""),
        laid_out("\t", empty="") + "\t\n",
        "\t\t\t\n2584\t\t\t\n" + laid_out("\t", empty=""),
        laid_out("\t", after="\t"),
        laid_out("\t", empty="", after="\t"),
        laid_out(";", empty="", after=";"),
        laid_out("\t\t"),
        laid_out(" ", before="\t") + "\t\n",
        laid_out(" ", after="\t") + "\x1a",
        laid_out("|", after="|"),
        laid_out("|", before="\t|", after="|"),
        laid_out(",") + ",,,\n",
        ";;;;\n" + laid_out(";", before=";"),
        ",0,1,2,3\n" + laid_out(",", rows=[[at, *row] for at, row in enumerate(SPARSE)]),
        "{\n" + laid_out(", ", before="\t{", after="},") + "};",
        "[" + laid_out(". ", before="[", after=".]") + "]",
        laid_out(";", after=";").replace("\n", ""),
        laid_out("\n"),
        laid_out("", before="|", after="|", rows=[[f"{f or '':>6}" for f in r] for r in SPARSE]),
    ],
)
def test_margins_and_stray_tabs_do_not_change_the_size(text):
    assert Board.parse("2584", text).rows == SPARSE


def test_blank_cells_at_the_edge_are_kept_where_they_make_the_board():
    corner = [[2, 4, 0], [8, 2, 0], [0, 0, 0]]
    assert Board.parse("2048", laid_out(",", empty="", rows=corner)).rows == corner
    assert Board.parse(Game("2048", "2x3"), "2,4,\n0,2,").rows == [[2, 4, 0], [0, 2, 0]]
    assert Board.parse("2048", "0,2,4,\n8,0,0,\n0,0,1024,").rows == ROWS


@pytest.mark.parametrize("between", ",;\t")
@pytest.mark.parametrize("rows", [[[2, 0], [0, 0]], [[0, 8], [2, 0]], [[8, 4], [2, 0], [4, 0]]])
def test_a_narrow_sheet_may_leave_its_cells_blank(between, rows):
    game = Game("2048", f"{len(rows)}x2")
    assert Board.parse(game, "Title\n" + laid_out(between, empty="", rows=rows)).rows == rows


@pytest.mark.parametrize("between", ",;\t")
def test_a_row_that_holds_only_the_goal_is_no_title(between):
    rows = [[2048, 0, 0, 0], [2, 4, 0, 0], [0, 0, 8, 2], [0, 0, 2048, 0]]
    assert Board.parse("2048", laid_out(between, empty="", rows=rows)).rows == rows


def test_large_tiles_touch_in_a_drawn_box():
    rows = [[1, 121393, 196418, 0], [1346269, 2178309, 0, 832040], [0, 0, 0, 0], [1, 0, 13, 987]]
    lines = ["|" + "".join(f"{face:6}" for face in row) + "|" for row in rows]
    rule = "+" + "-" * 24 + "+"
    assert Board.parse("2584", "\n".join([rule, *lines, rule])).rows == rows


def test_a_row_of_dashes_is_empty_cells_and_not_a_rule():
    assert Board.parse("2048", "- - -\n2 - -\n- - -").rows == [[0] * 3, [2, 0, 0], [0] * 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("2 4 8", "one row of 3 cells"),
        ("2 x/0 0", "'x' in the row"),
        ("2 1,000/0 0 0", "'000'"),
        ("2 2,584/0 0", "tile of 2584"),
        ("2 4 o 0\n0 0 0 0\n0 0 0 0\n0 0 0 2", "'2 4 o 0' is not a row"),
        (STATE[:-9], "cut short"),
        ('{"grid": 4}', "needs grid.cells"),
        pytest.param('{"a":' * 9000 + "1" + "}" * 9000, "nests over 100 deep", id="deep"),
        ("2,,,\n,,4,\n,2,,\n,,,2\n,,,", "blank row at its edge"),
        ("2\t\t\t\n\t\t4\t\n\t2\t\t", "blank column at its edge"),
        ("n/a,,,8\n,,,\n,2,,\n4,,,", "'n/a,,,8' is not a row"),
        ("0,1,2,3\n" + "2,0,0,0\n" * 4, "the columns' numbers"),
        ("2 -2/0 0", "'-2'"),
        ("2 2/0", "Row 2 has 1 cells"),
    ],
)
def test_bad_positions_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        Board.parse("2048", text)


@given(st.text("0124 ,;/|[]\n\t.-x\u00b2", max_size=40))
def test_any_text_gives_a_board_or_our_error(text):
    try:
        board = Board.parse("2048", text)
    except InputError:
        return
    assert len(board.ranks) == board.game.cells


FULL = [[2, 4, 8, 16], [4, 2, 32, 64], [2, 8, 4, 256], [4, 2, 2, 1024]]
DRAWN = laid_out(" ", rows=FULL)


@pytest.mark.parametrize(
    "text",
    [
        f"Turn (12/100)\n{DRAWN}Use arrows (\u2190, \u2192)",
        f"Score: 120 (+4)\nBest move: left\n{DRAWN}",
        DRAWN.replace("64\n", "64\n\n"),
        "".join(f"Row {at}: {line}\n" for at, line in enumerate(DRAWN.splitlines())),
        "   a b c d\n" + "".join(f"{at} {line}\n" for at, line in enumerate(DRAWN.splitlines(), 1)),
        "   0 1 2 3\n" + "".join(f"{at} {line}\n" for at, line in enumerate(DRAWN.splitlines())),
        laid_out(" ", rows=[[f"{face:.18e}" for face in row] for row in FULL]),
        f"{DRAWN}3\n",
        "0x123421561328211a",
    ],
)
def test_decoration_is_not_cells(text):
    assert Board.parse("2048", text).rows == FULL


@pytest.mark.parametrize("row", ["[,,,]", '["","","",""]', "[null, None, NaN, 0]"])
def test_an_empty_row_of_a_list_is_kept(row):
    assert Board.parse("2048", f"[{row}, {str(FULL[1:])[1:]}").rows[0] == [0] * 4


def test_ranks_need_their_flag():
    with pytest.raises(InputError, match=r"look like ranks.*--ranks"):
        Board.parse("2048", "0 1/6 7")
    assert Board.parse("2048", "0 1/6 7", ranks=True).rows == [[0, 2], [64, 128]]


@pytest.mark.parametrize(
    "text",
    [
        f"[[E,E,E,E], {str(FULL[1:])[1:]}",
        f"{str(FULL[1:])[:-1]}, [None]*4]",
        DRAWN.replace("4 2 32 64", "* * * *"),
        DRAWN.replace("4 2 32 64", "+ + + +"),
        "+---+---+\n| 2 | 0 |\n| 0 | 2 |\n+---+---+\n" * 2,
        "before: 2 0 0 2\nafter: 4 0 0 0",
        f'{{"board": {FULL}, "moves": "LURD", "score": 3}}',
        f"{STATE}\n{STATE}",
        f"{STATE}\nleft up",
        DRAWN + STATE,
        "12340156002800\u0131a",
    ],
)
def test_what_cannot_be_accounted_for_is_refused(text):
    with pytest.raises(InputError):
        Board.parse("2048", text)
