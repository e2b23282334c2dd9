"""The rules of Amazons on a grid of characters, as plainly as they can be written."""

import random

from plyforge.amazons import Move, Position, Square

DIRECTIONS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if (x, y) != (0, 0)]


def queen_reach(empty, square, longest=99):
    found = []
    for dx, dy in DIRECTIONS:
        for far in range(1, longest + 1):
            target = Square(square.file + far * dx, square.rank + far * dy)
            if target not in empty:
                break
            found.append(target)
    return found


def legal_moves(position):
    return [
        Move(amazon, landing, arrow)
        for amazon in position.amazons(position.turn)
        for landing in queen_reach(position.empty, amazon)
        for arrow in queen_reach((position.empty | {amazon}) - {landing}, landing)
    ]


def perft(position, depth):
    moves = legal_moves(position)
    if depth == 1:
        return len(moves)
    return sum(perft(position.play(move), depth - 1) for move in moves)


def distances(empty, sources, longest=99):
    """The fewest moves to each square that can be reached; `longest` 1 makes them a king's."""
    found, front, level = {}, set(sources), 0
    while front:
        level += 1
        front = {t for s in front for t in queen_reach(empty, s, longest)} - found.keys()
        found.update(dict.fromkeys(front, level))
    return found


def random_position(seed, size=None, filled=None):
    """Up to four amazons a side and some arrows, anywhere."""
    chance = random.Random(seed)
    size = size or chance.randint(4, 10)
    squares = [Square(file, rank) for file in range(size) for rank in range(size)]
    chance.shuffle(squares)
    white, black = (squares[start : start + chance.choice([1, 3, 4, 4, 4])] for start in (0, 4))
    arrows = round((chance.random() * 0.8 if filled is None else filled) * (size * size - 8))
    return Position(size, white, black, squares[8 : 8 + arrows], chance.choice(["white", "black"]))
