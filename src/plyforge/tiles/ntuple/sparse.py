"""The `sparse-zstd` encoding of a network's weights: pruned, quantised and entropy-coded.

A weight that is read `n` times in a sample of games is rounded to a step near
`coarseness / sqrt(n)`, and dropped if it is smaller than that. This spends bits where they most
lower the squared error of the values that games meet.

Weights go in slabs of `SLAB`. A slab is four Zstandard frames: a bitmap of the kept weights; the
scale `s` of each; and the low and high bytes of their zigzag-coded multiples of `4**(s - 12)`,
grouped by scale, since weights of one scale are of much the same size.
"""

import functools
import itertools
import math

import numpy as np
import zstandard

from plyforge.core.arrays import F32, I64, U8, U64, signed, unsigned
from plyforge.core.intrinsics import trailing_zeros
from plyforge.core.jit import kernel
from plyforge.core.threads import run_together, thread_count

ENCODING = "sparse-zstd"
SLAB = 1 << 21

_SCALES, _UNIT_SCALE = 40, 12
_FRAMES = 4
_UNSEEN_READS = 0.5  # a weight that the sample never read may still be needed
_LARGEST_MULTIPLE = 2**15 - 1


def encode(weights: F32, inherited: F32, reads: F32, coarseness: float) -> tuple[U8, I64, int]:
    """The frames of flat weights end to end, the frames' bounds, and how many weights are kept.

    `inherited` is what each weight is read as once it is dropped: 0, or that of an earlier stage.
    """
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    frames, kept = [], 0
    for start in range(0, len(weights), SLAB):
        slab = slice(start, start + SLAB)
        streams = _streams(weights[slab], inherited[slab], reads[slab], coarseness)
        frames += [compressor.compress(stream.tobytes()) for stream in streams]
        kept += len(streams[1])
    bounds = np.cumsum([0, *map(len, frames)], dtype=np.int64)
    return np.frombuffer(b"".join(frames), np.uint8), bounds, kept


def _streams(weights: F32, inherited: F32, reads: F32, coarseness: float) -> list[U8]:
    steps = np.float32(coarseness) / np.sqrt(reads + np.float32(_UNSEEN_READS))
    keep = (np.abs(weights - inherited) > steps) & (weights != 0)
    values = weights[keep]
    finest = np.ceil(np.log2(np.abs(values) / _LARGEST_MULTIPLE) / 2)
    powers = np.maximum(np.round(np.log2(steps[keep]) / 2), finest)
    scales = np.clip(powers + _UNIT_SCALE, 0, _SCALES - 1).astype(np.uint8)
    multiples = np.round(values / 4.0 ** (scales - float(_UNIT_SCALE)))
    multiples = np.where(multiples == 0, np.sign(values), multiples)  # 0 would mean dropped
    whole = np.clip(multiples, -_LARGEST_MULTIPLE, _LARGEST_MULTIPLE).astype(np.int32)
    zigzag = ((whole << 1) ^ (whole >> 31))[np.argsort(scales, kind="stable")]
    bitmap = np.packbits(keep, bitorder="little")
    return [bitmap, scales, zigzag.astype(np.uint8), (zigzag >> 8).astype(np.uint8)]


def decode(frames: U8, bounds: I64, weights: F32) -> None:
    """Fill flat, zeroed weights. Damage raises ValueError."""
    slabs = math.ceil(len(weights) / SLAB)
    if len(bounds) != _FRAMES * slabs + 1:
        raise ValueError("its weights do not fit its patterns")
    threads = min(thread_count(None), slabs)
    shares = [range(first, slabs, threads) for first in range(threads)]
    run_together([functools.partial(_decode_slabs, frames, bounds, weights, s) for s in shares])


def _decode_slabs(frames: U8, bounds: I64, weights: F32, slabs: range) -> None:
    decompressor = zstandard.ZstdDecompressor()
    units = (4.0 ** np.arange(-_UNIT_SCALE, _SCALES - _UNIT_SCALE)).astype(np.float32)
    for slab in slabs:
        target, streams = weights[slab * SLAB : (slab + 1) * SLAB], []
        for first, end in itertools.pairwise(bounds[_FRAMES * slab :][: _FRAMES + 1].tolist()):
            try:
                with decompressor.stream_reader(frames[first:end].tobytes()) as reader:
                    streams.append(np.frombuffer(reader.read(SLAB + 1), np.uint8))
            except zstandard.ZstdError as error:
                raise ValueError(str(error)) from error
        bitmap, scales, low, high = streams
        counts = np.bincount(scales, minlength=_SCALES)
        # The kernel checks no index.
        if not (
            len(bitmap) == math.ceil(len(target) / 8)
            and np.bitwise_count(bitmap).sum(dtype=np.int64) == len(scales) == len(low) == len(high)
            and int(bitmap[-1]) >> (len(target) - 1) % 8 + 1 == 0
            and len(counts) == _SCALES
        ):
            raise ValueError("its compressed weights are inconsistent")
        words = np.pad(bitmap, (0, -len(bitmap) % 8)).view(np.uint64)
        _expand(words, scales, low, high, np.cumsum(counts) - counts, units, target)


@kernel
def _expand(
    bitmap: U64, scales: U8, low: U8, high: U8, cursors: I64, units: F32, target: F32
) -> None:
    kept = 0
    for word in range(len(bitmap)):
        bits = bitmap[word]
        while bits:
            scale = scales[unsigned(kept)]
            place = unsigned(cursors[scale])
            zigzag = signed(low[place]) | signed(high[place]) << 8
            multiple = (zigzag >> 1) ^ -(zigzag & 1)
            target[unsigned(64 * word + signed(trailing_zeros(bits)))] = multiple * units[scale]
            cursors[scale] += 1
            kept += 1
            bits &= bits - np.uint64(1)
