"""The one format for models and checkpoints: safetensors, with our metadata. It holds no code.

A large model also has parts: safetensors files in a folder beside it, each named by its checksum.
A new part therefore never overwrites one that the earlier model needs, and replacing the model's
own file, which lists the checksums, switches to all the new parts at once.
"""

import contextlib
import errno
import hashlib
import json
import mmap
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import xxhash
from numpy.typing import NDArray

from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.jsontext import parse_json
from plyforge.core.storage import replacing, writing

Tensors = Mapping[str, NDArray[Any]]

FORMAT = "plyforge"
FORMAT_VERSION = 2  # version 1 has no checksum and no parts
BUNDLED = Path(__file__).parents[1] / "models"

_DTYPES = {"BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}
_CHECKSUM = re.compile(r"[0-9a-f]{64}")
_OWN_CHECKSUM = "xxh3"  # its key in the metadata
_COPY_BYTES = 32 << 20
_MAPPING_LOCKS = os.name == "nt"


@dataclass(frozen=True)
class Contents:
    """What a file holds. Metadata values are text, as safetensors requires.

    Saving asks `parts` for one part at a time, so it may compute each on demand.
    """

    metadata: Mapping[str, str]
    tensors: Tensors
    parts: Mapping[str, Tensors] = field(default_factory=dict)


class Part(Tensors):
    """The tensors of a stored part. The first access verifies its checksum.

    Each access maps the file again, so a part takes memory only while its arrays are kept.
    """

    def __init__(self, model: Path, checksum: str) -> None:
        if not _CHECKSUM.fullmatch(checksum):  # it becomes a file's name
            raise ValueError(f"{quote(checksum)} is not a checksum")
        self.checksum, self._is_verified = checksum, False
        self.file = parts_folder(model) / f"{checksum}.safetensors"

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.read()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.read())

    def __len__(self) -> int:
        return len(self.read())

    def read(self, verify: bool = True) -> Tensors:
        """Without `verify`, nothing is read yet: for contents with checksums of their own."""
        if not os.path.isfile(self.file):
            raise ModelError(
                f"{self.file}, a part of a model, is missing.",
                f"Copy or rename the folder {self.file.parent.name} together with its model.",
            )
        with parsing(self.file):
            tensors = _tensors(*_split(self.file, map_bytes(self.file)))
            if verify and not self._is_verified and checksum_of(tensors) != self.checksum:
                raise ValueError("its checksum does not match")
        self._is_verified |= verify
        return tensors


def checksum_of(tensors: Tensors) -> str:
    """SHA-256 of the tensors' names, types, shapes and values."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.str, tensor.shape]).encode())
        digest.update(tensor.ravel().data)
    return digest.hexdigest()


def _file_checksum(
    metadata: Mapping[str, str], tensors: Tensors, is_unchanged: bool = False
) -> str:
    """XXH3 of all that a file holds, which is fast enough to check at every load."""
    facts = sorted(item for item in metadata.items() if item[0] != _OWN_CHECKSUM)
    digest = xxhash.xxh3_64(json.dumps(facts).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.str, tensor.shape]).encode())
        # Releasing the pages of a tensor that is to be saved would undo any change to it.
        for piece in _pieces(tensor) if is_unchanged else [slice(None)]:
            digest.update(tensor.reshape(-1)[piece].view(np.uint8).data)
    return digest.hexdigest()


def parts_folder(model: Path) -> Path:
    return Path(f"{os.path.realpath(model)}.parts")


def save_file(path: Path, contents: Contents) -> None:
    save_files({path: contents})


def save_files(files: Mapping[Path, Contents]) -> None:
    """Replace files that belong together, once all of them and their parts are on disk."""
    checksums = {
        path: {name: store_part(path, contents.parts[name]).checksum for name in contents.parts}
        for path, contents in files.items()
    }
    with replacing(*files) as drafts:
        for draft, (path, contents) in zip(drafts, files.items(), strict=True):
            stamp = {"format": FORMAT, "format_version": str(FORMAT_VERSION)}
            if parts := checksums[path]:
                stamp["parts"] = json.dumps(parts)
            metadata = {**contents.metadata, **stamp}
            metadata[_OWN_CHECKSUM] = _file_checksum(metadata, contents.tensors)
            _write_tensors(draft, contents.tensors, metadata)
    for path, parts in checksums.items():
        _remove_stale_parts(parts_folder(path), set(parts.values()))


def store_part(model: Path, tensors: Tensors) -> Part:
    """Put a part in a model's folder, unless it is there already.

    A trainer can call this to free memory, and list the result in its next checkpoint.
    """
    folder = parts_folder(model)
    if isinstance(tensors, Part) and tensors.file.parent == folder and tensors.file.is_file():
        return tensors
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    part = Part(model, checksum_of(tensors))
    try:
        part.read()
    except ModelError:
        with writing(part.file):
            folder.mkdir(exist_ok=True)
            part.file.unlink(missing_ok=True)  # never write through a link out of the folder
        with replacing(part.file) as (draft,):
            _write_tensors(draft, tensors)
    return part


def _remove_stale_parts(folder: Path, kept: Collection[str]) -> None:
    """The model is saved by now, so whatever cannot be removed waits for the next save."""
    with contextlib.suppress(OSError):
        for draft in folder.glob(".*.safetensors.tmp"):  # left by a killed save
            shutil.rmtree(draft)
        for lock in folder.glob(".*.safetensors.lock"):
            lock.unlink()
        for file in folder.glob("*.safetensors"):
            if _CHECKSUM.fullmatch(file.stem) and file.stem not in kept:
                file.unlink()
        if not kept:
            folder.rmdir()


def _write_tensors(path: Path, tensors: Tensors, metadata: dict[str, str] | None = None) -> None:
    """Write a draft from `storage.replacing`. The tensors are not copied."""
    try:
        safetensors.numpy.save_file(dict(tensors), path, metadata)
    except safetensors.SafetensorError as error:
        raise OSError(str(error).rpartition("I/O error: ")[2].partition(" (os")[0]) from error


def map_bytes(path: Path) -> NDArray[np.uint8]:
    """A file's bytes, read from disk only as they are touched. Writes never reach the file."""
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size):
            raise ModelError(f"{path} is empty, or not a file. Give a model file's path.")
        with path.open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError from None
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return np.ndarray(len(pages), np.uint8, pages)


def lasting_bytes(path: Path) -> NDArray[np.uint8]:
    """The same, to keep. Windows cannot replace a mapped file, so there it is a copy."""
    data = map_bytes(path)
    if not _MAPPING_LOCKS:
        return data
    copy = np.ndarray(len(data), np.uint8, mmap.mmap(-1, len(data)))
    copy[:] = data
    return copy


def read_metadata(path: Path) -> Mapping[str, str]:
    """A glance at a Plyforge file, which does not check its checksum."""
    return _unchecked(path, map_bytes(path))[0]


def read_file(path: Path) -> Contents:
    """Open and check a Plyforge file. Its tensors are mapped, and its parts are read when used."""
    metadata, tensors = _unchecked(path, lasting_bytes(path))
    with parsing(path):
        has_one = _OWN_CHECKSUM in metadata or int(metadata["format_version"]) != 1
        if has_one and _file_checksum(metadata, tensors, is_unchanged=True) != metadata.pop(
            _OWN_CHECKSUM
        ):
            raise ValueError("its checksum does not match")
        checksums = dict(parse_json(metadata.pop("parts", "{}")))
        parts = {name: Part(path, checksum) for name, checksum in checksums.items()}
        return Contents(metadata, tensors, parts)


def _unchecked(path: Path, data: NDArray[np.uint8]) -> tuple[dict[str, str], Tensors]:
    if data[8:9].tobytes() != b"{":
        raise ModelError(f"{path} is not a Plyforge model. `plyforge train` makes one.")
    with parsing(path):
        header, body = _split(path, data)
        metadata = header.get("__metadata__") or {}
        if metadata.get("format") != FORMAT:
            raise ModelError(f"{path} is another program's safetensors file, not a Plyforge model.")
        if (version := int(metadata["format_version"])) > FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {version}, and this Plyforge reads up to "
                f"{FORMAT_VERSION}. Upgrade Plyforge."
            )
        return metadata, _tensors(header, body)


def _split(path: Path, data: NDArray[np.uint8]) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    """A safetensors file's header, and the bytes after it."""
    with safetensors.safe_open(path, "numpy"):
        pass  # the library checks the file; it would copy the tensors, so we map them
    start = 8 + int(data[:8].view("<u8")[0])
    return parse_json(data[8:start].tobytes()), data[start:]


def _tensors(header: dict[str, Any], body: NDArray[np.uint8]) -> Tensors:
    return {
        name: body[slice(*at["data_offsets"])].view(_DTYPES[at["dtype"]]).reshape(at["shape"])
        for name, at in header.items()
        if name != "__metadata__"
    }


@contextlib.contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Turn any fault in a file's contents into one error that names the file."""
    try:
        yield
    except (
        safetensors.SafetensorError,
        LookupError,
        TypeError,
        ValueError,
        OverflowError,
    ) as error:
        detail = f"it lacks {quote(error.args[0])}" if isinstance(error, KeyError) else error
        if isinstance(error, InputError):
            detail = error.cause.removesuffix(".")  # its advice is about options
        raise ModelError(
            f"{path} is cut short or damaged ({detail}). Copy it again, or use another file."
        ) from error


def copy_mapped(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Copy a mapped tensor so that memory never holds both."""
    for piece in _pieces(source):
        target.reshape(-1)[piece] = source.reshape(-1)[piece]


def _pieces(tensor: NDArray[Any]) -> Iterator[slice]:
    """Slices of the flattened tensor. If it is mapped, each one's pages are released after it."""
    step = _COPY_BYTES // tensor.itemsize
    for start in range(0, tensor.size, step):
        yield slice(start, start + step)
        release_pages(tensor)


def mapping_of(array: NDArray[Any]) -> mmap.mmap | None:
    """The file mapping behind an array from `map_bytes`, if that is where it came from."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, mmap.mmap) else None


def release_pages(array: NDArray[Any]) -> None:
    pages = mapping_of(array)
    if pages is not None and not _MAPPING_LOCKS and hasattr(mmap, "MADV_DONTNEED"):
        pages.madvise(mmap.MADV_DONTNEED)
