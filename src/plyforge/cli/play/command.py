"""The command, and its loop of keys and drawings."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from plyforge.cli.options import AGENT_HELP, Against, GameName, Json, Seed, Size, Spawn, Threads

if TYPE_CHECKING:
    from plyforge.cli.play.session import Session

_FRAME_SECONDS = 1 / 30


def play(
    game: GameName,
    agent: Annotated[
        str | None,
        typer.Option(
            "--agent", metavar="AGENT", help=f"Watch it, and take its hints: {AGENT_HELP}"
        ),
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="POSITION", help="Start here, as in advise.")
    ] = None,
    manual_spawns: Annotated[
        bool,
        typer.Option(
            "--manual-spawns", help="Follow a game played elsewhere: enter each new tile."
        ),
    ] = False,
    against: Against = "random",
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Play in the terminal, with hints and undo, or watch an agent."""
    from plyforge import InputError, tiles
    from plyforge.cli.output import result_only, say, say_json, tell
    from plyforge.cli.play.session import Session, Turn
    from plyforge.cli.positions import read_position
    from plyforge.core.workers import choose_seed, thread_count
    from plyforge.tiles.referee import placed, start_game

    if manual_spawns and (start is None or against != "random"):
        raise InputError("--manual-spawns needs --from with the game's position, and no --against.")
    if start == "-":
        raise InputError("play reads its keys from standard input. Give --from text or a file.")
    if start is None:
        board = tiles.Board(tiles.Game(game, size, spawn))
    elif not any((board := read_position(game, start, size, spawn)).ranks):
        raise InputError("The board is empty. A game starts with two tiles on it.")
    with result_only():
        spawner, seed = tiles.make_spawner(board.game, against), choose_seed(seed)
        start_game(spawner, seed, 0)
        if start is None:
            board = placed(spawner, placed(spawner, board))
        session = Session(
            [Turn(board)],
            agent or "best",
            None if manual_spawns else spawner,
            thread_count(threads),
            watching=agent is not None and not manual_spawns,
            seed=seed,
        )
        if agent is not None:
            session.agent()  # a bad one is refused before the screen changes
        if manual_spawns:
            session.show_hint()
        try:
            _interact(session)
        except BaseException:
            tell(f"The board was:\n{session.turn.board}")  # so that --from can take it up again
            raise
    board, score, moves, _ = session.turn
    if as_json:
        say_json({"score": score, "moves": moves, "over": session.is_over, "board": board.rows})
    else:
        ending = "Game over" if session.is_over else "Stopped"
        say(f"{board}\n\n{ending} after {moves:,} moves, with a score of {score:,}.")


def _interact(session: "Session") -> None:
    from rich.live import Live

    from plyforge.cli.output import messages
    from plyforge.cli.play.keys import reading_keys
    from plyforge.cli.play.screen import draw

    drawn_at = 0.0
    with reading_keys() as read, Live(console=messages, auto_refresh=False, transient=True) as live:
        while not session.quit:
            began = time.perf_counter()
            if session.watching:
                session.let_agent_move()
            if not session.watching or began - drawn_at >= _FRAME_SECONDS:
                drawn_at, picture = began, draw(session, messages.height)
                if messages.is_interactive:
                    live.update(picture, refresh=True)
                elif not session.watching:
                    messages.print(picture, "")
            wait = max(began + 1 / session.speed - time.perf_counter(), 0)
            for key in read(wait if session.watching else None):
                if not session.quit:
                    session.press(key)
