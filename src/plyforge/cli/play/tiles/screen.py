"""Drawing a game in the terminal."""

from rich.text import Text

from plyforge import tiles
from plyforge.cli.play.tiles.session import COLUMNS, Session

_ARROWS = "↑→↓←"
_EMPTY = "#8a8178 on #4a453f"
# By rank, from pale through warm to cool. All keep their text readable.
_TILES = (
    *(f"#2b2620 on {colour}" for colour in ("#f3ece2", "#eadbb8", "#f5bf86", "#f59f66", "#f58268")),
    *(f"#ffffff on {colour}" for colour in ("#c8402b", "#a8326b", "#7d3fa8", "#4a4fc4", "#1f6fb2")),
    *(f"#2b2620 on {colour}" for colour in ("#f2cb3d", "#8fd16b", "#5fd0b8", "#7cc4f2", "#c9a7f2")),
)


def draw(session: Session, height: int) -> Text:
    board, score, moves, awaits_tile, _ = session.turn
    screen = Text(f"{board.game.name}   Score {score:,}   Moves {moves:,}\n", no_wrap=False)
    screen.stylize("bold")
    screen += _board(
        board, labelled=session.spawner is None, tall=height >= 3 * board.game.rows + 11
    )
    screen.append("\n")
    if session.is_over:
        screen.append(f"Game over. The largest tile is {board.max_tile}.\n", "bold")
    elif awaits_tile:
        other = min(board.game.spawn, key=lambda pair: pair[1])[0]
        screen.append(f"New tile (b2, or b2 {other}), then Enter: {session.typed}_\n")
    elif session.watching:
        screen.append(f"Watching, at up to {session.speed} moves a second.\n")
    elif session.hint:
        for place, entry in enumerate(session.hint.moves):
            value = "" if entry.value is None else f"{entry.value:>12,.0f}"
            line = f"{_ARROWS[entry.move]} {entry.move:<6}{value}"
            screen.append(
                line + ("\n" if place else "   Enter plays it\n"), "" if place else "bold"
            )
    if session.message:
        screen.append(session.message + "\n", "bold")
    watch = "" if session.spawner is None else "  h hint  space watch  +/- speed"
    return screen.append(f"arrows or wasd slide{watch}  u undo  q quit", "dim")


def _board(board: tiles.Board, labelled: bool, tall: bool) -> Text:
    width = max(len(str(board.max_tile)) + 2, 7)
    names = "".join(f"{name:^{width}}" for name in COLUMNS[: board.game.columns])
    drawn = Text().append(f"  {names}\n" if labelled else "\n", "dim")
    for number, row in enumerate(board.rows, 1):
        for middle in (False, True, False) if tall else (True,):
            drawn.append(f"{number} " if labelled and middle else "  ", "dim")
            for face in row:
                label = (face or "·") if middle else ""
                drawn.append(f"{label:^{width}}", _style(board.game, face))
            drawn.append("\n")
    return drawn


def _style(game: tiles.Game, face: int) -> str:
    return "bold " + _TILES[(game.rules.rank(face) - 1) % len(_TILES)] if face else _EMPTY
