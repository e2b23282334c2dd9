"""Find where games start in a list of moves with no separators, from legality alone."""

from collections.abc import Callable, Iterator, Sequence

from plyforge.amazons.formats.legality import BadMove, played_from
from plyforge.amazons.moves import LARGEST_SIZE, Move
from plyforge.amazons.position import Position

_MAX_MOVES = LARGEST_SIZE**2  # no game is longer
# A new game needs this many legal moves, so that a typo is not mistaken for the start of one.
_MIN_LEGAL, _MIN_LEGAL_AFTER_THE_END = 6, 2


def split_games(
    starts: Sequence[Position], moves: list[str], read: Callable[[Position, str], Move]
) -> Iterator[list[str]]:
    """Each game's moves. The list is split only if it cannot be one game."""

    def legal_until(first: int) -> int:
        """The place of the first illegal move in a game that starts here, or else the end."""
        try:
            played_from(starts, moves[first : first + _MAX_MOVES], read)
        except BadMove as illegal:
            return first + illegal.number - 1
        return len(moves)

    def next_start(first: int, illegal: int) -> int | None:
        is_over = played_from(starts, moves[first:illegal], read).is_over
        if is_over and legal_until(illegal) >= illegal + _MIN_LEGAL_AFTER_THE_END:
            return illegal
        # A game's first moves may also be legal in the one before, and that one may have a typo.
        places = range(first + _MIN_LEGAL, min(first + _MAX_MOVES, len(moves)))
        return next((at for at in places if legal_until(at) >= max(at, illegal) + _MIN_LEGAL), None)

    first = 0
    while (illegal := legal_until(first)) < len(moves) and (cut := next_start(first, illegal)):
        yield moves[first:cut]
        first = cut
    yield moves[first:]
