"""A tournament's file of games, which is also all that resuming needs.

Each game is added as it ends, and its event says which game of which tournament it is.
"""

import dataclasses
import re
import zlib
from pathlib import Path

from plyforge.amazons.arena.referee import GameJob, GameResult
from plyforge.amazons.arena.standings import Pair
from plyforge.amazons.formats.sgf import sgf_games, sgf_text, write_sgf
from plyforge.amazons.formats.trees import in_utf8
from plyforge.amazons.moves import Side
from plyforge.core.errors import InputError, ResourceError
from plyforge.core.notices import notify
from plyforge.core.sources import Source
from plyforge.core.storage import writing
from plyforge.core.verdicts import Problem

_EVENT = re.compile(r"Tournament (\w+), seed (\d{1,19}): agents (\d+) and (\d+), game (\d{1,9})")


class TournamentFile:
    """With no path, it only keeps the games. `terms` are what a resumed one must share; the
    file has only their checksum."""

    def __init__(self, path: Path | None, terms: object) -> None:
        self.games: dict[tuple[Pair, int], GameResult] = {}
        self.seed: int | None = None  # of the games that were read
        self._path, self._code = path, f"{zlib.crc32(ascii(terms).encode()):08x}"
        self._is_whole = False  # the file holds all of `games`, and nothing else

    def read(self, agents: int) -> None:
        entries = [*sgf_games(in_utf8(Source.of(self._path or b"").whole(), None))]
        if len(entries) > 1 and isinstance(entries[-1], Problem):
            entries.pop()  # cut off by a kill, so it is played again
        for record in entries:
            found = None if isinstance(record, Problem) else _EVENT.fullmatch(record.event)
            if isinstance(record, Problem) or not found or not record.winner:
                raise InputError(f"{self._path} holds a game that is not a tournament's.")
            seed, first, second, number = map(int, found.groups()[1:])
            is_same = found[1] == self._code and self.seed in (None, seed)
            if not (is_same and 1 <= first < second <= agents and number):
                raise InputError(
                    f"{self._path} is of a tournament with other agents, or another start, "
                    "opening, clock or adjudication.",
                    "Repeat its command with --resume, or choose another file.",
                )
            self.seed, first_is_white = seed, number % 2 == 1
            winner = int((record.winner is Side.WHITE) != first_is_white)
            game = GameResult(number - 1, record, winner, ([], []))
            self.games[(first - 1, second - 1), number - 1] = game
        if not self.games:
            raise InputError(f"{self._path} holds no games of a tournament.")

    def add(self, job: GameJob, game: GameResult) -> None:
        first, second = (at + 1 for at in job.pair)
        event = f"Tournament {self._code}, seed {job.seed}: agents {first} and {second}"
        record = dataclasses.replace(game.record, event=f"{event}, game {job.number + 1}")
        self.games[job.pair, job.number] = game._replace(record=record)
        try:
            if self._path and self._is_whole:
                self._is_whole = False
                with writing(self._path), self._path.open("ab") as file:
                    file.write(sgf_text(record).encode())
                self._is_whole = True
            self.save()
        except ResourceError as error:
            notify(f"{error} The tournament goes on, and will try again.")

    def save(self) -> None:
        if self._path and self.games and not self._is_whole:
            write_sgf((game.record for game in self.games.values()), self._path, force=True)
            self._is_whole = True
