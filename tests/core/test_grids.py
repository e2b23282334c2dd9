"""A random board, drawn with random decoration, reads back as itself or is refused."""

import random

import pytest

from plyforge import InputError
from plyforge.amazons import Square
from plyforge.amazons.formats.collection import position_in
from plyforge.tiles import Board, Game

from reference.amazons import random_position

ABOVE = ["", "", "My game", "Score: 9,216", "2048, move 12", "```text", "Saved 2024-01-02 12:30"]
BELOW = ["", "", "score 2260 max 256", "```", "Game over!", "Best 1,024"]
LISTS = [
    "{}",
    "board = {}",
    "array({}, dtype=int32)",
    '{{"board": {}, "score": 12}}',
    "int b[5][5] = {};",
]
BOXES = ["|-+++", "│─┌┬┐", "║═╔╦╗", "|=+++"]


def separated(rng, cells):
    has_blanks = any("" in row for row in cells)
    between = rng.choice([",", ", ", ";", "\t"] + [" ", "  ", " | "] * (not has_blanks))
    width = rng.choice([0, 8]) * (between != "\t")
    ends = "\n" if between in ";\t" else rng.choice(["\n", "\n", "/", " / "])
    return ends.join(between.join(cell.rjust(width) for cell in row) for row in cells)


def listed(rng, cells):
    (left, right), between = rng.choice(["[]", "[]", "{}", "()"]), rng.choice([", ", " ", ",\n "])
    rows = (left + between.join(cell or "null" for cell in row) + right for row in cells)
    return rng.choice(LISTS).format(left + rng.choice([", ", ",\n ", "\n "]).join(rows) + right)


def boxed(rng, cells):
    bar, line, *corners = rng.choice(BOXES)
    width, is_framed = rng.choice([9, 10, 12]), rng.random() < 0.7
    edge, align = bar * is_framed, rng.choice([str.rjust, str.center])
    rows = [[edge + bar.join(align(cell, width) for cell in row) + edge] for row in cells]
    rule = corners[1].join([line * width] * len(cells[0]))
    rule = corners[0] + rule + corners[2] if is_framed else rule
    style = rng.choice(["none", "all", "ends", "head", "tall"] if is_framed else ["none", "inner"])
    if style == "tall":
        padding = edge + bar.join([" " * width] * len(cells[0])) + edge
        rows = [[padding, *row, padding] for row in rows]
    last = len(rows) - 1
    ruled = {"all": range(last), "tall": range(last), "inner": range(last), "head": [0]}.get(
        style, []
    )
    lines = [text for at, row in enumerate(rows) for text in row + [rule] * (at in ruled)]
    lines = [rule, *lines, rule] if style in ("all", "ends", "tall") else lines
    indent = " " * rng.choice([0, 0, 2, 4]) * is_framed
    return "\n".join(indent + text for text in lines)


def decorated(rng, cells, draw):
    text = draw(rng, cells)
    if rng.random() < 0.2:
        text = "".join(f"\x1b[1;31m{char}\x1b[0m" if char.isalnum() else char for char in text)
    text = "\n".join(filter(None, [rng.choice(ABOVE), text, rng.choice(BELOW)]))
    return rng.choice(["", "\ufeff"]) + (text + rng.choice(["", "\n"])).replace(
        "\n", rng.choice(["\n", "\r\n"])
    )


def spelled(rng, face, empty):
    if not face:
        return empty
    ways = [str(face)] * 8 + [f"{face}.0", f"*{face}*", f">{face}<"]
    return rng.choice(ways + [f"{face // 1024}k"] * (face % 1024 == 0))


def random_drawing(rng):
    """A board, its text, and the game to read it as: its size is given only now and then."""
    size = rng.choice([(4, 4), (rng.randint(2, 5), rng.randint(2, 5))])
    game, full = Game(rng.choice(["2048", "2584"]), size), rng.choice([0.2, 0.6, 1])
    faces = [rng.choice(game.rules.faces[:16]) * (rng.random() < full) for _ in range(game.cells)]
    faces[rng.randrange(game.cells)] = game.rules.faces[1]
    rows = [faces[at : at + game.columns] for at in range(0, game.cells, game.columns)]
    empty = rng.choice(["0", "0", ".", "-", "_", "", ""])
    cells = [[spelled(rng, face, empty) for face in row] for row in rows]
    text = decorated(rng, cells, rng.choice([separated, listed, boxed]))
    # An edge with nothing written is also how a smaller board with a margin looks.
    edges = rows[0], rows[-1], [row[0] for row in rows], [row[-1] for row in rows]
    needs_size = not empty and size != (4, 4) and not all(map(any, edges))
    return rows, text, game if needs_size or rng.random() < 0.2 else game.name


@pytest.mark.parametrize("seed", range(10))
def test_a_thousand_tile_boards(seed):
    rng, read = random.Random(seed), 0
    for rows, text, game in (random_drawing(rng) for _ in range(1000)):
        try:
            board = Board.parse(game, text)
        except InputError:
            continue
        assert board.rows == rows, text
        read += 1
    assert read > 850


def test_a_thousand_amazons_boards():
    rng, read = random.Random(1), 0
    positions = [each for each in map(random_position, range(40)) if each.white and each.black]
    for position in rng.choices(positions, k=1000):
        letters = dict(zip("Qqx", rng.choice(["Qqx", "Qq*", "WBX", "XO#"]), strict=True))
        pieces, lines, empty = position.pieces(), range(position.size), rng.choice("..-_")
        cells = [[letters.get(pieces.get(Square(f, r)), empty) for f in lines] for r in lines[::-1]]
        draw = rng.choice([separated, listed, boxed, lambda _, rows: "\n".join(map("".join, rows))])
        text = f"{decorated(rng, cells, draw)}\n{position.turn.title()} to move"
        try:
            found = position_in(text)
        except InputError:
            continue
        assert found == position, text
        read += 1
    assert read > 750


@pytest.mark.parametrize(
    "more", ["2 4", "8 8 8 8 8 8", "left up left", "LURD", "Moves: u r", "7", "[2, 4]"]
)
def test_what_follows_a_board_is_never_dropped(more):
    rng = random.Random(more)
    for _ in range(200):
        cells = [[rng.choice(["0", "2", "16"]) for _ in range(4)] for _ in range(4)]
        text = rng.choice([separated, listed, boxed])(rng, cells)
        for joined in (
            f"{text}\n{more}",
            f"{more}\n{text}",
            f"{text}\n{text}",
            f"{text}\n\n{text}",
        ):
            with pytest.raises(InputError):
                Board.parse("2048", joined)
