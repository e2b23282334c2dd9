"""The course's arena, from an entrant's end: several matches at once, a line at a time."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from plyforge.core.errors import InputError, quote
from plyforge.core.hooks import call
from plyforge.core.notices import notify
from plyforge.core.storage import writing
from plyforge.core.textio import one_line
from plyforge.tiles.board import Board
from plyforge.tiles.course.players import Players
from plyforge.tiles.formats.actions import OPENING_TILES
from plyforge.tiles.formats.episodes import episode_lines
from plyforge.tiles.records.faults import with_rewards
from plyforge.tiles.records.record import Record, as_batch
from plyforge.tiles.referee import chosen_move, placed, start_game
from plyforge.tiles.rules import Game, Move

PLAYER, SPAWNER = "player", "environment"  # the roles

_MOST_OPEN = 10_000
_NO_ACTION = "??"
_ACTION = re.compile(r"(?ai)(?:#([urdl])|([0-9a-f])([1-9a-z]))(?:\[\d+\])?(?:\(\d+\))?")


@dataclass
class _Match:
    names: tuple[str, str]
    roles: set[str]  # ours
    board: Board
    began: int = field(default_factory=lambda: time.time_ns() // 10**6)
    spawns: list[tuple[int, int]] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    score: int = 0

    @property
    def turn(self) -> str:
        return PLAYER if len(self.spawns) == OPENING_TILES + len(self.moves) else SPAWNER

    def slide(self, move: Move) -> None:
        self.board, reward = self.board.slide(move)
        self.moves.append(move)
        self.score += reward

    def spawn(self, cell: int, face: int) -> None:
        if face not in dict(self.board.game.spawn):
            raise InputError(f"{face} cannot spawn in {self.board.game.name}.")
        self.board = self.board.place(cell, face)
        self.spawns.append((cell, face))


class Arena:
    """`login` is the account, perhaps with `|` and a password. `dump` gains each closed match."""

    def __init__(
        self, game: Game, players: Players, roles: list[str], login: str, dump: Path | None
    ) -> None:
        self._game, self._players, self._login, self._dump = game, players, login, dump
        self._names = {role: players.names[role == SPAWNER] for role in roles}
        self._matches: dict[str, _Match] = {}
        self._opened = 0

    def respond(self, line: str) -> list[str] | None:
        """The answer's lines, or None at the end. A bad line raises, and changes nothing."""
        match line.split():
            case []:
                return []
            case [first, *_] if first[0] in "@$":
                return self._control(line.strip()[1:].split())
            case [first, *_] if first[0] in "?%":
                return []  # the arena's own messages
            case [name, "open", tag] if name[0] == "#":
                return [f"{name} open {'accept' if self._open(name, tag) else 'reject'}"]
            case [name, "close", tag] if name[0] == "#":
                self._close(self._match(name), tag)
                del self._matches[name]
                return []
            case [name, "?"] if name[0] == "#":
                return [f"{name} {self._take_action(self._match(name))}"]
            case [name, action] if name[0] == "#":
                self._apply(self._match(name), action)
                return []
        raise InputError("It is not a line of the arena.")

    def _control(self, words: list[str]) -> list[str] | None:
        match words:
            case ["login", *_]:
                agents = (f"{name}({role})" for role, name in self._names.items())
                return [" ".join(["@ login", self._login, *agents])]
            case ["status", *_]:
                notify(f"Open matches: {len(self._matches)}")
                for name, each in self._matches.items():
                    state = f"{len(each.moves):,} moves, score {each.score:,}"
                    notify(one_line(f"{name} {':'.join(each.names)}, {state}"))
            case ["exit" | "error", *_]:
                notify(f"The arena says: {one_line(' '.join(words))}")
                return None
        return []

    def _match(self, name: str) -> _Match:
        if name not in self._matches:
            raise InputError(f"No match {quote(name)} is open.")
        return self._matches[name]

    def _open(self, name: str, tag: str) -> bool:
        player, _, spawner = tag.partition(":")
        account, asked = f"${self._login.partition('|')[0]}", {PLAYER: player, SPAWNER: spawner}
        roles = {role for role, own in self._names.items() if asked[role] in (own, account)}
        if not roles or name in self._matches or len(self._matches) == _MOST_OPEN:
            return False
        self._matches[name] = _Match((player, spawner), roles, Board(self._game))
        for role in sorted(roles):
            start_game(self._own(role), self._players.seed, self._opened)
        self._opened += 1
        return True

    def _own(self, role: str) -> object:
        return self._players.agent if role == PLAYER else self._players.spawner

    def _take_action(self, match: _Match) -> str:
        board = match.board
        if match.turn not in match.roles:
            raise InputError(f"It is the {match.turn}'s turn, and that is the other side.")
        if match.turn == SPAWNER:
            after = placed(self._players.spawner, board)
            cell = next(cell for cell in board.empty_cells() if after.ranks[cell])
            match.spawn(cell, after.faces[cell])
            return f"{cell:X}{np.base_repr(after.ranks[cell], 36)}"
        if not (legal := board.legal_moves()):
            return _NO_ACTION
        match.slide(chosen_move(self._players.agent, board, legal))
        return f"#{match.moves[-1].name[0]}"

    def _apply(self, match: _Match, action: str) -> None:
        if action == _NO_ACTION:
            return
        if not (parts := _ACTION.fullmatch(action)):
            raise InputError(f"{quote(action)} is not a slide or a spawn.")
        if match.turn != (PLAYER if parts[1] else SPAWNER):
            raise InputError(f"It is the {match.turn}'s turn.")
        if parts[1]:
            match.slide(Move.parse(parts[1]))
        else:
            match.spawn(int(parts[2], 16), self._game.rules.face(int(parts[3], 36)))

    def _close(self, match: _Match, tag: str) -> None:
        if self._dump is not None and match.spawns:
            times = match.began, time.time_ns() // 10**6
            record = Record(self._game, (*match.spawns,), (*match.moves,), *match.names, tag, times)
            with writing(self._dump), self._dump.open("a", encoding="utf-8") as file:
                file.writelines(episode_lines(with_rewards(self._game, as_batch(record))))
        for role in sorted(match.roles):
            call(self._own(role), "end_game", match.board, match.score)
