"""Calls from a kernel back into Python, for a network that is not ours."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from plyforge.core.arrays import F64, Struct
from plyforge.core.errors import AgentError, quote
from plyforge.core.hooks import call

VALUES, POLICY = "value_batch", "policy_batch"  # the methods of such a network

_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p)


class Callback:
    """A kernel calls `address` on a struct, with `call_pointer`, and `answer` fills that in.

    Threads take turns. Run the kernel off the main thread, or a Ctrl-C could be lost in here.
    """

    def __init__(self, answer: Callable[[Struct], None], struct: np.dtype[Any]) -> None:
        errors: list[BaseException] = []
        lock, memory = threading.Lock(), ctypes.c_char * struct.itemsize

        def at_pointer(pointer: int) -> float:
            try:
                with lock:
                    if not errors:
                        answer(np.frombuffer(memoryview(memory.from_address(pointer)), struct)[0])
            except BaseException as error:  # it cannot pass through the kernel
                errors.append(error)
            return 0.0

        self._errors, self._function = errors, _PROTOTYPE(at_pointer)
        self._is_reported = False
        self.address = int(ctypes.cast(self._function, ctypes.c_void_p).value or 0)

    def check(self) -> None:
        for error in self._errors[:1]:
            self._is_reported = True
            raise error

    def recover(self) -> None:
        """Call Python again, once its last failure has been reported."""
        if self._is_reported:
            self._errors.clear()
            self._is_reported = False


def batch_answer(network: object, method: str, boards: Any, shape: tuple[int, ...]) -> F64:
    """Call the network, and check the shape of its answer."""
    answer, name = call(network, method, boards), f"{type(network).__name__}.{method}"
    try:
        values = np.asarray(answer).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError, RuntimeError) as error:
        raise AgentError(f"{name} returned no array of numbers: {quote(error, 200)}") from None
    if values.shape not in (shape, (*shape, 1)):
        raise AgentError(f"{name} returned the shape {values.shape}. It must be {shape}.")
    return values.reshape(shape)
