"""The server's socket. It is opened first, so that a busy port is reported before any loading."""

import errno
import ipaddress
import os
import socket

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, ResourceError, quote


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    port = whole_number("--port", port, 0, 65535)
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(
            f"{quote(host)} is not an address of this machine. Give one such as 127.0.0.1."
        ) from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ResourceError(
                f"Port {port} is in use, perhaps by another `plyforge serve`. Stop that program, "
                "or give another --port; --port 0 takes any free one."
            ) from None
        raise ResourceError(
            f"Cannot listen on {quote(host)}, port {port}: {os.strerror(error.errno or 0)}. "
            "Give another --host or --port."
        ) from None
    # Connections inherit it. Without it, Nagle's algorithm delays each response by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_exposed(listener: socket.socket) -> bool:
    """Whether other machines may be able to reach it."""
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    """The server's URL for a browser on this machine."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
