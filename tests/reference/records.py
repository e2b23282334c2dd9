"""Recorded tile games in plain Python: reading the text, replaying, and the course's TD(0)."""

import re
import struct
from collections import defaultdict

from plyforge.tiles import Board
from plyforge.tiles.referee import start_game
from plyforge.tiles.spawners import RandomSpawner

from reference.ntuple import images

_ACTION = re.compile(r"(?:#([URDL])|([0-9A-F])([1-9A-Z]))(?:\[(\d{1,18})\])?(?:\((\d{1,18})\))?")


def scan(text):
    """Each action with its reward (-1 if it has none) and duration, and the characters read."""
    found, end = [], 0
    while match := _ACTION.match(text, end):
        slide, cell, rank, reward, duration = match.groups()
        action = "URDL".index(slide) if slide else 16 * int(rank, 36) + int(cell, 16)
        found.append((action, int(reward or -1), int(duration or 0)))
        end = match.end()
    return found, end


def replay(game, actions):
    """How many actions are legal, the score, the board, and each spawn's cell and empty cells."""
    board, score, spawns = Board(game), 0, []
    ranks = [game.rules.rank(face) for face, _ in game.spawn]
    for step, action in enumerate(actions):
        rank, cell = divmod(action, 16)
        if step >= 2 and step % 2 == 0:
            if action not in board.legal_moves():
                return step, score, board, spawns
            board, reward = board.slide(action)
            score += reward
        elif rank in ranks and cell in board.empty_cells():
            spawns.append((cell, board.empty_cells()))
            board = board.place(cell, game.rules.face(rank))
        else:
            return step, score, board, spawns
    return len(actions), score, board, spawns


def binary(games, times=(5, 7)):
    packed = (struct.pack(f"<Q{len(game)}hQQ", len(game), *game, *times) for game in games)
    return struct.pack("<Q", len(games)) + b"".join(packed)


def luck(value, after, board):
    def worth(spawned):
        slid = spawned.afterstates().values()
        return max((reward + value(next_) for next_, reward in slid), default=-float("inf"))

    cells, actual = after.empty_cells(), worth(board)
    others = [(odds, worth(after.place(c, face))) for face, odds in after.game.spawn for c in cells]
    return sum(odds * ((w < actual) + (w == actual) / 2) for odds, w in others) / len(cells)


def learn(game, patterns, alpha, seed, moves_by_game):
    """TD(0) along given games, with `alpha` for each weight. Returns the value function."""
    weights = defaultdict(float)

    def keys(board):
        return [
            (number, tuple(board.ranks[image[cell]] for cell in pattern))
            for number, pattern in enumerate(patterns)
            for image in images(game)
        ]

    def value(board):
        return sum(weights[key] for key in keys(board))

    def update(board, target):
        change = alpha * (target - value(board))
        for key in keys(board):
            weights[key] += change

    for number, moves in enumerate(moves_by_game):
        spawner, board, last = RandomSpawner(), Board(game), None
        start_game(spawner, seed, number)
        for _ in range(2):
            board = board.place(*spawner.place(board))
        for move in moves:
            after, reward = board.slide(move)
            if last:
                update(last, reward + value(after))
            board, last = after.place(*spawner.place(after)), after
        update(last, 0)
    return value
