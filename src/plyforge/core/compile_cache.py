"""Compiled kernels on disk. An entry that is stale or damaged is compiled again."""

import functools
import hashlib
import pickle
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

from plyforge.core.notices import notify

Callees = Callable[[Any], Iterable[Callable[..., Any]]]  # the methods that a signature brings

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from plyforge\.([\w.]+) import", re.MULTILINE)
_ELSEWHERE = "Set NUMBA_CACHE_DIR to a folder of yours, or this happens at every start."
_SEAL_BYTES = hashlib.sha256().digest_size


@functools.cache
def source_digest(source: Path, package: Path = _PACKAGE) -> str:
    """Hash a module and every module of the package that it imports, directly or not."""
    texts: dict[Path, bytes] = {}
    pending = [source]
    while pending:
        path = pending.pop()
        if path not in texts and path.is_file():
            texts[path] = path.read_bytes()
            for module in _IMPORT.findall(texts[path]):
                pending.append(package.joinpath(*module.decode().split(".")).with_suffix(".py"))
    return hashlib.sha256(b"\0".join(sorted(texts.values()))).hexdigest()


def cache_for(function: Callable[..., Any], callees: Callees) -> Any:
    """Numba tries NUMBA_CACHE_DIR, then the package's folder, then the user's cache folder."""
    try:
        return _KernelCache(function, callees)
    except RuntimeError:  # none of them can be written
        return _NoCache()


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        notify(f"Compiling for this CPU, with no writable folder to keep the result. {_ELSEWHERE}")


class _Entry(IndexDataCacheFile):
    """One file for one signature on one CPU, sealed by a hash of its code and its sources."""

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        with self._open_for_write(self._path(key)) as file:
            file.write(self._seal(code) + code)

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, code = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        return pickle.loads(code) if seal == self._seal(code) else None

    def _path(self, key: Any) -> Path:
        cpu = hashlib.sha256(repr(key).encode()).hexdigest()[:8]
        return Path(self._index_path).with_suffix(f".{cpu}.nbc")

    def _seal(self, code: bytes) -> bytes:
        return hashlib.sha256(repr((self._version, self._source_stamp)).encode() + code).digest()


class _KernelCache(FunctionCache):
    """Numba's cache, which on its own watches only the kernel's file and ignores bounds checks."""

    def __init__(self, function: Callable[..., Any], callees: Callees) -> None:
        super().__init__(function)
        self._callees = callees

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return codegen.magic_tuple()

    def _open_entry(self, sig: Any) -> None:
        functions = [self._py_func, *self._callees(sig)]
        sources = {Path(function.__code__.co_filename) for function in functions}
        names = [(function.__module__, function.__qualname__) for function in functions]
        variant = hashlib.sha256(
            repr(([*sig], names, numba.config.BOUNDSCHECK)).encode()
        ).hexdigest()
        name, stamp = f"{self._impl.filename_base}-{variant[:16]}", map(source_digest, sources)
        self._cache_file = _Entry(self._cache_path, name, sorted(stamp))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._open_entry(sig)
        # Numba's own method first imports all of its compiler, which takes half a second.
        compiled = self._load_overload(sig, target_context)
        if compiled is None:
            notify("Compiling for this CPU. It takes some seconds, and happens only once.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        self._open_entry(sig)
        try:
            super().save_overload(sig, data)
        except OSError as error:  # a full disk is no reason to stop: the kernel is in memory
            notify(f"Cannot keep the compiled code: {error.strerror}. {_ELSEWHERE}")
