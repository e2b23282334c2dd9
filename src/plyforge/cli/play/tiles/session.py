"""A game in the terminal: its state, and what each key does to it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from plyforge import InputError, tiles
from plyforge.core.hooks import call
from plyforge.tiles.advice import rank_moves
from plyforge.tiles.referee import chosen_move, placed, start_game

COLUMNS = "abcde"

_SLIDES = {"w": "up", "a": "left", "s": "down", "d": "right"}
_SLIDES |= {name: name for name in _SLIDES.values()}
_SPEEDS = (1, 2, 5, 10, 30, 100, 1000)  # moves a second, while an agent plays


class Turn(NamedTuple):
    board: tiles.Board
    score: int = 0
    moves: int = 0
    awaits_tile: bool = False  # after a slide, the user has yet to enter the new tile
    slide: tiles.Move | None = None  # that led here


@dataclass
class Session:
    history: list[Turn]
    agent_name: str
    spawner: tiles.Spawner | None  # None: the user enters each new tile
    threads: int
    watching: bool = False
    speed: int = 10
    typed: str = ""
    message: str = ""
    hint: tiles.Advice | None = None
    quit: bool = False
    seed: int = 0
    _agent: tiles.Agent | None = field(default=None, repr=False)

    @property
    def turn(self) -> Turn:
        return self.history[-1]

    @property
    def is_over(self) -> bool:
        return not self.turn.awaits_tile and self.turn.board.is_over

    def agent(self) -> tiles.Agent:
        """Built on first use, so that a game with no hints starts at once."""
        if self._agent is None:
            self._agent = tiles.make_agent(self.turn.board.game, self.agent_name)
            start_game(self._agent, self.seed, 0)
        return self._agent

    def record(self) -> tiles.Record:
        """The game as it stands, without what was undone."""
        start, *turns = self.history
        before, moves, spawns = start.board, [], []
        for turn in turns:
            if turn.slide is not None and (not turn.awaits_tile or turn is self.turn):
                moves.append(turn.slide)
                empty = before.slide(turn.slide)[0].empty_cells()
                spawns += [(at, turn.board.faces[at]) for at in empty if turn.board.ranks[at]]
                before = turn.board
        game, winner = start.board.game, "spawner" if self.is_over else ""
        return tiles.Record(game, (*spawns,), (*moves,), winner=winner, start=start.board)

    def press(self, key: str) -> None:
        self.message, key = "", key.lower()
        if key == "q":
            self.quit = True
        elif key in ("u", "backspace") and not self.typed:
            self._undo()
        elif self.turn.awaits_tile:
            self._type(key)
        elif key in _SLIDES:
            self.watching = False
            self._slide(tiles.Move.parse(_SLIDES[key]))
        elif key in ("h", "?"):
            self.show_hint()
        elif key == "enter" and self.hint and self.hint.best is not None:
            self._slide(self.hint.best)
        elif key == " " and self.spawner is not None:
            self.watching = not self.watching and not self.is_over
        elif key in ("+", "=", "-"):
            place = _SPEEDS.index(self.speed) + (-1 if key == "-" else 1)
            self.speed = _SPEEDS[min(max(place, 0), len(_SPEEDS) - 1)]

    def show_hint(self) -> None:
        if not (self.turn.awaits_tile or self.is_over):
            self.hint = rank_moves(self.turn.board, self.agent(), self.threads)

    def let_agent_move(self) -> None:
        board = self.turn.board
        if self.is_over or call(self.agent(), "has_won", board):
            self.watching = False
            call(self.agent(), "end_game", board, self.turn.score)
        else:
            self._slide(chosen_move(self.agent(), board, board.legal_moves()))

    def _slide(self, move: tiles.Move) -> None:
        board, score, moves, *_ = self.turn
        if move not in board.legal_moves():
            self.message = "" if self.is_over else f"Nothing slides {move}."
            return
        after, reward = board.slide(move)
        if board.max_tile < board.game.rules.goal <= after.max_tile:
            self.message = f"{board.game.rules.goal}! Keep going."
        if self.spawner is not None:
            after = placed(self.spawner, after)
        self._set_turn(Turn(after, score + reward, moves + 1, self.spawner is None, move))

    def _set_turn(self, turn: Turn | None) -> None:
        """Go on to a turn, or with None go back one."""
        if turn is None:
            self.history.pop()
        else:
            self.history.append(turn)
        self.hint, self.typed = None, ""
        if self.spawner is None:  # when following a game played elsewhere, always show hints
            self.show_hint()

    def _undo(self) -> None:
        self.watching = False
        if len(self.history) > 1:
            self._set_turn(None)
        else:
            self.message = "Nothing to undo."

    def _type(self, key: str) -> None:
        if key == "backspace":
            self.typed = self.typed[:-1]
        elif key != "enter":
            self.typed += key if re.fullmatch("[a-z0-9 ]", key) else ""
        elif self.typed.strip():
            try:
                self._set_turn(self.turn._replace(board=self._with_typed_tile(), awaits_tile=False))
            except InputError as error:
                self.message, self.typed = str(error), ""

    def _with_typed_tile(self) -> tiles.Board:
        board = self.turn.board
        game = board.game
        usual = max(game.spawn, key=lambda pair: pair[1])[0]
        match = re.fullmatch(r"\s*([a-z])\s*([1-9])\s*(\d{0,18})\s*", self.typed)
        if not match or match[1] not in COLUMNS[: game.columns] or int(match[2]) > game.rows:
            raise InputError(f"{self.typed!r} is not a cell of this board. Type one such as b2.")
        cell = (int(match[2]) - 1) * game.columns + COLUMNS.index(match[1])
        if board.ranks[cell]:
            raise InputError(f"{match[1]}{match[2]} is not empty.")
        face, faces = int(match[3] or usual), [face for face, _ in game.spawn]
        if face not in faces:
            raise InputError(f"New tiles are {' or '.join(map(str, faces))}, not {face}.")
        return board.place(cell, face)
