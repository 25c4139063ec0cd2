"""A TCP forwarder on loopback: a load balancer, or a cable that can be pulled."""

import socket
from contextlib import suppress
from threading import Event, Thread


class Forwarder:
    def __init__(self, target=None):
        self._target = target
        self._open = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.flowing = Event()
        """While it is clear, connections stay open and carry nothing."""
        self.flowing.set()
        Thread(target=self._accept, daemon=True).start()

    def point_to(self, port):
        """Every open connection is cut. With None, so is each new one."""
        self._target = port
        while self._open:
            _cut(self._open.pop())

    def close(self):
        self.point_to(None)
        self.flowing.set()
        _cut(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.socket()
                if self._target is None or far.connect_ex(("127.0.0.1", self._target)):
                    _cut(near, far)
                    continue
                self._open += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, destination):
        with suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                destination.sendall(data)
        _cut(source, destination)


def _cut(*connections):
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
        connection.close()
