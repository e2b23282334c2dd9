"""What the player sees of a game."""

from rich.text import Text

from plyforge.amazons import territory
from plyforge.cli.amazons_board import Marks, draw, move_marks, territory_notes
from plyforge.cli.play.amazons.session import Session


def picture(session: Session, marks: Marks | None = None) -> Text:
    """The board, by default with the last move marked."""
    mapped = territory(session.position) if session.shows_territory else None
    drawn = draw(session.position, mapped, marks or move_marks(session.last_move))
    notes = [] if mapped is None else territory_notes(mapped)
    return Text("\n", no_wrap=True).join([Text(), drawn, *map(Text, notes), Text()])


def outcome(session: Session) -> str:
    position, played = session.position, len(session.position.moves)
    after, mover = f"after {played} move{'s' * (played != 1)}", position.turn.title()
    if session.winner is None:
        return f"Stopped {after}, with {mover} to move."
    reason = "resigned" if session.resigned else "has no move"
    return f"{session.winner.title()} wins {after}: {mover} {reason}."
