"""Ports on loopback, taken before anything slow is started."""

import socket

from graphcore.errors import ServiceError

LOOPBACK = "127.0.0.1"


def listen(port: int, option: str) -> socket.socket:
    """Port 0 is any free one. `option` is how the user chooses another."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise ServiceError(f"Port {port} cannot be used ({reason}); choose another with {option}.") from None
    # Connections inherit this. Without it each small answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}"
