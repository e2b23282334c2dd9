"""A table's chances as they are stored: rounded, and packed in blocks that open one at a time."""

import itertools

import numpy as np
import zstandard

from plyforge.core.arrays import U8, U32
from plyforge.core.modelfile import Tensors
from plyforge.tiles.formations.backward import CERTAIN, UNKNOWN

BLOCK = 4096  # chances
EXACT_BITS, COMPRESSED_BITS = 24, 16


def chunk_of(frames: list[bytes]) -> Tensors:
    """Successive blocks, as they are saved."""
    bounds = np.cumsum([0, *map(len, frames)], dtype=np.int64)
    return {"frames": np.frombuffer(b"".join(frames), np.uint8), "bounds": bounds}


def frames_of(chunk: Tensors) -> list[bytes]:
    return [
        chunk["frames"][start:end].tobytes() for start, end in itertools.pairwise(chunk["bounds"])
    ]


def packed(chances: U32, bits: int) -> list[bytes]:
    """A Zstandard frame, with its own checksum, for each block."""
    certain = (1 << bits) - 2  # the one above it is for UNKNOWN
    rounded = np.minimum(np.rint(chances * (certain / CERTAIN)), certain + 1).astype("<u4")
    octets = rounded.view(np.uint8).reshape(-1, 4)
    kept = np.column_stack([octets[:, place] for place in range(-(-bits // 8))])
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    starts = range(0, len(chances), BLOCK)
    return [compressor.compress(kept[at : at + BLOCK].data) for at in starts]


def unpacked(frame: U8, count: int, bits: int, wanted: slice) -> U32:
    """Some of a block's `count` chances. A damaged frame raises a ValueError."""
    width, certain = -(-bits // 8), (1 << bits) - 2
    try:
        if zstandard.frame_content_size(frame.data) != count * width:
            raise ValueError("a block has the wrong length")
        octets = np.frombuffer(zstandard.decompress(frame.data), np.uint8).reshape(count, width)
    except zstandard.ZstdError as error:
        raise ValueError("a block fails its checksum") from error
    rounded = octets[wanted] @ 256 ** np.arange(width)
    return np.where(rounded > certain, UNKNOWN, rounded * (CERTAIN / certain) + 0.5).astype("u4")
