"""Reading a file of tile games, in any format."""

import functools
import itertools
from collections.abc import Iterator
from typing import cast

from plyforge.core.errors import InputError
from plyforge.core.sources import Source
from plyforge.core.textio import DETECTED_BYTES
from plyforge.core.verdicts import Faults, Problem
from plyforge.tiles.formats import replays
from plyforge.tiles.formats.actions import Batch, joined, openings_of
from plyforge.tiles.formats.episodes import is_episodes, read_episodes
from plyforge.tiles.formats.gamelines import is_game_lines, read_game_lines, stated_game
from plyforge.tiles.formats.statbin import is_binary, read_binary
from plyforge.tiles.records.faults import check, is_readable, problem, problems
from plyforge.tiles.records.inference import inferred_game, refuse_threes, suggest_other_rules
from plyforge.tiles.records.record import Record, first_record
from plyforge.tiles.records.replay import DAMAGED, NO_FAULT, SpawnCounts
from plyforge.tiles.records.writing import (
    BINARY,
    JSONL,
    TEXT,
    require_fit,
    start_problems,
    unfit_starts,
)
from plyforge.tiles.rules import BUILT_IN, Game, GameLike, as_game, format_spawn

REPLAY = "replay"  # which is only read

_HEAD_BYTES = 2 * DETECTED_BYTES
_REPLAY_SIZES = ("4x4", "3x4", "3x3", "2x4")


def format_of(source: Source) -> str | None:
    """None for a file that holds no tile games."""
    if is_binary(source.head(_HEAD_BYTES)):
        return BINARY
    if is_game_lines(head := source.text_head()):
        return JSONL
    if replays.has_prefix(line := _first_replay(source)) or _is_bare_replay(line):
        return REPLAY
    return TEXT if is_episodes(head) else None


def _first_replay(source: Source) -> str:
    return next(iter(replays.replay_lines(source.head(_HEAD_BYTES), source.encoding)), "")


def _is_bare_replay(line: str) -> bool:
    for game in (Game("2048", size) for size in _REPLAY_SIZES if replays.may_be_bare(line[:64])):
        check(game, batch := joined([replays.replay_actions(line[:64], game)]))
        if is_readable(batch).all():
            return True
    return False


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
            raise InputError(f"{source.name} holds no records of 2048 or 2584.")
        self.name, self.format = source.name, format
        if format == JSONL:
            self.game = _as_stated(source, game, size, spawn)
            batches = read_game_lines(source, self.game)
        elif format == REPLAY:
            self.game = _replayed_game(source, game, size, spawn)
            batches = replays.read_replays(source, self.game)
        else:
            batches = read_binary(source) if format == BINARY else read_episodes(source)
        if (sample := next(batches, None)) is None:
            raise InputError(f"{self.name} holds no games.")
        self._batches = itertools.chain([sample], batches)
        if format in (BINARY, TEXT):
            refuse_threes(self.name, sample)
            self.game = (
                game
                if isinstance(game, Game)
                else inferred_game(
                    self.name,
                    lambda _: sample,
                    None if game is None else as_game(game).rules,
                    size,
                    spawn,
                    fallback,
                )
            )
            require_fit(self.game, format)
        check(self.game, sample)
        if (sample.entries["fault"] == DAMAGED).all():
            first = problem(self.game, sample.only(slice(1)), 1)
            raise InputError(f"{self.name} holds no whole game. {first}")
        is_named = game is not None and format in (BINARY, TEXT)
        if is_named and (sample.entries["fault"] != NO_FAULT).mean() > 0.5:
            suggest_other_rules(self.name, self.game, sample)

    def batches(self, spawns: SpawnCounts | None = None) -> Iterator[tuple[int, Batch]]:
        """Checked batches, each with the number of games before it."""
        before = 0
        for batch in self._batches:
            check(self.game, batch, spawns)
            yield before, batch
            before += len(batch.entries)

    def batches_for(self, format: str, left_out: Faults) -> Iterator[Batch]:
        """The games that are legal, and that a format can hold."""
        for before, batch in self.batches():
            bad = ~is_readable(batch)
            left_out.add(int(bad.sum()), problems(self.game, batch, bad, before))
            unfit = unfit_starts(self.game, format, batch) & ~bad
            left_out.add(int(unfit.sum()), start_problems(unfit, before))
            yield batch.only(~(bad | unfit))

    def records(self, skip: int = 0) -> Iterator[Record | Problem]:
        return (cast(Record | Problem, found or record) for record, found in self.legal_parts(skip))

    def legal_parts(self, skip: int = 0) -> Iterator[tuple[Record | None, Problem | None]]:
        """Each game as far as it is legal, if that includes a move; and its problem, if any."""
        for before, batch in self.batches():
            for at in range(max(skip - before, 0), len(batch.entries)):
                one = batch.only(slice(at, at + 1))
                if is_readable(one).all():
                    yield first_record(self.game, one), None
                    continue
                found, entries = problem(self.game, one, before + at + 1), one.entries.copy()
                moves = (found.move or 0) - 1
                entries["end"] = entries["start"] + openings_of(entries) + 2 * moves
                yield (
                    first_record(self.game, one._replace(entries=entries)) if moves > 0 else None,
                    found,
                )


def _as_stated(source: Source, game: GameLike | None, size: str | None, spawn: str | None) -> Game:
    stated = stated_game(source)
    if not isinstance(game, Game):
        rules = stated.rules if game is None else as_game(game).rules
        same_odds = stated.spawn if rules == stated.rules else None
        game = Game(rules, size or stated.size, spawn or same_odds)
    if game != stated:
        raise InputError(
            f"{source.name} holds {stated}, with the odds {format_spawn(stated)}.",
            "Leave out --game, --size and --spawn.",
        )
    return stated


def _replayed_game(
    source: Source, game: GameLike | None, size: str | None, spawn: str | None
) -> Game:
    if isinstance(game, Game):
        return game
    rules = BUILT_IN["2048"] if game is None else as_game(game).rules
    sample = functools.cache(lambda board: next(replays.read_replays(source, board)))
    size = size or replays.stated_size(_first_replay(source))
    return inferred_game(source.name, sample, rules, size, spawn, None)
