"""The engine's end of each protocol: a line comes in, and lines go out.

A bad line raises an `InputError` and changes nothing, so the session can go on.
"""

import re
from collections.abc import Sequence

from plyforge.amazons.formats import botzone
from plyforge.amazons.formats.points import read_move
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.position import Position
from plyforge.amazons.protocols import sau
from plyforge.amazons.protocols.clock import ClockedAgent
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, quote

_NAME = "Plyforge"
_LAST_TURN = botzone.SIZE**2 // 2


class BotzoneSession:
    """A bot that asks to keep running. It takes a whole history too, at any time."""

    def __init__(self, player: ClockedAgent) -> None:
        self._player = player
        self._position: Position | None = None  # None before a game's first request
        self._awaited = 1  # the moves to read before the next answer
        self._in_game = False
        self._announced = 0  # the moves of a history, until its first one comes

    def respond(self, line: str) -> list[str]:
        if botzone.form_of(line) == botzone.JSON:
            return self._respond_to_object(line)
        if re.fullmatch(r"\s*[0-9]+\s*", line):
            self._announced = 2 * whole_number("The turn", line.strip(), 1, _LAST_TURN) - 1
            return []
        turn = botzone.read_turn(line)
        # A number may also be saved data, so only a game's first move after it ends the old game.
        if self._announced and (self._position is None or _can_begin(turn)):
            position = _after(None, [turn])
            self._awaited, self._in_game = self._announced, False
        else:
            position = _after(self._position, [turn])
        self._position, self._awaited, self._announced = position, self._awaited - 1, 0
        return [] if self._awaited > 0 else self._answer(position, botzone.SIMPLE)

    def _respond_to_object(self, line: str) -> list[str]:
        message = botzone.read_object(line)
        if "requests" in message:
            position = _after(None, botzone.read_history(message))
            self._in_game = False
        else:
            position = _after(self._position, [botzone.read_fields(message)])
        self._player.keep_to(*botzone.read_limits(message))
        return self._answer(position, botzone.JSON)

    def _answer(self, position: Position, form: str) -> list[str]:
        if not self._in_game:
            self._player.start_game()
        move = self._player.choose(position)
        self._position = position if move is None else position.play(move)
        self._awaited, self._announced, self._in_game = 1, 0, True
        if winner := self._position.winner:
            self._player.end_game(self._position, winner)
        return [botzone.write_answer(move, form), botzone.KEEP_RUNNING]


def _can_begin(turn: botzone.Turn) -> bool:
    return turn is None or turn in Position.start(botzone.SIZE).legal_moves()


def _after(position: Position | None, turns: Sequence[botzone.Turn]) -> Position:
    for turn in turns:
        if turn is None and position is not None:
            raise InputError("-1 -1 -1 -1 -1 -1 can only be the first request of a game.")
        position = position or Position.start(botzone.SIZE)
        try:
            position = position if turn is None else position.play(turn)
        except InputError as error:
            raise InputError(f"{botzone.write_turn(turn, botzone.SIMPLE)}: {error}") from None
    return position or Position.start(botzone.SIZE)


class SauSession:
    def __init__(self, player: ClockedAgent) -> None:
        self._player = player
        self._position: Position | None = None  # None between games
        self._answered: Position | None = None  # before our last move, while it may be refused
        self._tried: list[Move] = []
        self._side = Side.WHITE

    def respond(self, line: str) -> list[str] | None:
        """None after `quit`."""
        word, rest = sau.split_command(line)
        sides = {colour: side for side, colour in sau.COLOURS.items()}
        side = sides.get(rest.lower())
        if word == "name?":
            return [f"name {_NAME}"]
        if word == "quit":
            return None
        if word == "new" and side:
            self._side, self._position, self._answered = side, Position.start(sau.SIZE), None
            self._player.start_game()
            return self._answer(self._position, []) if side is Side.WHITE else []
        if word == "end":
            if self._position and (winner := side or self._position.winner):
                self._player.end_game(self._position, winner)
            self._position = self._answered = None
            return []
        if word not in ("move", "error"):
            raise InputError(f"{quote(line.strip())} is not an SAU command.")
        if word == "error" and self._answered:
            return self._answer(self._answered, self._tried)
        if word == "move" and self._position and self._position.turn is not self._side:
            return self._answer(self._after(self._position, rest), [])
        raise InputError(f"{quote(line.strip())} is out of turn.")

    def _after(self, position: Position, text: str) -> Position:
        move = read_move(text, sau.SIZE)
        try:
            return position.play(move)
        except InputError as error:
            raise InputError(f"{text}: {error}") from None

    def _answer(self, position: Position, refused: list[Move]) -> list[str]:
        move = self._player.choose(position, refused)
        if move is None:
            self._position, self._answered = position, None
            return []
        self._position, self._answered = position.play(move), position
        self._tried = [*refused, move]
        return [sau.write_move(move)]
