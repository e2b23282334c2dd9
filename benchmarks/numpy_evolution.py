"""The classic recipe's games as they are usually written: a loop over moves, in NumPy."""

import numpy as np

HIDDEN, PATIENCE = 10, 10


def slide_left(board: np.ndarray) -> np.ndarray:
    rows = []
    for row in board.tolist():
        tiles, merged = [rank for rank in row if rank], []
        while tiles:
            rank = tiles.pop(0)
            if tiles and tiles[0] == rank:
                rank = tiles.pop(0) + 1
            merged.append(rank)
        rows.append(merged + [0] * (4 - len(merged)))
    return np.array(rows)


def afterstates(board: np.ndarray) -> list[np.ndarray]:
    """Up, right, down and left."""
    return [
        slide_left(board.T).T,
        slide_left(board[:, ::-1])[:, ::-1],
        slide_left(board.T[:, ::-1])[:, ::-1].T,
        slide_left(board),
    ]


def spawn(board: np.ndarray, random: np.random.Generator) -> None:
    empty = np.flatnonzero(board == 0)
    board.flat[empty[random.integers(len(empty))]] = 1 if random.random() < 0.9 else 2


def play(genome: np.ndarray, random: np.random.Generator) -> int:
    """One game's number of moves. The genome lists each unit's bias, and then its weights."""
    first, second = genome[:-44].reshape(HIDDEN, -1), genome[-44:].reshape(4, -1)
    board = np.zeros((4, 4), int)
    spawn(board, random)
    spawn(board, random)
    moves = 0
    while True:
        afters = afterstates(board)
        legal = [not np.array_equal(after, board) for after in afters]
        cells = (np.where(board, board, -5).ravel() - 3) / (2 * board.max())
        flags = np.where(legal, 0, -1)
        for stuck in range(PATIENCE if any(legal) else 0):
            inputs = np.concatenate([[1], cells, [stuck], flags])
            hidden = np.tanh(first @ inputs)
            if legal[move := np.argmax(second[:, 0] + second[:, 1:] @ hidden)]:
                break
        else:
            return moves
        board, moves = afters[move], moves + 1
        spawn(board, random)
