"""A run of the framework: load, play in blocks, summarise, save."""

import collections
import contextlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, NotSaved, ResourceError
from plyforge.core.interrupts import deferred_interrupt
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.progress import ProgressCallback
from plyforge.core.runfiles import RunFiles, set_aside
from plyforge.core.sources import Source
from plyforge.core.storage import locked, prepare_output, stamp, writing
from plyforge.core.threads import thread_count
from plyforge.core.verdicts import Faults, report_dropped
from plyforge.tiles.batches import batch_task, play_in_order, playing, prepare_agent
from plyforge.tiles.course.log import CourseLog
from plyforge.tiles.course.players import Players, make_players
from plyforge.tiles.course.weights import save_weights
from plyforge.tiles.formats.actions import Batch, Label, slides_of
from plyforge.tiles.records.files import TileFile, holds_records, is_blank
from plyforge.tiles.records.tally import Tally
from plyforge.tiles.records.writing import JSONL, dropped, format_for, save_batches
from plyforge.tiles.rules import Game
from plyforge.tiles.scoreboard import new_scoreboard

USUAL_GAME, _USUAL_TOTAL = "2584", 1000


@dataclass(frozen=True)
class Flags:
    """The command line. As in the framework, a block or a limit of 0 means the default."""

    game: str | None = None
    spawn: str | None = None
    total: int | None = None
    block: int = 0
    limit: int = 0
    load: Path | None = None
    save: Path | None = None
    summary: bool = False
    play: str = ""
    evil: str = ""
    seed: int | None = None
    threads: int | None = None
    force: bool = False
    encoding: str | None = None


class Course:
    """Making one checks the flags and loads the records. `run` does the rest."""

    def __init__(self, flags: Flags) -> None:
        usual = 0 if flags.load else _USUAL_TOTAL
        self._flags, self._threads = flags, thread_count(flags.threads)
        self._total = whole_number("--total", usual if flags.total is None else flags.total, 0)
        self._block = whole_number("--block", flags.block, 0) or self._total
        limit = whole_number("--limit", flags.limit, 0)
        self._most_kept = max(limit, self._block) if limit and self._block else None
        self._kept: collections.deque[Batch] = collections.deque()
        self._kept_games, self._since_block = 0, Tally()
        self.games = 0  # loaded and played
        self.moves, self.seconds = 0, 0.0  # played
        if flags.save:
            _check_output(flags.save, flags.force)
        if flags.load and not is_blank(source := Source.of(flags.load, flags.encoding)):
            self._load(flags.load, source)
        else:
            self.game = Game(flags.game or USUAL_GAME, spawn=flags.spawn)
        self._to_play = max(self._total - self.games, 0)
        # As in the framework's later years, a load that leaves nothing to play is summarised.
        self.is_summarised = flags.summary or bool(flags.load and not self._to_play)
        self.players: Players = make_players(
            self.game, flags.play, flags.evil, self._to_play, flags.seed, flags.force
        )
        weights, self._log = self.players.save, CourseLog(self.game.rules, self._to_play)
        if weights and any(_is_same(weights, records) for records in (flags.load, flags.save)):
            raise InputError(f"{weights} cannot hold both weights and records. Use two names.")
        self._stamps = {path: stamp(path) for path in (weights, flags.save) if path}

    def run(self, show: Callable[[int, Tally], None], progress: ProgressCallback) -> None:
        """`show` gets each block, with the number of its last game. A signal or an error saves what
        there is."""
        with contextlib.ExitStack() as locks:
            for path in filter(None, (self.players.save, self._flags.save)):
                locks.enter_context(locked(path))
            try:
                if self._to_play:
                    self._play(show, progress)
            except BaseException:
                for path in self._save() if self.moves else ():
                    notify(f"Stopped after {self.games:,} games, and saved {path}.")
                raise
            try:
                self._save()
            except ResourceError as error:
                raise NotSaved(error, self) from error

    def summary(self) -> Tally:
        """Of all kept games, if `is_summarised`."""
        tally = Tally()
        for batch in self._kept:
            tally.add(batch.entries)
        return tally

    def _load(self, path: Path, source: Source) -> None:
        flags, left_out = self._flags, Faults()
        file = TileFile(source, flags.game, spawn=flags.spawn, fallback=USUAL_GAME)
        self.game = file.game
        if flags.game is None and file.game.name != USUAL_GAME:
            notify(f"{path} holds games of {file.game.name}.")
        format, lost = format_for(flags.save) if flags.save else JSONL, set[str]()
        for batch in file.batches_for(format, left_out):
            self._add(batch)
            lost |= dropped(file.game, format, batch) if format != file.format else set()
        report_dropped(lost, format)
        if not self.games:
            raise InputError(
                f"{path} holds no legal game of {file.game.name}. {left_out.problems[0]}"
            )
        left_out.report_left_out()
        if left_out.count and _is_same(path, flags.save) and not flags.force:
            raise InputError(
                f"Saving would drop those games from {path}. Use --force, or a new name."
            )

    def _play(self, show: Callable[[int, Tally], None], progress: ProgressCallback) -> None:
        players, first, began = self.players, self.games, time.perf_counter()
        prepare_agent(players.agent, self._threads, progress)
        label = Label(*players.names, players.names[1], seed=players.seed)
        like = new_scoreboard(0, players.seed)
        task = batch_task(self.game, [players.agent], players.spawner, like, label)

        def report() -> None:
            progress(playing(self.games - first, self._to_play, began))

        # A network that learns must see the games in order.
        threads = 1 if players.learning else self._threads
        with open_pool(threads, max_workers=self._to_play) as pool, deferred_interrupt() as stop:
            pool.prepare(task)
            began = time.perf_counter()
            for played in play_in_order(range(first, self._total), pool, task, report, stop):
                self.seconds += played.seconds
                for batch in played.batches:
                    self._add_by_blocks(batch, show)

    def _add_by_blocks(self, batch: Batch, show: Callable[[int, Tally], None]) -> None:
        while len(batch.entries):
            rest_of_block = self._block - self.games % self._block
            part, batch = batch.only(slice(rest_of_block)), batch.only(slice(rest_of_block, None))
            self._add(part)
            self.moves += slides_of(part.entries)
            self._log.add(part.entries)
            if self.games % self._block == 0:
                show(self.games, self._since_block)

    def _add(self, batch: Batch) -> None:
        count = len(batch.entries)
        if count and self._block:
            in_block = (self.games + count - 1) % self._block + 1
            if in_block <= count:
                self._since_block = Tally()
            self._since_block.add(batch.entries[-in_block:])
        self.games += count
        if self._flags.save or self._flags.summary or self._flags.load:
            self._keep(batch if self._flags.save else Batch(np.zeros(0, np.int16), batch.entries))

    def _keep(self, batch: Batch) -> None:
        self._kept.append(batch._replace(rewards=np.zeros(0, np.int64)))
        self._kept_games += len(batch.entries)
        while self._most_kept and (excess := self._kept_games - self._most_kept) > 0:
            oldest = self._kept.popleft()
            self._kept_games -= min(excess, len(oldest.entries))
            if excess < len(oldest.entries):
                self._kept.appendleft(oldest.only(slice(excess, None)))

    @deferred_interrupt()
    def _save(self) -> list[Path]:
        network, weights, records = self.players.network, self.players.save, self._flags.save
        try:
            if network is not None and weights is not None:
                with self._room_for(weights, self.players.load) as is_its_own:
                    save_weights(network, weights, self.players.learning, is_its_own)
                self._save_log(weights, is_its_own)
        finally:  # the games may fit where the network does not
            if records is not None:
                with self._room_for(records, self._flags.load) as is_its_own:
                    save_batches(records, self.game, self._kept)
                if weights is None:
                    self._save_log(records, is_its_own)
        return [path for path in (weights, records) if path]

    def _save_log(self, beside: Path, goes_on: bool) -> None:
        files = RunFiles(beside)
        if beside.is_file() and (self.moves or (files.log.exists() and not goes_on)):
            self._log.write(files, goes_on)

    @contextlib.contextmanager
    def _room_for(self, path: Path, loaded: Path | None) -> Iterator[bool]:
        """Set an earlier file aside, unless the new one goes on from it, which it yields."""
        is_its_own = _is_same(path, loaded) and stamp(path) == self._stamps[path]
        if path.is_file() and not (is_its_own or self._flags.force or is_blank(Source.of(path))):
            old = set_aside(path)
            notify(f"{path} was not loaded, so it is set aside as {old}.")
            with writing(path):
                path.touch(stat.S_IMODE(old.stat().st_mode))  # the new file will keep this mode
        yield is_its_own


def _check_output(path: Path, force: bool) -> None:
    """The course's scripts reuse the names of records. Any other file there is a mistake."""
    format_for(path)
    prepare_output(path)
    if path.exists() and not (force or is_blank(old := Source.of(path)) or holds_records(old)):
        raise InputError(
            f"{path} exists, and is not a file of records. Choose another name, or --force. "
            'Weights are saved by --play="save=FILE".'
        )


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)
