"""The replay buffer: the examples of the last few iterations."""

import dataclasses
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.amazons.moves import SYMMETRIES, board_size
from plyforge.amazons.zero.examples import EXAMPLE, Examples, as_arrays
from plyforge.amazons.zero.planes import PLANES
from plyforge.core.arrays import Structs
from plyforge.core.checks import whole_number
from plyforge.core.errors import ModelError
from plyforge.core.memory import require_memory
from plyforge.core.modelfile import Contents, parsing, read_file
from plyforge.core.runfiles import run_files
from plyforge.core.textio import PathLike

_LAYOUT = "1"  # of the bytes of an `EXAMPLE`, and so of a `STATE`


class ReplayBuffer:
    """Examples, oldest first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._parts: list[Structs] = [np.zeros(0, EXAMPLE)]

    @property
    def examples(self) -> Structs:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts, dtype=EXAMPLE)]
        return self._parts[0]

    def add(self, examples: Structs) -> None:
        self._parts.append(examples)

    def count_from(self, iteration: int) -> int:
        return int((self.examples["iteration"] >= iteration).sum())

    def drop_before(self, iteration: int) -> None:
        self._parts = [self.examples[len(self.examples) - self.count_from(iteration) :]]

    def batch(self, count: int, random: np.random.Generator) -> Examples:
        chosen = self.examples[random.integers(len(self.examples), size=count)]
        return as_arrays(chosen, self.size, random.integers(SYMMETRIES, size=count))

    def contents(self, others: Contents) -> Contents:
        """The examples and whatever else resuming needs, under one checksum."""
        data = self.examples.view(np.uint8).reshape(-1, EXAMPLE.itemsize)
        tensors = {**others.tensors, "examples": data}
        own = {"size": str(self.size), "layout": _LAYOUT, "checksum": _checksum(tensors)}
        return Contents({**others.metadata, **own}, tensors)

    @classmethod
    def stored(cls, path: Path, contents: Contents) -> "ReplayBuffer":
        with parsing(path):
            if contents.metadata["layout"] != _LAYOUT:
                raise ModelError(f"{path} is from a newer Plyforge. Upgrade, or delete the file.")
            if _checksum(contents.tensors) != contents.metadata["checksum"]:
                raise ValueError("it fails its checksum")
            buffer = cls(board_size(contents.metadata["size"]))
            buffer.add(contents.tensors["examples"].reshape(-1).view(EXAMPLE))
            if (buffer.examples["state"]["size"] != buffer.size).any():
                raise ValueError("its examples are of another board size")
        return buffer


def _checksum(tensors: Mapping[str, Any]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).data, checksum)
    return str(checksum)


def read_examples(run: PathLike, *, count: int | None = None, symmetry: int = 0) -> Examples:
    """The examples in a run's replay window, oldest first; or only the newest `count`.

    `run` is its model's path, and `symmetry` is from 0 to 7, as in `Position.transform`.
    """
    symmetry = whole_number("symmetry", symmetry, 0, SYMMETRIES - 1)
    path = run_files(run).state
    if not path.is_file():
        raise ModelError(f"{run} has no examples beside it: {path} is missing.")
    contents = read_file(path)
    if "examples" not in contents.tensors:
        raise ModelError(f"{path} holds no examples. `plyforge train alphazero` saves them.")
    buffer = ReplayBuffer.stored(path, contents)
    kept = buffer.examples[0 if count is None else -whole_number("count", count, 1) :]
    needed = len(kept) * buffer.size**2 * 9 * PLANES
    require_memory(needed, f"{len(kept):,} examples", "Ask for fewer with count.")
    examples = as_arrays(kept, buffer.size, np.full(len(kept), symmetry))
    return dataclasses.replace(examples, planes=np.ascontiguousarray(examples.planes))
