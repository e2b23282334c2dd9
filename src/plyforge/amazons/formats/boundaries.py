"""Finding where games start in a run of moves that nothing parts. Only legality can show it."""

from collections.abc import Callable, Iterator, Sequence

from plyforge.amazons.formats.legality import BadMove, played_from
from plyforge.amazons.moves import LARGEST_SIZE, Move
from plyforge.amazons.position import Position

_MAX_MOVES = LARGEST_SIZE**2  # by then some move of a game has been illegal
# A slip in one game must not pass for the start of another, so that takes this many legal moves.
_MIN_LEGAL, _MIN_LEGAL_AFTER_THE_END = 6, 2


def split_games(
    starts: Sequence[Position], moves: list[str], read: Callable[[Position, str], Move]
) -> Iterator[list[str]]:
    """Each game's moves. Only moves that cannot all be one game are parted."""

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
        # A game's first moves may also be legal in the one before, and that one may have a slip.
        places = range(first + _MIN_LEGAL, min(first + _MAX_MOVES, len(moves)))
        return next((at for at in places if legal_until(at) >= max(at, illegal) + _MIN_LEGAL), None)

    first = 0
    while (illegal := legal_until(first)) < len(moves) and (cut := next_start(first, illegal)):
        yield moves[first:cut]
        first = cut
    yield moves[first:]
