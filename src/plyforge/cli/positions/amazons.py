"""An Amazons position: a FEN, the start or a saved game, and the moves played from there."""

from plyforge.amazons import Position
from plyforge.amazons.agents.names import required_size
from plyforge.amazons.formats.collection import Collection, position_in
from plyforge.amazons.formats.movelist import split_moves
from plyforge.amazons.moves import board_size
from plyforge.cli.positions.text import position_data
from plyforge.core.errors import InputError

_LONGEST = 1 << 20  # bytes


def read_position(
    position: str,
    size: str | None,
    moves: str | None = None,
    agent: str = "best",
    encoding: str | None = None,
) -> Position:
    """Without `size`, the start is 10x10, unless the agent plays on one other size only."""
    if position.strip().lower() == "start":
        found = Position.start((required_size(agent) or 10) if size is None else board_size(size))
    else:
        found = _parse(position, size, encoding)
    if size is not None and board_size(size) != found.size:
        raise InputError(f"The position is {found.size}x{found.size}. Leave out --size {size}.")
    return played_on(found, moves)


def played_on(found: Position, moves: str | None) -> Position:
    for number, move in enumerate(split_moves(moves or ""), 1):
        try:
            found = found.play(move)
        except InputError as error:
            raise InputError(f"Move {number} of --moves: {error}") from None
    return found


def _parse(position: str, size: str | None, encoding: str | None) -> Position:
    if (data := position_data(position, _LONGEST)) is None:
        return position_in(position, size)
    return Collection(data, encoding).position(position, size)
