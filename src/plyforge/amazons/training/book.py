"""`train book`: drop-out expansion (Lincke, 2000).

The next position to be searched is the one reached most cheaply, where each move costs one, and
more the further it falls behind the best. So good lines go deep, and plausible ones are covered.
"""

import functools
import heapq
import itertools
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from plyforge.amazons.book import (
    KIND,
    WIDTH,
    Book,
    Entry,
    book_path,
    canonical,
    load_book,
    stored_book,
)
from plyforge.amazons.evaluation.models import AnyWeights, load_evaluator
from plyforge.amazons.mcts.search import SearchParams
from plyforge.amazons.mcts.searcher import Searcher
from plyforge.amazons.moves import Move, board_size
from plyforge.amazons.position import Position
from plyforge.core import runs, training
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError, ModelError
from plyforge.core.modelfile import Contents, read_metadata
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool, Tick, Worker
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.settings.book import OPTIONS

_COST_OF_LOSS = 100  # a move that gives away 1% counts as two moves
_ROUND = 8  # positions between two backings-up
_SLICE = 200_000  # evaluations between two looks at whether to stop
_MEMORY = 256 << 20
_ROW_POSITIONS = 16


@OPTIONS.keywords
@takes_progress
def train_book(
    size: int | str | None = None,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Grow an opening book, by searches of `nodes` evaluations with `best`'s evaluator.

    A game here is one position searched. `init` names a book to go on from. The other arguments
    are those of `train_alphazero`.
    """
    given = OPTIONS.checked({"size": None if size is None else board_size(size), **options})
    run = runs.open_run(OPTIONS, KIND, KIND, out, runs.Budget.parse(time, games), resume, force)
    settings = runs.settle(run, OPTIONS, given, "amazons")
    if run.resumed is not None:
        book = stored_book(run.files.model, run.resumed)
    else:
        book = _first_book(run, options.get("init"), settings.size)
    with open_pool(threads, ray, max_workers=_ROUND) as pool:
        task = functools.partial(_Analyst, load_evaluator("best"), settings.nodes)
        pool.prepare(task)
        return training.train(_Trainer(book, task, pool), run, progress, _ROW_POSITIONS)


def _first_book(run: runs.Run, init: PathLike | None, size: int) -> Book:
    if init is None:
        return Book(size)
    name = "on" if init == "best" else os.fspath(init)
    if (book := load_book(name, size)) is None:
        raise InputError(f"There is no bundled book for {size}x{size}. Leave out --init.")
    runs.note_origin(run, read_metadata(book_path(name, size)))
    return book


class _Analyst(Worker[Position, Entry]):
    def __init__(self, evaluator: AnyWeights, nodes: int) -> None:
        self._searcher = Searcher(evaluator, SearchParams(), 1, _MEMORY)
        self._nodes = nodes
        self._searcher.search(Position.start(4), 1, math.inf)  # compiles
        self._searcher.ranking(1)

    def play(self, position: Position, tick: Tick) -> Entry:
        """Moves that lead to images of one position count as one."""
        searcher = self._searcher
        searcher.clear()
        done = searcher.search(position, 1, math.inf)
        while done < self._nodes and not searcher.is_proven:
            tick()
            done += searcher.go_on(min(self._nodes - done, _SLICE), math.inf)
        distinct: dict[bytes, Any] = {}
        for advice in searcher.ranking(4 * WIDTH):
            distinct.setdefault(canonical(position.play(advice.move))[0], advice)
        kept = [*distinct.values()][:WIDTH]
        # Rounded as the file will, so that a resumed run goes on as an unbroken one would.
        best, *others = (np.float32(advice.value) for advice in kept)
        # The ranking caps the others at the best's value, and they must not pass for the best.
        values = (
            float(best),
            *(float(min(own, np.nextafter(best, np.float32(0)))) for own in others),
        )
        return Entry(tuple(advice.move for advice in kept), values, values[0])


class _Trainer:
    def __init__(self, book: Book, task: Any, pool: Pool) -> None:
        self.book, self.task, self.pool = book, task, pool
        self.positions: dict[bytes, Position] = {}  # each as its canonical image
        self.children: dict[tuple[bytes, Move], bytes] = {}
        self.root = self._key(Position.start(book.size))
        self.values: dict[bytes, list[float]] = {}  # of each entry's moves, backed up
        self._back_up(self.root)

    def advance(self, run: runs.Run) -> None:
        # Rounds end at the same sizes of the book, wherever a run was resumed.
        count = min(
            _ROUND - len(self.book.entries) % _ROUND, (run.budget.games or 2**62) - run.games
        )
        leaves = [self.positions[key] for key in itertools.islice(self._leaves(), count)]
        if not leaves:
            run.is_done = True  # every line has been followed to its end
        try:
            for position, entry in self.pool.map(self.task, leaves, run.tick):
                self.book.entries[canonical(position)[0]] = entry
                run.games, run.moves = run.games + 1, run.moves + len(entry.moves)
        finally:
            self.values.clear()
            self._back_up(self.root)

    def _key(self, position: Position) -> bytes:
        key, symmetry = canonical(position)
        if key not in self.positions:
            self.positions[key] = position.transform(symmetry)
        return key

    def _child(self, key: bytes, move: Move) -> bytes:
        if (key, move) not in self.children:
            if (after := self.positions[key].after([move])) is None:
                raise ModelError(f"The book is damaged: its move {move} is illegal.")
            self.children[key, move] = self._key(after)
        return self.children[key, move]

    def _back_up(self, key: bytes) -> float | None:
        """Negamax. Returns the mover's chance, if the position is in the book."""
        if (entry := self.book.entries.get(key)) is None:
            return None
        if key not in self.values:
            replies = [self._back_up(self._child(key, move)) for move in entry.moves]
            pairs = zip(replies, entry.searched, strict=True)
            values = [own if reply is None else 1 - reply for reply, own in pairs]
            # A move that was neither the search's best nor followed up rests on few visits.
            top = max(entry.searched)
            is_sound = [
                r is not None or own == top for r, own in zip(replies, entry.searched, strict=True)
            ]
            order = sorted(range(len(values)), key=lambda at: (not is_sound[at], -values[at]))
            self.values[key] = [values[at] for at in order]
            moves = tuple(entry.moves[at] for at in order)
            searched = tuple(entry.searched[at] for at in order)
            self.book.entries[key] = Entry(moves, searched, values[order[0]])
        return self.values[key][0]

    def _leaves(self) -> Iterator[bytes]:
        """The positions just outside the book, the cheapest first."""
        queue, seen = [(0.0, self.root)], set()
        while queue:
            cost, key = heapq.heappop(queue)
            if key in seen:
                continue
            seen.add(key)
            if (entry := self.book.entries.get(key)) is None:
                if not self.positions[key].is_over:
                    yield key
                continue
            for move, value in zip(entry.moves, self.values[key], strict=True):
                loss = max(entry.value - value, 0)
                heapq.heappush(queue, (cost + 1 + _COST_OF_LOSS * loss, self._child(key, move)))

    def take_metrics(self) -> Mapping[str, float | None]:
        values = self.values.get(self.root)
        return {"positions": len(self.book.entries), "value": values[0] if values else None}

    def checkpoint(self) -> tuple[Contents, None]:
        return self.book.contents(), None
