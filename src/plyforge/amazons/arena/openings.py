"""Random openings, which make the games of deterministic agents differ."""

import random
from collections.abc import Iterator

from plyforge.amazons.moves import SYMMETRIES, Move
from plyforge.amazons.position import Position

_ATTEMPTS = 100


def openings(start: Position, length: int, seed: int) -> Iterator[Position]:
    """An endless stream of unfinished positions, each `length` random moves from `start`.

    They are distinct up to symmetry, for as long as new ones can be found.
    """
    rng = random.Random(f"openings {seed}")
    seen: set[int] = set()
    attempts = _ATTEMPTS
    while True:
        for _ in range(attempts):
            position = start
            for _ in range(length):
                if (after := position.play(random_move(position, rng))).is_over:
                    break
                position = after
            if (key := _canonical_hash(position)) not in seen:
                break
        else:
            attempts = 1  # no new ones are left, so stop retrying
        seen.add(key)
        yield position


def random_move(position: Position, rng: random.Random) -> Move:
    steps = [
        (amazon, landing)
        for amazon in position.amazons(position.turn)
        for landing in position.landings(amazon)
    ]
    amazon, landing = rng.choice(steps)
    return Move(amazon, landing, rng.choice(position.arrow_targets(amazon, landing)))


def _canonical_hash(position: Position) -> int:
    """Equal for symmetric positions. It hashes only integers, so it is the same in every run."""
    images = map(position.transform, range(SYMMETRIES))
    return min(hash((image.white, image.black, image.arrows)) for image in images)
