"""An Amazons position: a FEN, the start or a saved game, and the moves played from there."""

from plyforge.amazons import Position
from plyforge.amazons.agents.names import required_size
from plyforge.amazons.formats.collection import format_of, games_in
from plyforge.amazons.formats.movelist import split_moves
from plyforge.amazons.moves import board_size
from plyforge.cli.positions.text import position_text
from plyforge.core.errors import InputError, quote
from plyforge.core.verdicts import Problem

_LONGEST = 1 << 20  # bytes


def read_position(
    position: str, size: str | None, moves: str | None = None, agent: str = "best"
) -> Position:
    """Without `size`, the start is 10x10, unless the agent plays on one other size only."""
    if position.strip().lower() == "start":
        found = Position.start((required_size(agent) or 10) if size is None else board_size(size))
    else:
        found = _parse(position, size)
    if size is not None and board_size(size) != found.size:
        raise InputError(f"The position is {found.size}x{found.size}. Leave out --size {size}.")
    for number, move in enumerate(split_moves(moves or ""), 1):
        try:
            found = found.play(move)
        except InputError as error:
            raise InputError(f"Move {number} of --moves: {error}") from None
    return found


def _parse(position: str, size: str | None) -> Position:
    """A FEN, or where a record's only game ends."""
    text = position_text(position, _LONGEST)
    data = text.encode(errors="replace")
    if (format := format_of(data)) is None:
        return Position.parse(text)
    name, games = quote(position) if text == position else position, games_in(data, format, size)
    game = next(games)
    if others := sum(1 for _ in games):
        raise InputError(f"{name} holds {others + 1:,} games. Give a file with one, or a FEN.")
    if isinstance(game, Problem):
        raise InputError(f"Move {game.move} of {name}: {game.reason}" if game.move else game.reason)
    return game.final
