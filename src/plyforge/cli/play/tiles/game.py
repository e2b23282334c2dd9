"""One game, and its loop of keys and drawings."""

import contextlib
import time
from pathlib import Path

from rich.live import Live

from plyforge import InputError, records, tiles
from plyforge.cli.output import messages, result_only, say, say_json, tell
from plyforge.cli.play.tiles.keys import reading_keys
from plyforge.cli.play.tiles.screen import draw
from plyforge.cli.play.tiles.session import Session, Turn
from plyforge.cli.positions.tiles import read_board
from plyforge.core.checks import choose_seed
from plyforge.core.interrupts import deferred_interrupt
from plyforge.core.storage import claimed, replacing
from plyforge.core.threads import thread_count
from plyforge.tiles.referee import dealt, start_game

_FRAME_SECONDS = 1 / 30


def play_tiles(
    game: str,
    agent: str | None,
    *,
    start: str | None,
    ranks: bool,
    encoding: str | None,
    manual_spawns: bool,
    against: str,
    save: Path | None,
    force: bool,
    size: str | None,
    spawn: str | None,
    seed: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    if manual_spawns and (start is None or against != "random"):
        raise InputError("--manual-spawns needs --from with the game's position, and no --against.")
    if start is None:
        board = tiles.Board(tiles.Game(game, size, spawn))
    elif not any((board := read_board(game, start, size, spawn, ranks, encoding)).ranks):
        raise InputError("The board is empty. A game starts with two tiles on it.")
    if save is not None and save.suffix.lower() != ".jsonl":
        raise InputError(f"A tile game cannot be saved as {save}.", "End its name in .jsonl.")
    with claimed(save, force) if save else contextlib.nullcontext(), result_only():
        spawner, seed = tiles.make_spawner(board.game, against), choose_seed(seed)
        start_game(spawner, seed, 0)
        if start is None:
            board = dealt(board.game, spawner)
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
            tell(f"The board was:\n{session.turn.board}")  # so that --from can resume it
            raise
        finally:
            if save and session.turn.moves:
                with deferred_interrupt(), replacing(save) as (draft,):
                    draft.write_bytes(records.to_bytes([session.record()], "jsonl"))
                tell(f"Saved {save}")
    board, score, moves, *_ = session.turn
    if as_json:
        say_json({"score": score, "moves": moves, "over": session.is_over, "board": board.rows})
    else:
        ending = "Game over" if session.is_over else "Stopped"
        say(f"{board}\n\n{ending} after {moves:,} moves, with a score of {score:,}.")


def _interact(session: Session) -> None:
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
