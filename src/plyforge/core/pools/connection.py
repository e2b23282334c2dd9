"""Reaching a Ray cluster, or starting one on this machine. Ray itself would wait for minutes."""

import atexit
import contextlib
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

import ray

from plyforge.core.errors import ClusterError, InputError, quote
from plyforge.core.notices import notify
from plyforge.core.pools import head

# Set once a dead cluster has left threads inside Ray, which would crash an ordinary exit.
is_stuck = threading.Event()

_CONNECT_SECONDS = 5.0
_ADDRESS = re.compile(r"(?:\[([\da-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})")
_FIX = "Check the address with `ray status`, or give --ray local to use this machine."
_PROBE = """
import os, sys, ray
try:
    ray.init(sys.argv[1], log_to_driver=False)
except Exception as error:
    print(" ".join(str(error).split()) or repr(error), flush=True)
    os._exit(1)
ray.shutdown()
"""


@contextlib.contextmanager
def local_cluster(num_cpus: int) -> Iterator[int]:
    """Start Ray on loopback only, with no usage reports. Yields its number of CPUs."""
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            notify("Starting Ray on this machine.")
            with (
                mock.patch.dict(os.environ, quiet),
                mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
                # Even with the dashboard and the reports off, this server would start, and ask
                # the clouds' metadata addresses where it runs. Nothing else needs it.
                mock.patch("ray._private.services.start_api_server", return_value=(None, None)),
            ):
                stack.enter_context(_session("local", num_cpus=num_cpus, include_dashboard=False))
        yield _num_cpus()


@contextlib.contextmanager
def connected(address: str) -> Iterator[int]:
    """Yields the cluster's number of CPUs. An existing connection is used, and left open."""
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            if address != "auto":
                _check_port(address)
            _probe(address)
            stack.enter_context(_session(address))
        yield _num_cpus()


@contextlib.contextmanager
def _session(address: str, **options: Any) -> Iterator[None]:
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        try:
            # What workers print must not reach standard output, which may be JSON.
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:
            raise ClusterError(f"Cannot start Ray on {address}: {error}") from error
        finally:
            if on_sigterm is not None and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own would exit without saving
        yield
    finally:
        if head.all_calls_returned() or address == "local":
            ray.shutdown()
        else:
            atexit.unregister(ray.shutdown)
            is_stuck.set()


def _num_cpus() -> int:
    if (num_cpus := int(head.call_with_timeout(ray.cluster_resources).get("CPU", 0))) < 1:
        raise ClusterError("The Ray cluster has no CPUs. Add a node with `ray start --address`.")
    return num_cpus


def _check_port(address: str) -> None:
    """Fail at once if nothing listens at the address."""
    match = _ADDRESS.fullmatch(address)
    if match is None or not 0 < int(match[3]) < 2**16:
        raise InputError(
            f"{quote(address)} is not a Ray address. Give local, auto, or the head's HOST:PORT; "
            "its port is usually 6379. This machine must be one of the cluster's nodes."
        )
    try:
        socket.create_connection((match[1] or match[2], int(match[3])), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ClusterError(f"No Ray cluster answers at {address} ({cause}). {_FIX}") from None


def _probe(address: str) -> None:
    """Connect from another process first, since `ray.init` cannot be cancelled."""
    command = [sys.executable, "-P", "-c", _PROBE, address]
    try:
        probe = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=head.TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise ClusterError(
            f"No Ray cluster answered at {address} within {head.TIMEOUT_SECONDS:.0f} s. This "
            f"machine must be one of its nodes. {_FIX}"
        ) from None
    if probe.returncode:
        cause = (probe.stdout.strip() or probe.stderr.strip()).rpartition("\n")[2].rstrip(".")
        raise ClusterError(f"Cannot join the Ray cluster at {address}: {cause}. {_FIX}")
