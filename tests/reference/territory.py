"""Amazons territory from a FEN, by relaxing pairs of squares until nothing changes."""

import re


def grid(fen):
    """The character on each (file, rank), with `.` for an empty square."""
    rows = re.sub(r"\d+", lambda run: "." * int(run[0]), fen.split()[0]).split("/")[::-1]
    return {(file, rank): char for rank, row in enumerate(rows) for file, char in enumerate(row)}


def touch(a, b):
    return max(abs(a[0] - b[0]), abs(a[1] - b[1])) == 1


def sees(board, a, b):
    across, up = b[0] - a[0], b[1] - a[1]
    length = max(abs(across), abs(up))
    if not length or {abs(across), abs(up)} - {0, length}:
        return False
    path = [(a[0] + across * i // length, a[1] + up * i // length) for i in range(1, length + 1)]
    return all(board[square] == "." for square in path)


def distances(board, amazons, king):
    empty = [square for square in board if board[square] == "."]
    pairs = [
        (a, b)
        for a in [*amazons, *empty]
        for b in empty
        if (touch(a, b) if king else sees(board, a, b))
    ]
    best, changed = dict.fromkeys(amazons, 0), True
    while changed:
        changed = False
        for a, b in pairs:
            if a in best and best[a] + 1 < best.get(b, len(board)):
                best[b], changed = best[a] + 1, True
    return {square: moves for square, moves in best.items() if moves}


def regions(board):
    groups = []
    for square in board:
        if board[square] != "x":
            joined = [group for group in groups if any(touch(square, other) for other in group)]
            groups = [group for group in groups if group not in joined]
            groups.append([square, *(other for group in joined for other in group)])
    return sorted(map(sorted, groups))
