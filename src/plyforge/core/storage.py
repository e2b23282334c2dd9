"""Writing files so that a kill, a full disk or a second writer leaves the earlier ones whole."""

import contextlib
import os
import secrets
import shutil
import stat
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from plyforge.core.errors import InputError, ResourceError
from plyforge.core.units import format_bytes

_PATIENCE_SECONDS = 10 if os.name == "nt" else 0  # for a reader to let go of a file

_held: set[tuple[int, Path]] = set()  # the locks of this process, by thread


@contextlib.contextmanager
def claimed(path: Path, force: bool, size: int = 0) -> Iterator[None]:
    """For a command that works for a while and then writes: the file is its own from the start."""
    prepare_output(path, size)
    with locked(path):
        refuse_to_overwrite(path, force)
        yield


def prepare_output(path: Path, size: int = 0) -> None:
    """Make a file's folder and check that `size` bytes can go there, before any long work."""
    with writing(path):
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a file.", "Give a file's name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise ResourceError(f"Cannot write {path}: it is read-only.", "Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        # On Windows, `tempfile` would try name after name in a folder that refuses them all.
        (probe := path.with_name(f".{secrets.token_hex(8)}.tmp")).touch(exist_ok=False)
        probe.unlink()
        free = shutil.disk_usage(path.parent).free
    if size > free:
        raise ResourceError(
            f"Writing {path} needs {format_bytes(size)}, and only {format_bytes(free)} is free.",
            "Make room, or choose another folder.",
        )


def refuse_to_overwrite(path: Path, force: bool, other_way: str = "") -> None:
    if os.path.isfile(path) and not force:
        raise InputError(
            f"{path} exists. Choose another name, {other_way}or --force to replace it."
        )


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` from writing into a `ResourceError`."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error)
        if isinstance(error, FileExistsError | NotADirectoryError):
            reason = "part of its folder is a file"
        raise ResourceError(
            f"Cannot write {path}: {reason}.",
            "Check the folder, its permissions and its free space.",
        ) from error


@contextlib.contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield drafts to write. Once all of them are safely on disk, each replaces its file."""
    targets = [Path(os.path.realpath(path)) for path in paths]  # write through symbolic links
    # Fixed names, so that the next save clears away what a killed one left.
    folders = [target.with_name(f".{target.name}.tmp") for target in targets]
    drafts = [folder / target.name for folder, target in zip(folders, targets, strict=True)]
    with locked(paths[0]), writing(paths[0]), contextlib.ExitStack() as cleanup:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            mode = folder.stat().st_mode & 0o666  # what the umask allows
            folder.chmod(0o700)
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            # A new file is no more open than the one that it goes with.
            earlier = next((path for path in (target, targets[0]) if path.exists()), None)
            draft.chmod(stat.S_IMODE(earlier.stat().st_mode) if earlier else mode)
        for draft, target in zip(drafts, targets, strict=True):
            _rename(draft, target)


def move(source: Path, target: Path) -> None:
    with writing(target):
        _rename(source, target)


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while any program, such as the web app or a virus scanner, reads either."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers from a file. The lock ends with its process, and its holder may nest."""
    import filelock  # here, since it loads asyncio

    target = Path(os.path.realpath(path))
    if (key := (threading.get_ident(), target)) in _held:
        yield
        return
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), blocking=False)
    with writing(path):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"Another run is writing {path}. Choose another name.") from None
    _held.add(key)
    try:
        yield
    finally:
        _held.remove(key)
        lock.release()
        with contextlib.suppress(OSError):
            os.unlink(lock.lock_file)


def stamp(path: Path) -> tuple[int, int] | None:
    """It changes whenever the file is written."""
    with contextlib.suppress(OSError):
        return (status := path.stat()).st_mtime_ns, status.st_size
    return None


def names_another_kind(path: Path, *own: str) -> bool:
    """Whether a name's suffix promises a kind of file other than the media types `own`."""
    import mimetypes

    kinds = mimetypes.MimeTypes()  # Python's own table, and not this machine's
    for suffix in (".sgf", ".pgn", ".vrs", ".w", ".safetensors", ".jsonl", ".webp", ".xlsx"):
        kinds.add_type(suffix[1:], suffix)
    kind, packing = kinds.guess_type(f"name{path.suffix.lower()}")
    return bool(packing) or kind not in (None, *own)
