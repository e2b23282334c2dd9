"""Another author's Amazons program, in the protocols' own coordinates: `bot.py KIND [FAULT]`.

It plays its first legal move. It imports nothing of ours, so it starts at once and checks our
reading of the protocols. A fault strikes on its second turn as the first mover.
"""

import itertools
import os
import sys
import time

KIND, FAULT = [*sys.argv[1:], ""][:2]
SIZE = 10 if KIND.endswith("sau") else 8
KEYS = ("x0", "y0", "x1", "y1", "x2", "y2")
KEEP_RUNNING = ">>>BOTZONE_REQUEST_KEEP_RUNNING<<<"
FIRST = (
    [(0, 6), (3, 9), (6, 9), (9, 6)] if KIND.endswith("sau") else [(0, 2), (2, 0), (5, 0), (7, 2)]
)
board = dict.fromkeys(FIRST, 0) | {(x, SIZE - 1 - y): 1 for x, y in FIRST}


def plies():
    return len(board) - 8


def apply(numbers):
    if numbers[0] >= 0:
        x0, y0, x1, y1, x2, y2 = numbers
        side = plies() % 2
        assert board.pop((x0, y0)) == side
        board[x1, y1], board[x2, y2] = side, "arrow"


def think():
    if plies() == 2 and FAULT:
        return misbehave()
    mine = [square for square, piece in board.items() if piece == plies() % 2]
    for (x, y), dx, dy in itertools.product(mine, (-1, 0, 1), (-1, 0, 1)):
        if 0 <= x + dx < SIZE and 0 <= y + dy < SIZE and (x + dx, y + dy) not in board:
            apply(move := [x, y, x + dx, y + dy, x, y])
            return move
    sys.exit("asked to move with no move left")


def misbehave():
    if FAULT == "hang":
        import subprocess

        sleep = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
        children = [subprocess.Popen(sleep, start_new_session=alone) for alone in (False, True)]
        with open("pids", "a") as file:
            print(os.getpid(), *(child.pid for child in children), file=file)
        time.sleep(60)
    while FAULT == "flood":
        sys.stdout.write("?" * 10_000)
    if FAULT == "crash":
        sys.exit("out of \x1b[31mcheese")
    if FAULT == "garbage":
        print("move please", flush=True)
        sys.exit()
    return [-1] * 6 if FAULT == "resign" else [3, 3, 3, 4, 3, 5]


def numbers_of(line):
    return [int(word) for word in line.split()]


def restarted():
    """Reads to the end of its input, and insists on the data that it saved."""
    turn, *lines, data, _global_data = sys.stdin.read().splitlines()
    assert len(lines) == 2 * int(turn) - 1
    assert data == (str(int(turn) - 1) if data else "")
    assert data or int(turn) in (1, 2, 5)  # after no opening, one of two moves, or the trial
    for line in lines:
        apply(numbers_of(line))
    print(*think())
    print("a debug line", turn, "", sep="\n")


def running(reads_history=True):
    turn = int(input())
    for _ in range(2 * turn - 2 if reads_history else 0):
        apply(numbers_of(input()))
    while True:
        apply(numbers_of(input()))
        sys.stderr.write("chatter\n" * 10_000)
        print(*think())
        print("a debug line", "", "", KEEP_RUNNING, sep="\n", flush=True)


def in_json(keeps_running):
    import json

    first = json.loads(input())
    turns = itertools.chain(*itertools.zip_longest(first["requests"], first["responses"]))
    while True:
        for turn in filter(None, turns):
            apply([turn[key] for key in KEYS])
        print(json.dumps({"response": dict(zip(KEYS, think(), strict=True)), "debug": ""}))
        if not keeps_running:
            return
        print(KEEP_RUNNING, flush=True)
        turns = [json.loads(input())]


def untidy_sau():
    """All that the GUI puts up with: no name, no line ends, the wrong stream, a bad first try."""
    answer = ""
    for line in iter(input, "quit"):
        if line.startswith("move"):
            apply([ord(letter) - ord("A") for letter in line[5:]])
        if line.startswith(("move", "new black")):
            answer = "".join(chr(ord("A") + n) for n in think())
        if line.startswith(("move", "new black", "error")):
            said = answer if line == "error" else "AAAAAA"
            print(f"depth 3, move {said} score 1\0", end="", file=sys.stderr, flush=True)


def sau():
    for line in iter(input, "quit"):
        if line == "error":
            return
        if line == "name?":
            print("name Bot", flush=True)
        if line.startswith("move"):
            apply([ord(letter) - ord("A") for letter in line[5:]])
        if line.startswith(("move", "new black")):
            print("thinking\nmove", "".join(chr(ord("A") + n) for n in think()), flush=True)


{
    "restarted": restarted,
    "running": running,
    "forgetful": lambda: running(reads_history=False),
    "json-restarted": lambda: in_json(False),
    "json-running": lambda: in_json(True),
    "sau": sau,
    "untidy-sau": untidy_sau,
}[KIND]()
