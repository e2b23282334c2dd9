"""Writing files so that a kill or a full disk leaves the earlier ones whole."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from plyforge.core.errors import InputError, ResourceError
from plyforge.core.units import format_bytes


def prepare_output(path: Path, size: int = 0) -> None:
    """Make a file's folder and check that `size` bytes can go there, before any long work."""
    with writing(path):
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a file.", "Give a file's name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise ResourceError(f"Cannot write {path}: it is read-only.", "Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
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
    try:
        with writing(paths[0]):
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
            yield drafts
            for draft in drafts:
                # Some writers make private files; the folder shows what the umask allows.
                draft.chmod(draft.parent.stat().st_mode & 0o666)
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            for draft, target in zip(drafts, targets, strict=True):
                draft.replace(target)
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from training into one file. The lock ends with its process."""
    import filelock  # here, since it loads asyncio

    target = Path(os.path.realpath(path))
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), blocking=False)
    with writing(path):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"Another run is writing {path}. Choose another name.") from None
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            os.unlink(lock.lock_file)
