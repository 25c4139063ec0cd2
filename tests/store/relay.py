"""A line to a server on loopback that can be cut."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, uri):
        self.down = False
        self._cue = None
        self._meanwhile = None
        self._server = (urlsplit(uri).hostname, urlsplit(uri).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_answer_to(self, cue, meanwhile):
        """The next request with those bytes gets through. Then `meanwhile` runs, and the line is cut."""
        self._cue, self._meanwhile = cue, meanwhile

    def close(self):
        _cut(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._server)
                muted = threading.Event()
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._pass_on, args=(*ends, muted), daemon=True).start()

    def _pass_on(self, source, sink, muted):
        with suppress(OSError):
            while (data := source.recv(2**20)) and not self.down:
                if self._cue and self._cue in data:
                    self._cue = None
                    muted.set()
                    sink.sendall(data)
                    self._meanwhile()
                    break
                if not muted.is_set():
                    sink.sendall(data)
        _cut(source)
        _cut(sink)


def _cut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
