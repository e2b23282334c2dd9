import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import InputError
from plyforge.tiles import Board, Game

ROWS = [[0, 2, 4], [8, 0, 0], [0, 0, 1024]]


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
    ],
)
def test_forms_of_one_position(text):
    assert Board.parse(Game("2048", "3x3"), text).rows == ROWS


def test_a_row_of_dashes_is_empty_cells_and_not_a_rule():
    assert Board.parse("2048", "- - -\n2 - -\n- - -").rows == [[0] * 3, [2, 0, 0], [0] * 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("2 4 8", "one row of 3 cells"),
        ("2 x/0 0", "'x' in the row"),
        ("2 1,024/0 0 0", "'024'"),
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
