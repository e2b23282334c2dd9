"""Sending a task through Ray's object store, which copies each object to a node only once."""

import contextlib
import ctypes
import os
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import ray
from ray import cloudpickle

from plyforge.core.arrays import U8
from plyforge.core.errors import ClusterError, PlyforgeError
from plyforge.core.memory import available_memory, zeros
from plyforge.core.pools.head import call_with_timeout

_OUT_OF_BAND_BYTES = 1 << 20  # an array this large becomes an object of its own
_DISK_SPEED = 50e6  # bytes a second, at worst, should the store spill to disk
_COPY_FRACTION = 0.5  # of a node's free memory, which its workers' own copies may take


class TaskRefs(NamedTuple):
    """References into Ray's object store."""

    pickled: Any
    buffers: tuple[Any, ...]


class TaskStore:
    def __init__(self) -> None:
        # The last task's buffers, by address. Holding each keeps its address from being reused.
        self._stored: dict[tuple[int, int], tuple[U8, Any]] = {}
        self._last: tuple[object, TaskRefs] | None = None

    def put(self, task: object) -> TaskRefs:
        if self._last is None or self._last[0] is not task:
            self._last = task, self._serialize(task)
        return self._last[1]

    def _serialize(self, task: object) -> TaskRefs:
        buffers: list[U8] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _OUT_OF_BAND_BYTES:
                return True
            buffers.append(np.frombuffer(buffer.raw(), np.uint8))
            return False

        try:
            with _users_modules_by_value():
                pickled = cloudpickle.dumps(task, protocol=5, buffer_callback=is_small)
        except PlyforgeError:
            raise
        except Exception as error:
            raise ClusterError(
                f"An agent cannot be sent to the workers: {error}. Let it open files, locks and "
                "connections in start_game, not when it is made."
            ) from error
        keys = [(array.ctypes.data, array.nbytes) for array in buffers]
        self._stored = {key: self._stored[key] for key in keys if key in self._stored}
        for key, array in zip(keys, buffers, strict=True):
            if key not in self._stored:
                ref = call_with_timeout(ray.put, array, extra_seconds=array.nbytes / _DISK_SPEED)
                self._stored[key] = array, ref
        refs = tuple(self._stored[key][1] for key in keys)
        return TaskRefs(call_with_timeout(ray.put, pickled), refs)


def get_task(refs: TaskRefs, neighbours: int) -> Any:
    """On a worker, which is one of `neighbours` on its node."""
    pickled, *buffers = ray.get([refs.pickled, *refs.buffers])
    try:
        return pickle.loads(pickled, buffers=_copy_or_share(buffers, neighbours))
    except PlyforgeError:
        raise
    except Exception as error:
        raise ClusterError(
            f"A worker cannot load an agent: {type(error).__name__}: {error}. Install the "
            "libraries that it uses on every node."
        ) from error


def _copy_or_share(buffers: Sequence[U8], neighbours: int) -> list[U8]:
    """Copies on huge pages are faster, if there is room for each worker's. Otherwise all share."""
    size = sum(array.nbytes for array in buffers)
    if size * neighbours > _COPY_FRACTION * available_memory():
        return [_as_writable(array) for array in buffers]
    copies = [zeros(len(array), np.uint8) for array in buffers]
    for copy, array in zip(copies, buffers, strict=True):
        copy[:] = array
    return copies


def _as_writable(array: U8) -> U8:
    """Kernels only read it, but Numba would compile every kernel again for a read-only array."""
    memory = (ctypes.c_uint8 * len(array)).from_address(array.ctypes.data)
    vars(memory)["owner"] = array
    return np.frombuffer(memoryview(memory), np.uint8)


@contextlib.contextmanager
def _users_modules_by_value() -> Iterator[None]:
    """Send along the code that is not installed, since no disk is shared."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parents[2])]
    installed = tuple(folder + os.sep for folder in folders)
    registered = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in sys.modules.copy().items()  # Ray's threads import meanwhile
        if isinstance(module, ModuleType)
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not file.startswith(installed)
        and name == vars(module).get("__name__")
        and name not in registered
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
