"""The one format for models and checkpoints: safetensors, with our metadata. It holds no code."""

import contextlib
import json
import mmap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.storage import replacing

FORMAT = "plyforge"
FORMAT_VERSION = 1
BUNDLED = Path(__file__).parents[1] / "models"

_DTYPES = {"F32": "<f4", "F64": "<f8", "I64": "<i8", "U8": "u1"}
_COPY_BYTES = 32 << 20


@dataclass(frozen=True)
class Contents:
    """What a file holds. Metadata values are text, as safetensors requires."""

    metadata: Mapping[str, str]
    tensors: Mapping[str, NDArray[Any]]


def write_file(path: Path, contents: Contents) -> None:
    """Write a draft from `storage.replacing`. The tensors are not copied."""
    metadata = {**contents.metadata, "format": FORMAT, "format_version": str(FORMAT_VERSION)}
    try:
        safetensors.numpy.save_file(dict(contents.tensors), path, metadata)
    except safetensors.SafetensorError as error:
        raise OSError(str(error).rpartition("I/O error: ")[2].partition(" (os")[0]) from error


def save_file(path: Path, contents: Contents) -> None:
    with replacing(path) as (draft,):
        write_file(draft, contents)


def map_bytes(path: Path) -> NDArray[np.uint8]:
    """A file's bytes, read from disk only as they are touched. Writes never reach the file."""
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size):
            raise ModelError(f"{path} is empty, or not a file. Give a model file's path.")
        with path.open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return np.ndarray(len(pages), np.uint8, pages)


def read_file(path: Path) -> Contents:
    """Open a file of ours, with its tensors memory-mapped."""
    data = map_bytes(path)
    if data[8:9].tobytes() != b"{":
        raise ModelError(f"{path} is not a Plyforge model. `plyforge train` makes one.")
    with parsing(path):
        with safetensors.safe_open(path, "numpy"):
            pass  # the library checks the file; it would copy the tensors, so we map them
        start = 8 + int(data[:8].view("<u8")[0])
        header = json.loads(data[8:start].tobytes())
        metadata = header.pop("__metadata__", None) or {}
        if metadata.get("format") != FORMAT:
            raise ModelError(f"{path} is another program's safetensors file, not a Plyforge model.")
        if int(metadata["format_version"]) > FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {metadata['format_version']}, and this Plyforge "
                f"reads up to {FORMAT_VERSION}. Upgrade Plyforge."
            )
        tensors = {}
        for name, entry in header.items():
            first, last = (start + offset for offset in entry["data_offsets"])
            tensors[name] = data[first:last].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        return Contents(metadata, tensors)


@contextlib.contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Turn any surprise in a file's contents into one error that names the file."""
    try:
        yield
    except (
        safetensors.SafetensorError,
        LookupError,
        TypeError,
        ValueError,
        OverflowError,
        RecursionError,  # from deeply nested JSON
    ) as error:
        detail = f"it lacks {quote(error.args[0])}" if isinstance(error, KeyError) else error
        if isinstance(error, InputError):
            detail = error.cause.removesuffix(".")  # its advice is about options
        raise ModelError(
            f"{path} is cut short or damaged ({detail}). Copy it again, or use another file."
        ) from error


def copy_mapped(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Copy a mapped tensor, giving its pages back on the way so that memory never holds both."""
    flat_source, flat_target = source.reshape(-1), target.reshape(-1)
    step = _COPY_BYTES // source.itemsize
    for start in range(0, source.size, step):
        flat_target[start : start + step] = flat_source[start : start + step]
        release_pages(source)


def mapping_of(array: NDArray[Any]) -> mmap.mmap | None:
    """The file mapping behind an array from `map_bytes`, if that is where it came from."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, mmap.mmap) else None


def release_pages(array: NDArray[Any]) -> None:
    pages = mapping_of(array)
    if pages is not None and hasattr(mmap, "MADV_DONTNEED"):
        pages.madvise(mmap.MADV_DONTNEED)
