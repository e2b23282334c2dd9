"""Endings by brute force, straight from the definitions."""

import functools
import random

from plyforge.amazons import Position, Square

from reference.amazons import DIRECTIONS, queen_reach


def options(empty, amazons):
    """The empty squares and the amazons after each of a side's moves."""
    for amazon in amazons:
        for landing in queen_reach(empty, amazon):
            between = (empty | {amazon}) - {landing}
            for arrow in queen_reach(between, landing):
                yield between - {arrow}, (amazons - {amazon}) | {landing}


@functools.cache
def most_moves(empty, amazons):
    """How many moves in a row a side can make."""
    most = 0
    for option in options(empty, amazons):
        most = max(most, 1 + most_moves(*option))
        if most == len(empty):  # each move fills a square
            break
    return most


@functools.cache
def wins(empty, mine, theirs, spare):
    """Whether the mover wins if it has `spare` extra moves, or the opponent has `-spare`."""
    return any(not wins(left, theirs, moved, -spare) for left, moved in options(empty, mine)) or (
        spare > 0 and not wins(empty, theirs, mine, 1 - spare)
    )


def margin(position):
    """The fewest extra moves with which the opponent wins."""
    sides = [frozenset(position.amazons(side)) for side in (position.turn, position.turn.other)]
    handed = 0
    while wins(position.empty, *sides, -handed):
        handed += 1
    while not wins(position.empty, *sides, 1 - handed):
        handed -= 1
    return handed


def random_ending(seed, empties, white, black, size=10):
    """Amazons and empty squares in one straggling clump or a few, among arrows."""
    chance = random.Random(seed)
    board = [Square(file, rank) for file in range(size) for rank in range(size)]
    clump = chance.sample(board, chance.choice([1, 1, 1, 2]))
    memory = chance.choice([1, 3, 100])  # how far back a new square may be attached
    while len(clump) < empties + white + black:
        file, rank = chance.choice(clump[-memory:] if chance.random() < 0.9 else clump)
        step = chance.choice(DIRECTIONS)
        square = Square(file + step[0], rank + step[1])
        if square in board and square not in clump:
            clump.append(square)
    chance.shuffle(clump)
    arrows = set(board).difference(clump)
    turn = chance.choice(["white", "black"]) if black else "white"
    return Position(size, clump[:white], clump[white : white + black], arrows, turn)
