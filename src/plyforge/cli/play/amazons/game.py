"""One game, from its options to its result."""

import contextlib
import io
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

from rich.live import Live
from rich.text import Text

from plyforge.amazons import Position, Side, make_agent
from plyforge.amazons.formats.record import RESIGNATION, Record
from plyforge.amazons.formats.sgf import write_sgf
from plyforge.amazons.protocols.external import ExternalAgent
from plyforge.amazons.protocols.program import recorded_name
from plyforge.cli.output import messages, result_only, say, say_drawing, say_json, shell_word, tell
from plyforge.cli.play.amazons.commands import run_command, say_last_move
from plyforge.cli.play.amazons.screen import outcome, picture
from plyforge.cli.play.amazons.session import Session
from plyforge.core.checks import choose_seed, one_of
from plyforge.core.errors import InputError, PlyforgeError
from plyforge.core.hooks import call
from plyforge.core.storage import claimed
from plyforge.core.textio import read_lines
from plyforge.core.threads import thread_count

_WATCHED_SECONDS = 0.3  # on each position, so that a fast agent can be followed by eye


def play_amazons(
    position: Position,
    agent: str,
    *,
    side: str | None,
    watch: bool,
    save: Path | None,
    force: bool,
    seed: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    yours, seed, threads = _sides(position, side, watch), choose_seed(seed), thread_count(threads)
    with result_only():
        player = make_agent(agent, position.size, threads=threads, seed=seed)
        session = Session(position, player, yours, seed, threads)
        try:
            if isinstance(player, ExternalAgent):
                player.check_start(position.origin)
            with _saver(session, agent, save, force) as save_game:
                session.start_agent()
                with _showing_moves_on_error(session, agent, save):
                    _interact(session, save_game)
        finally:
            call(player, "close")
    _report(session, save, as_json)
    if session.winner is None:
        tell(_resume_command(session, agent, save))


def _sides(position: Position, side: str | None, watch: bool) -> frozenset[Side]:
    if watch and side is not None:
        raise InputError("With --watch the agent plays both sides, so leave out --side.")
    chosen = position.turn if side is None else one_of("side", side, [*Side, "both"])
    return frozenset(each for each in Side if not watch and chosen in (each, "both"))


@contextlib.contextmanager
def _saver(
    session: Session, agent: str, save: Path | None, force: bool
) -> Iterator[Callable[[], None]]:
    """Claim the file in which the game is to be saved, and yield a function that saves it."""
    if save is None:
        if force:
            raise InputError("--force goes with --save.")
        yield lambda: None
        return
    if save.suffix.lower() != ".sgf":
        raise InputError(f"--save writes SGF, so end the name {save} in .sgf.")
    white, black = ("human" if side in session.yours else recorded_name(agent) for side in Side)

    def save_game() -> None:
        position, reason = session.position, RESIGNATION if session.resigned else ""
        record = Record(position.origin, position.moves, white, black, session.winner, reason)
        write_sgf([record], save, force=True)

    with claimed(save, force):
        yield save_game


@contextlib.contextmanager
def _showing_moves_on_error(session: Session, agent: str, save: Path | None) -> Iterator[None]:
    """After Ctrl-C or an error, print the moves themselves: the file may lack the last one."""
    began = session.position
    try:
        yield
    except BaseException:
        if session.position != began:
            tell("\n" + _resume_command(session, agent, save, from_file=False))
        raise


def _interact(session: Session, save_game: Callable[[], None]) -> None:
    ask = _prompter()
    if session.yours and not session.has_stopped:
        you = " and ".join(side.title() for side in Side if side in session.yours)
        say(f"You play {you}. Type a move as amazon-landing/arrow, or type help.")
    while not session.has_stopped:
        if session.is_agents_turn:
            _let_agent_play(session, save_game)
        else:
            say_drawing(picture(session))
            _read_commands(session, ask)
            save_game()
    save_game()
    if session.winner is not None:
        call(session.agent, "end_game", session.position, session.winner)


def _let_agent_play(session: Session, save_game: Callable[[], None]) -> None:
    with Live(console=messages, auto_refresh=False, transient=True) as live:
        while session.is_agents_turn:
            if messages.is_interactive:
                thinking = Text(f"{session.position.turn.title()} is thinking ...", "dim")
                live.update(Text("\n").join([picture(session), thinking]), refresh=True)
                time.sleep(0 if session.yours else _WATCHED_SECONDS)
            session.let_agent_move()
            save_game()
            say_last_move(session)


def _prompter() -> Callable[[str], str]:
    """A function that shows a prompt and reads a line. End of input reads as quit."""
    echoes = sys.stdin.isatty()
    lines = read_lines(cast(io.BufferedReader, sys.stdin.buffer), "standard input")

    def ask(prompt: str) -> str:
        messages.print(prompt, style="bold", end="")
        _, line = next(lines, (0, "quit"))
        if not (echoes and line.endswith("\n")):
            say(line.strip())
        return line.strip()

    return ask


def _read_commands(session: Session, ask: Callable[[str], str]) -> None:
    """Read lines until one changes what is to be drawn."""
    while True:
        line = ask(f"{session.position.turn.title()}> ")
        try:
            if line and run_command(session, line):
                return
        except PlyforgeError as error:
            say(str(error))


def _report(session: Session, save: Path | None, as_json: bool) -> None:
    position = session.position
    if as_json:
        result = {"over": session.winner is not None, "winner": session.winner}
        game = {"start": position.origin.fen, "moves": list(map(str, position.moves))}
        say_json({**result, "resigned": session.resigned, **game, "fen": position.fen})
        return
    say_drawing(picture(session))
    say(f"{position.fen}\n{outcome(session)}")
    if save is not None:
        say(f"Saved {save}")


def _resume_command(session: Session, agent: str, save: Path | None, from_file: bool = True) -> str:
    origin, moves = session.position.origin, session.position.moves
    words: list[object] = ["plyforge", "play", "amazons"]
    if save is not None and from_file:
        words += ["--from", save]
    else:
        standard = origin == Position.start(origin.size)
        words += ["--size", origin.size] if standard else ["--from", origin.fen]
        words += ["--moves", " ".join(map(str, moves))] if moves else []
    if session.yours:
        words += ["--side", "both" if len(session.yours) > 1 else min(session.yours)]
    else:
        words += ["--watch"]
    words += ["--agent", agent] if agent != "best" else []
    words += ["--save", save, "--force"] if save is not None else []
    return "To go on: " + " ".join(map(shell_word, words))
