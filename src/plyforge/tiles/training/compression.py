"""Making a network small, and measuring what that costs."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plyforge.core.arrays import F32
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.errors import InputError
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import Contents, save_file
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress, renamed
from plyforge.core.runfiles import model_path
from plyforge.core.storage import claimed
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count
from plyforge.core.units import parse_bytes
from plyforge.tiles.batches import play_batch
from plyforge.tiles.evaluation import Evaluation, compare
from plyforge.tiles.ntuple import sparse
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.reads import ReadCounter
from plyforge.tiles.referee import derived_seed
from plyforge.tiles.scoreboard import new_scoreboard
from plyforge.tiles.spawners import RandomSpawner

_HEADER_BYTES = 8 << 10
_SMALLEST_FILE = 64 << 10
_FINEST, _COARSEST = 1.0, 1e12  # at the finest, even an unseen weight is right to about a point
_SAMPLE_PIECE = 1 << 12
_OUTLOOK_READS = 256  # for each real one: a player seeks out the outlook's errors


@dataclass(frozen=True)
class Compression:
    model: Path
    bytes: int
    weights_before: int  # that are not zero
    weights_after: int
    before: Evaluation
    after: Evaluation  # on the same seeds; its `difference` is the cost in score


@takes_progress
def compress(
    model: Network | PathLike,
    out: PathLike,
    *,
    max_size: int | str = "20MB",
    games: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
) -> Compression:
    """Prune and quantise a network until its file fits `max_size`.

    `games` games show which weights matter, and as many others measure the cost.
    """
    limit, games = parse_bytes(max_size), whole_number("games", games, 1, 10**7)
    seed, threads = choose_seed(seed), thread_count(threads)
    if limit < _SMALLEST_FILE:
        raise InputError("The size must be at least 64KiB.")
    network = Network.of(
        model, "Only those can be compressed. For a table, use `endgame --compress`."
    )
    path = model_path(out)
    require_memory(3 * network.weights.nbytes, "Compressing", "Close other programs.")

    with claimed(path, force, min(limit, network.weights.nbytes)):
        contents, kept = _compressed(network, limit, games, seed, threads, progress)
        save_file(path, contents)
    if network.tdl_counters:
        notify("Not kept, as a compressed network has no place for them: TC's counters.")

    before, after = compare(
        network.game, [network, path], games, seed=seed, threads=threads, progress=progress
    )
    return Compression(
        path, path.stat().st_size, int(np.count_nonzero(network.weights)), kept, before, after
    )


def _compressed(
    network: Network, limit: int, games: int, seed: int, threads: int, progress: ProgressCallback
) -> tuple[Contents, int]:
    """The file's contents, and how many weights they keep."""
    reads = _count_reads(network, games, seed, threads, progress).reshape(-1)
    weights = network.weights.reshape(-1)
    inherited = _inherited(network.weights).reshape(-1)
    small = {name: kept for name, kept in network.encode().tensors.items() if name == "calibration"}
    room = limit - _HEADER_BYTES - 32 * math.ceil(len(weights) / sparse.SLAB)
    room -= sum(tensor.nbytes for tensor in small.values())
    if room <= 0:
        raise InputError(f"This network cannot fit in {limit:,} bytes. Allow more.")
    progress(Progress("Compressing", 0, 0))
    arrays, aim = (weights, inherited, reads), float(room)
    while True:
        frames, bounds, kept = sparse.encode(*arrays, _coarseness(arrays, aim))
        if len(frames) <= room:
            break
        aim *= 0.99 * room / len(frames)
        if aim < room / 100:
            raise InputError(f"This network cannot fit in {limit:,} bytes. Allow more.")
    del arrays, inherited, reads
    step = f"plyforge convert --compress --max-size {limit}B --games {games} --seed {seed}"
    metadata = {**network.copy_contents(step).metadata, "encoding": sparse.ENCODING}
    return Contents(metadata, {**small, "frames": frames, "bounds": bounds}), kept


def _count_reads(
    network: Network, games: int, seed: int, threads: int, progress: ProgressCallback
) -> F32:
    reads = zeros(network.weights.shape, np.float32)
    counter = ReadCounter(network, reads)
    scoreboard = new_scoreboard(games, derived_seed(seed, -1))  # not the games of the test
    with open_pool(threads, max_workers=games) as pool:
        sampling = renamed(progress, "Sampling")
        play_batch(network.game, counter, RandomSpawner(), scoreboard, pool, sampling)
    outlook = reads[:, network.layout.outlook]
    outlook[:] = _OUTLOOK_READS * (outlook + 1)
    return reads


def _inherited(weights: F32) -> F32:
    """What each weight would be read as if it were 0."""
    inherited = np.zeros(weights.shape, np.float32)
    for stage in range(1, len(weights)):
        earlier = weights[stage - 1]
        inherited[stage] = np.where(earlier != 0, earlier, inherited[stage - 1])
    return inherited


def _coarseness(arrays: tuple[F32, F32, F32], room: float) -> float:
    """The finest setting that should fit, by bisection on a slab's worth of scattered pieces."""
    share, (weights, inherited, reads) = 1.0, arrays
    if len(weights) > sparse.SLAB:
        starts = np.linspace(0, len(weights) - _SAMPLE_PIECE, sparse.SLAB // _SAMPLE_PIECE)
        places = (starts.astype(np.int64)[:, None] + np.arange(_SAMPLE_PIECE)).ravel()
        share = len(places) / len(weights)
        weights, inherited, reads = (array[places] for array in arrays)
    fine, coarse = _FINEST, _COARSEST
    while coarse > 1.005 * fine:
        middle = math.sqrt(fine * coarse)
        if len(sparse.encode(weights, inherited, reads, middle)[0]) <= room * share:
            coarse = middle
        else:
            fine = middle
    return coarse
