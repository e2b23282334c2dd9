"""Files of recorded games, binary or text. Neither names its game, so replaying infers it."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.runfiles import MODEL_SUFFIX
from plyforge.core.sources import Source
from plyforge.core.storage import replacing
from plyforge.core.textio import decoded
from plyforge.core.verdicts import Faults, Problem
from plyforge.tiles.formats import tdl
from plyforge.tiles.formats.actions import MOST_CELLS, Batch
from plyforge.tiles.formats.episodes import episode_lines, is_episodes, read_episodes
from plyforge.tiles.formats.statbin import is_binary, read_binary, write_binary
from plyforge.tiles.records.faults import check, is_readable, problem, problems, with_rewards
from plyforge.tiles.records.record import Record, first_record, require_recordable
from plyforge.tiles.records.replay import DAMAGED, NO_FAULT, SpawnCounts, new_spawn_counts
from plyforge.tiles.rules import BUILT_IN, Game, GameLike, Rules, as_game, format_spawn

BINARY, TEXT = FORMATS = "binary", "text"

_HEAD_BYTES = 1 << 16
_LATER_2584 = Game("2584", spawn="1:0.75,3:0.25")
_FEWEST_THREES = 10  # spawned 3s that show the later variant; fewer may be errors
_FEWEST_SPAWNS = 20  # needed to guess the board's size


def format_of(source: Source) -> str | None:
    """None for a file that holds no tile games."""
    head = source.head(_HEAD_BYTES)
    return BINARY if is_binary(head) else TEXT if is_episodes(decoded(head)) else None


def is_blank(source: Source) -> bool:
    """Whether it is what a run of zero games saves: an empty file, or a count of 0."""
    return source.head(9) in (b"", bytes(8))


def holds_records(source: Source) -> bool:
    """A model's first bytes look like binary records, so the lengths are checked too."""
    if (format := format_of(source)) == BINARY:
        try:
            next(read_binary(source), None)
        except InputError:
            return False
    return format is not None


def format_for(path: Path) -> str:
    """As in the course framework, a name that ends in .txt means text."""
    suffix = path.suffix.lower()
    if suffix in (".sgf", tdl.SUFFIX, MODEL_SUFFIX):
        raise InputError(f"Tile games cannot be saved as {suffix}. Use .bin, or .txt for text.")
    return TEXT if suffix == ".txt" else BINARY


def write_batches(file: BinaryIO, format: str, game: Game, batches: Iterable[Batch]) -> None:
    if format == BINARY:
        write_binary(file, batches)
    else:
        for batch in batches:
            file.writelines(line.encode() for line in episode_lines(with_rewards(game, batch)))


def save_batches(path: Path, game: Game, batches: Iterable[Batch]) -> None:
    with replacing(path) as (draft,), draft.open("wb") as file:
        write_batches(file, format_for(path), game, batches)


class TileFile:
    """An open file, whose games can be iterated once. If they fit both 2048 and 2584, the game
    is `fallback`; without one, the file is refused."""

    def __init__(
        self,
        source: Source,
        game: GameLike | None = None,
        size: str | None = None,
        spawn: str | None = None,
        fallback: str | None = None,
    ) -> None:
        if (format := format_of(source)) is None:
            raise InputError(f"{source.name} holds no records of 2048 or 2584, binary or text.")
        self.name, self.format = source.name, format
        batches = read_binary(source) if format == BINARY else read_episodes(source)
        sample = next(batches, None)
        if sample is None:
            raise InputError(f"{self.name} holds no games.")
        self._batches = itertools.chain([sample], batches)
        if isinstance(game, Game):
            self.game = game
        elif game is None:
            self.game = self._inferred(sample, size, spawn, fallback)
        else:
            self.game = Game(as_game(game).rules, size, spawn)
        require_recordable(self.game)
        check(self.game, sample)
        if (sample.entries["fault"] == DAMAGED).all():
            first = problem(self.game, sample.only(slice(1)), 1)
            raise InputError(f"{self.name} holds no whole game. {first}")
        if (sample.entries["fault"] != NO_FAULT).mean() > 0.5:
            self._suggest_smaller_board(sample)
            if game is not None:
                self._suggest_other_rules(sample)

    def batches(self, spawns: SpawnCounts | None = None) -> Iterator[tuple[int, Batch]]:
        """Checked batches, each with the number of games before it."""
        before = 0
        for batch in self._batches:
            check(self.game, batch, spawns)
            yield before, batch
            before += len(batch.entries)

    def readable_batches(self, left_out: Faults) -> Iterator[Batch]:
        for before, batch in self.batches():
            good = is_readable(batch)
            left_out.add(int((~good).sum()), problems(self.game, batch, ~good, before))
            yield batch.only(good)

    def records(self, skip: int = 0) -> Iterator[Record | Problem]:
        for before, batch in self.batches():
            for at in range(max(skip - before, 0), len(batch.entries)):
                one = batch.only(slice(at, at + 1))
                if is_readable(one).all():
                    yield first_record(self.game, one)
                else:
                    yield problem(self.game, one, before + at + 1)

    def _inferred(
        self, sample: Batch, size: str | None, spawn: str | None, fallback: str | None
    ) -> Game:
        fits = {}
        for name, rules in BUILT_IN.items():
            with contextlib.suppress(InputError):  # a spawn table can rule a game out
                game = Game(name, size, spawn)
                fits[game] = _fit(rules, game, sample)
        if not fits:
            return Game("2584", size, spawn)  # raises the error for this size or spawn table
        game, *tied = (game for game in fits if fits[game] == max(fits.values()))
        if tied and fallback is None and is_readable(sample).any():
            raise InputError(
                f"{self.name} fits both 2048 and 2584, and does not say which. Give --game."
            )
        game = Game(fallback or "2584", size, spawn) if tied else game
        if spawn is None and game.name == _LATER_2584.name:
            later, spawns = Game(game.rules, size, _LATER_2584.spawn), new_spawn_counts()
            check(_lenient(game.rules, game), sample, spawns)
            if spawns.ranks[2] == 0 and spawns.ranks[3] >= _FEWEST_THREES:
                notify(f"{self.name} holds the variant of 2584 that spawns {format_spawn(later)}.")
                return later
        return game

    def _suggest_smaller_board(self, sample: Batch) -> None:
        bounds = sample.entries[["start", "end"]].tolist()
        spawns = np.concatenate([sample.actions[start:end][1::2] for start, end in bounds])
        cells = int((spawns % MOST_CELLS).max(initial=0)) + 1
        if len(spawns) >= _FEWEST_SPAWNS and cells < self.game.cells:
            notify(f"{self.name} uses only the first {cells} cells. For such a board, give --size.")

    def _suggest_other_rules(self, sample: Batch) -> None:
        fit = _fit(self.game.rules, self.game, sample)
        for name, rules in BUILT_IN.items():
            if _fit(rules, self.game, sample) > fit:
                notify(f"{self.name} fits {name} better than {self.game.name}. Try --game {name}.")


def _lenient(rules: Rules, board: Game) -> Game:
    """A game in which any small tile may spawn."""
    faces = rules.faces[:4]
    return Game(rules, board.size, dict.fromkeys(faces, 1 / len(faces)))


def _fit(rules: Rules, board: Game, sample: Batch) -> list[int]:
    """How many actions are valid under some rules: first ignoring rewards, then with them."""
    game, reached = _lenient(rules, board), []
    require_recordable(game)
    for batch in (sample._replace(rewards=np.zeros(0, np.int64)), sample):
        check(game, batch)
        reached.append(int((batch.entries["legal"] + (batch.entries["fault"] == NO_FAULT)).sum()))
    return reached
