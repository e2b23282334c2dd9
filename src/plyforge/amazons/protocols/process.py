"""Another program on pipes. Whatever it does, it cannot block us or fill our memory."""

import contextlib
import io
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import IO, Any, cast

import psutil

from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.units import format_bytes

_MAX_OUTPUT = 1 << 20  # in reply to one message
_KEPT_ERRORS = 2048
_MOST_PIECES = 1000  # of standard error, that wait to be read
_CLOSING_SECONDS = 0.2
# In a process group of its own, a program gets no Ctrl-C and can be killed with its children.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


class Forfeit(AgentError):
    """A program lost its game by failing. The message says how."""


class Process:
    """Threads serve the pipes, as Windows cannot poll them.

    Unless it is read `by_line`, its output comes in pieces as it arrives; and so does its standard
    error, for as long as it writes nothing else.
    """

    def __init__(self, command: Sequence[str], folder: str, by_line: bool = True) -> None:
        pipe, self._by_line, self._has_printed = subprocess.PIPE, by_line, False
        if not os.path.isdir(folder):
            raise InputError(
                f"Cannot run {command[0]} in {folder}, which is missing on {socket.gethostname()}. "
                "Start from a folder that every node has."
            )
        try:
            self._child = subprocess.Popen(
                command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, **_OWN_GROUP
            )
        except OSError as error:
            raise InputError(
                f"Cannot run {command[0]}: {error.strerror}. If it is a script, put its "
                "interpreter first, as in cmd=python bot.py."
            ) from error
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._output: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._output_bytes = 0
        self._errors = b""
        self._ending = threading.Lock()
        self._threads = [
            threading.Thread(target=job, daemon=True)
            for job in (self._write, self._read, self._read_errors)
        ]
        for thread in self._threads:
            thread.start()

    def send(self, lines: Sequence[str]) -> None:
        if self._output_bytes <= _MAX_OUTPUT:
            self._output_bytes = 0
        self._input.put("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))

    def close_input(self) -> None:
        self._input.put(None)

    def receive(self, deadline: float) -> str:
        """The next line or piece of output, if it comes by `deadline` on `time.perf_counter`."""
        try:
            wait = min(max(deadline - time.perf_counter(), 0), threading.TIMEOUT_MAX)
            line = self._output.get(timeout=wait)
        except queue.Empty:
            raise Forfeit("It ran out of time.") from None
        if line is not None:
            return line
        self._output.put(None)
        self.end()
        if self._output_bytes > _MAX_OUTPUT:
            raise Forfeit(f"It printed over {format_bytes(_MAX_OUTPUT)} in one turn.")
        last_line = self._errors.decode(errors="replace").strip().rpartition("\n")[2]
        said = f"Its last message was {quote(last_line, 200)}." if last_line else ""
        raise Forfeit(f"It ended without an answer, with status {self._child.returncode}.", said)

    def end(self) -> None:
        """Kill the program and its descendants. Any thread may call this, and more than once."""
        with self._ending:
            # Only this method reaps it, so until then its pid cannot be reused.
            if self._child.returncode is not None:
                return
            family: list[psutil.Process] = []
            with contextlib.suppress(psutil.Error):
                family.append(psutil.Process(self._child.pid))
                family += family[0].children(recursive=True)
            if hasattr(os, "killpg"):
                with contextlib.suppress(OSError):
                    os.killpg(self._child.pid, signal.SIGKILL)
            for member in family:
                with contextlib.suppress(psutil.Error):
                    member.kill()
            self._child.wait()
            self.close_input()
            for thread in self._threads:
                thread.join(_CLOSING_SECONDS)

    def _write(self) -> None:
        with contextlib.suppress(OSError), cast(IO[bytes], self._child.stdin) as pipe:
            while (data := self._input.get()) is not None:
                pipe.write(data)
                pipe.flush()

    def _read(self) -> None:
        with cast(io.BufferedReader, self._child.stdout) as pipe:
            while data := (pipe.readline if self._by_line else pipe.read1)(_MAX_OUTPUT + 1):
                self._output_bytes, self._has_printed = self._output_bytes + len(data), True
                if self._output_bytes > _MAX_OUTPUT:
                    break
                text = data.decode("utf-8-sig", "surrogateescape")
                self._output.put(text.rstrip("\r\n") if self._by_line else text)
        self._output.put(None)

    def _read_errors(self) -> None:
        with cast(io.BufferedReader, self._child.stderr) as pipe:
            while data := pipe.read1():
                self._errors = (self._errors + data)[-_KEPT_ERRORS:]
                if not (self._by_line or self._has_printed) and self._output.qsize() < _MOST_PIECES:
                    self._output.put(data.decode("latin-1"))
