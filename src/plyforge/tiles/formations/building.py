"""Valuing a formation's layers, from the highest down, on all threads and with checkpoints."""

import functools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from plyforge.core.cancelling import check_cancelled
from plyforge.core.interrupts import deferred_interrupt
from plyforge.core.memory import zeros
from plyforge.core.modelfile import save_file, store_part
from plyforge.core.notices import notify
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.tiles.formations.backward import FIRST, new_window, value_afterstates
from plyforge.tiles.formations.blocks import BLOCK, chunk_of, frames_of, packed
from plyforge.tiles.formations.index import find_starts
from plyforge.tiles.formations.table import EndgameTable
from plyforge.tiles.mechanics import RANKS

_JOB = 8 * BLOCK  # afterstates; a few milliseconds' work
_PART_BYTES = 32 << 20
_CHECKPOINT_SECONDS = 30.0


class Builder:
    """It adds lower layers to a table. With a `path`, memory holds only the last few."""

    def __init__(self, table: EndgameTable, lowest: int, path: Path | None = None) -> None:
        self._table, self._lowest, self._path = table, lowest, path
        self._sizes = table.census.layer_sizes
        self._window = new_window(table.game, table.index, int(self._sizes[lowest:].max()))
        self._frames = frames_of(table.tail)
        self._bytes = sum(map(len, self._frames))

    def run(self, threads: int, progress: ProgressCallback) -> None:
        """Layers above the table's own are valued, and not kept."""
        table, sizes = self._table, self._sizes
        end = table.layers.start if table.layers else table.census.layers
        for layer in table.layers[: len(self._window.starts) - 1]:
            table.read_layer(layer, self._window.chances[self._begin(layer), FIRST:])
        self._value(end - 1, 0, 0)  # compiles
        total, done = int(sizes[self._lowest : end].sum()), 0
        began = reported = saved = time.perf_counter()
        with deferred_interrupt() as interrupted, ThreadPoolExecutor(threads) as pool:
            try:
                for layer in reversed(range(self._lowest, end)):
                    frames, starts = [], range(0, sizes[layer], _JOB)
                    self._begin(layer)
                    share: Callable[..., Iterator[list[bytes]]] = (
                        pool.map if len(starts) > 1 else map
                    )
                    for start, blocks in zip(
                        starts, share(functools.partial(self._value, layer), starts), strict=True
                    ):
                        frames += blocks
                        if interrupted.is_set():
                            raise KeyboardInterrupt
                        if (now := time.perf_counter()) - reported >= CHUNK_SECONDS:
                            reported, valued = now, (done + start) / total
                            check_cancelled()
                            progress(Progress(f"Solving {table.formation}", valued, now - began))
                    done += int(sizes[layer])
                    if layer < table.layers.stop:
                        self._keep(layer, frames)
                    if time.perf_counter() - saved >= _CHECKPOINT_SECONDS:
                        self._save()
                        saved = time.perf_counter()
            except BaseException:
                pool.shutdown(cancel_futures=True)
                if self._path and table.layers:
                    self._save()
                    notify(
                        f"Saved the finished layers in {self._path}. --resume goes on from there."
                    )
                raise
            if table.parts and self._frames:  # so that opening a large table reads almost nothing
                self._end_part()
            self._save()

    def _begin(self, layer: int) -> int:
        row = layer % len(self._window.starts)
        find_starts(self._table.index, layer, self._window.starts[row])
        return row

    def _value(self, layer: int, start: int, count: int = _JOB) -> list[bytes]:
        table, window = self._table, self._window
        row, end = layer % len(window.starts), min(start + count, int(self._sizes[layer]))
        run = int(np.searchsorted(window.starts[row, :-1], np.uint32(start), "right")) - 1
        value_afterstates(table.index, window, layer, run, start, end, zeros((2, RANKS), np.int64))
        is_kept = layer < table.layers.stop
        return (
            packed(window.chances[row, FIRST + start : FIRST + end], table.bits) if is_kept else []
        )

    def _keep(self, layer: int, frames: list[bytes]) -> None:
        self._frames += frames
        self._bytes += sum(map(len, frames))
        self._table.layers = range(layer, self._table.layers.stop)
        if self._bytes >= _PART_BYTES:
            self._end_part()

    def _end_part(self) -> None:
        table, chunk = self._table, chunk_of(self._frames)
        table.parts[table.tail_start] = store_part(self._path, chunk) if self._path else chunk
        table.tail_start += len(self._frames)
        self._frames, self._bytes = [], 0

    def _save(self) -> None:
        self._table.tail = chunk_of(self._frames)
        if self._path:
            save_file(self._path, self._table.copy_contents())
