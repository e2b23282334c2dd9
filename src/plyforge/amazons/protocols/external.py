"""Other programs as agents: the referee's end of each protocol."""

import abc
import contextlib
import functools
import math
import re
import time
from typing import Any, NamedTuple

from plyforge.amazons.formats import botzone
from plyforge.amazons.formats.points import read_move
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.position import Position
from plyforge.amazons.protocols import sau
from plyforge.amazons.protocols.process import Forfeit, Process
from plyforge.amazons.protocols.program import BOTZONE, SIZES, Program
from plyforge.core.errors import InputError
from plyforge.core.notices import notify

# Each of White's amazons leaves its square, so a bot that skips a history cannot answer legally.
_TRIAL_MOVES = "a3-b3/a3 a6-b6/a6 c1-c2/c1 c8-c7/c8 f1-f2/f1 f8-f7/f8 h3-g3/h3 h6-g6/h6"
_USUAL_SECONDS = 1.0
_QUITTING_SECONDS = 0.5
_NAME = re.compile(r"(?i)name\s")
# Prose that has the word in it is passed over, unless it is given as the answer.
_MOVE = re.compile(r"(?im)move[ \t]+([a-j]{6})|^move[ \t]+(\S*)[ \t]*[\r\n\0]")
_LONGEST_COMMAND, _MOST_TRIES = 80, 100


def external_agent(spec: str, size: int) -> "ExternalAgent":
    program = Program.parse(spec)
    if size != (needed := SIZES[program.protocol]):
        raise InputError(
            f"The {program.protocol} protocol is played on {needed}x{needed}, not {size}x{size}."
        )
    return BotzoneAgent(program) if program.protocol == BOTZONE else SauAgent(program)


class ExternalAgent(abc.ABC):
    """No process outlives its game. Any failure raises a `Forfeit`."""

    def __init__(self, program: Program) -> None:
        self.program, self.threads = program, program.threads
        self._process: Process | None = None
        self.seconds_left = math.inf  # on a game's clock, as its referee tells
        self._known: tuple[Move, ...] = ()  # the game, as the running process has it

    @abc.abstractmethod
    def takes_openings(self) -> bool:
        """Whether the program can be given moves for its own side that it did not choose."""

    @abc.abstractmethod
    def _ask(self, position: Position) -> Move:
        """Tell the program what it does not know yet, and read its answer."""

    def choose(self, position: Position) -> Move:
        self.check_start(position.origin)
        try:
            move = self._ask(position)
            try:
                self._known = position.play(move).moves
            except InputError as error:
                raise Forfeit(str(error)) from None
        except BaseException:
            self.close()
            raise
        return move

    def check_start(self, start: Position) -> None:
        if start != Position.start(SIZES[self.program.protocol]):
            raise InputError(
                f"The {self.program.protocol} protocol cannot set up a position. "
                "Play from the standard start."
            )

    def end_game(self, position: Position, winner: Side) -> None:
        self.close()

    def close(self) -> None:
        process, self._process, self._known = self._process, None, ()
        if process is not None:
            process.end()

    def _launch(self, by_line: bool = True) -> Process:
        self.close()
        process = self._process = Process(self.program.command, self.program.folder, by_line)
        return process

    def _following(self, position: Position) -> Process | None:
        """The running process, if it knows the whole game but for the last move."""
        return self._process if self._known and self._known == position.moves[:-1] else None

    def _check_can_join(self, position: Position) -> None:
        if len(position.moves) > 1 and not self.takes_openings():
            raise InputError(
                f"{self.program.command[0]} cannot be given moves for its own side, so it can only "
                "play a game from its first move."
            )

    def _move_seconds(self, turns: int = 1) -> float:
        """Under a game's clock, a move has no limit of its own unless one was given."""
        own = self.program.time or (_USUAL_SECONDS if self.seconds_left == math.inf else math.inf)
        return min(turns * own, self.seconds_left)

    def _deadline(self, seconds: float) -> float:
        return time.perf_counter() + seconds + self.program.grace


class _Behaviour(NamedTuple):
    """How a bot behaves. The defaults are for one that failed its trial turn."""

    form: str
    exits: bool = False  # after each answer
    reads_history: bool = False


class BotzoneAgent(ExternalAgent):
    """Drives a bot that is started anew for each move, or one that keeps running."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._tried: _Behaviour | None = None
        self._asked: tuple[Move, ...] | None = None  # the game before the bot's last move
        self._saved: dict[str, Any] = {}

    def takes_openings(self) -> bool:
        return self._behaviour().reads_history

    def start_game(self, seed: int) -> None:
        self._asked = None

    def _ask(self, position: Position) -> Move:
        form, exits, _ = self._behaviour()
        first = len(position.moves) < 2 or position.moves[:-2] != self._asked
        if first:
            self._check_can_join(position)
            self._saved = {}
        deadline = self._first_deadline() if first else self._deadline(self._move_seconds())
        if process := self._following(position):
            process.send([botzone.write_turn(position.moves[-1], form)])
        else:
            process = self._start(position, form, closing=exits)
        self._asked = position.moves
        move, keeps_running = self._answer(process, form, deadline)
        if exits or not keeps_running:
            self.close()
        return move

    def _first_deadline(self) -> float:
        return self._deadline(self._move_seconds(2) + self.program.startup)

    def _start(self, position: Position, form: str, closing: bool) -> Process:
        """A bot that exits may read to the end of its input, so close that, and send its data."""
        process = self._launch()
        saved = {"data": "", "globaldata": "", **self._saved} if closing else {}
        process.send(botzone.write_history(position.moves, form, saved))
        if closing:
            process.close_input()
        return process

    def _answer(self, process: Process, form: str, deadline: float) -> tuple[Move, bool]:
        """The bot's move, and whether it asks to keep running."""
        while not (line := process.receive(deadline)).strip():
            pass
        try:
            move = botzone.read_answer(line, form)
        except InputError as error:
            raise Forfeit(str(error)) from None
        if move is None:
            raise Forfeit("It answered that it has no move, but it has one.")
        output = [line]
        with contextlib.suppress(Forfeit):  # the answer stands, whatever follows it
            while (line := process.receive(deadline)).strip() != botzone.KEEP_RUNNING:
                output.append(line)
        self._saved = botzone.read_saved(output, form)
        return move, line.strip() == botzone.KEEP_RUNNING

    def _behaviour(self) -> _Behaviour:
        self._tried = self._tried or self._run_trial()
        return self._tried

    def _run_trial(self) -> _Behaviour:
        trial = functools.reduce(Position.play, _TRIAL_MOVES.split(), Position.start(botzone.SIZE))
        forms = [self.program.form] if self.program.form else [botzone.SIMPLE, botzone.JSON]
        failures = []
        for form in forms:
            deadline = self._first_deadline()
            try:
                process = self._start(trial, form, closing=True)
                move, keeps_running = self._answer(process, form, deadline)
                return _Behaviour(form, not keeps_running, move in trial.legal_moves())
            except Forfeit as error:
                failures.append(f"In the {form} form: {error}")
            finally:
                self.close()
        notify(" ".join([f"{self.program.command[0]} failed its trial turn.", *failures]))
        return _Behaviour(forms[0])


class SauAgent(ExternalAgent):
    """Reads a program as the GUI does: by its keywords, wherever in its output they are."""

    _gives_name = True  # until it has failed to

    def takes_openings(self) -> bool:
        return False

    def start_game(self, seed: int) -> None:
        """Wait until it gives its name, so that starting up does not count against its time."""
        process, deadline = self._launch(by_line=False), self._deadline(self.program.startup)
        process.send(["name?"])
        try:
            if self._gives_name:
                _wait_for(_NAME, process, deadline)
        except Forfeit:
            if time.perf_counter() < deadline:
                raise
            self._gives_name = False

    def end_game(self, position: Position, winner: Side) -> None:
        if process := self._process:
            process.send([f"end {sau.COLOURS[winner]}", "quit"])
            process.close_input()
            deadline = time.perf_counter() + _QUITTING_SECONDS
            with contextlib.suppress(Forfeit):
                while True:
                    process.receive(deadline)
        self.close()

    def _ask(self, position: Position) -> Move:
        lines = [sau.write_move(move) for move in position.moves[-1:]]
        if not self._following(position):
            self._check_can_join(position)
            if self._known or self._process is None:
                self.start_game(0)
            lines.insert(0, f"new {sau.COLOURS[position.turn]}")
        process, deadline = self._process, self._deadline(self._move_seconds())
        if process is None:
            raise Forfeit("It was stopped.")
        process.send(lines)
        refusal = None
        for _ in range(_MOST_TRIES):
            try:
                answer = _wait_for(_MOVE, process, deadline)
            except Forfeit as error:
                raise refusal or error from None
            try:
                return position.play(read_move(answer, sau.SIZE)).moves[-1]
            except InputError as error:
                refusal = Forfeit(str(error))
                process.send(["error"])
        raise refusal or Forfeit("It gave no move.")


def _wait_for(command: re.Pattern[str], process: Process, deadline: float) -> str:
    """The command's argument."""
    output = ""
    while not (found := command.search(output)):
        output = output[-_LONGEST_COMMAND:] + process.receive(deadline)
    return "".join(found.groups(""))
