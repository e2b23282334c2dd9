"""The weight files (`.w`) of TDL2048+, Hung Guei's C++ trainer for 2048."""

import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from plyforge.core.arrays import F32, U8
from plyforge.core.errors import ModelError, quote
from plyforge.core.modelfile import parsing

SUFFIX = ".w"

_MARK = b"w"  # comes first in a file that was saved under another suffix
_TABLE_CODE = 4
_FLOAT_BYTES = 4


class Table(NamedTuple):
    """One pattern's weights. The first cell's rank is the index's lowest nibble."""

    cells: tuple[int, ...]
    weights: F32
    counters: F32 | None = None  # TC's sums of errors, then the sums of their sizes


def is_tdl(data: U8 | bytes) -> bool:
    # A safetensors file may start with a zero too, but then its sixth byte is also zero.
    head = bytes(data[:7]).removeprefix(_MARK)
    return len(head) > 5 and head[0] == 0 and head[5] == _TABLE_CODE


def read_tables(path: Path, data: U8) -> list[Table]:
    """Find the tables in a mapped file, without reading their weights."""
    place = 1 + bytes(data[:1]).startswith(_MARK)

    def take(size: int) -> U8:
        nonlocal place
        if size > len(data) - place:
            raise ValueError(f"it ends at byte {len(data):,}, in the middle of a table")
        place += size
        return data[place - size : place]

    def unpack(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, take(struct.calcsize(layout)).tobytes())

    tables: list[Table] = []
    with parsing(path):
        for _ in range(*unpack("<I")):
            if unpack("<B") != (_TABLE_CODE,):
                raise ValueError(f"table {len(tables) + 1} has no header")
            name = take(8).tobytes()
            element, length = unpack("<HQ")
            weights = take(element * length)
            counters = None
            while extra := unpack("<H")[0]:
                block = take(extra * unpack("<Q")[0])
                if extra == _FLOAT_BYTES and len(block) == 2 * len(weights):
                    counters = block.view("<f4")
            if element != _FLOAT_BYTES:
                raise ModelError(f"{path} has {element}-byte weights; only 4-byte ones are read.")
            tables.append(Table(_cells(path, name, length), weights.view("<f4"), counters))
        if not tables:
            raise ValueError("it holds no table")
    return tables


def write_tables(
    file: BinaryIO, tables: Sequence[tuple[tuple[int, ...], Iterable[F32], F32 | None]]
) -> None:
    """Write each pattern's cells, its weights, which come a piece at a time, and any counters."""
    file.write(struct.pack("<BI", 0, len(tables)))
    for cells, pieces, counters in tables:
        name = int("".join(f"{cell:x}" for cell in cells), 16)
        head = _TABLE_CODE, name, len(cells), 0, _FLOAT_BYTES, 16 ** len(cells)
        file.write(struct.pack("<BIHHHQ", *head))
        file.writelines(piece.astype("<f4").tobytes() for piece in pieces)
        if counters is not None:
            file.write(struct.pack("<HQ", _FLOAT_BYTES, len(counters)))
            file.write(counters.data)
        file.write(struct.pack("<H", 0))


def _cells(path: Path, name: bytes, length: int) -> tuple[int, ...]:
    number, digits, is_text = struct.unpack("<IHH", name)
    # Early files leave the number of digits at 0, so only the length shows a leading zero.
    digits = digits or (length.bit_length() - 1) // 4
    shown = name.decode("latin-1").strip() if is_text else f"{number:0{min(digits, 8)}x}"
    if is_text or len(set(shown)) != digits or len(shown) != digits or length != 16**digits:
        raise ModelError(
            f"{path} holds the table {quote(shown)}, which is not a plain pattern of cells. "
            "TDL2048+'s special tables (such as mono and num) and stages are not supported."
        )
    return tuple(int(digit, 16) for digit in shown)
