"""The browser's only way out: a SOCKS proxy on loopback, which connects only where the guard allows.

Chromium hands it names, so it is our resolver's checked address that each connection goes to.
"""

import selectors
import socket
import ssl
import threading
from contextlib import closing, suppress
from typing import cast

from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.connections import Connections
from sitefacts.fetch.deadlines import Deadline

MOST_BYTES = 100 * 2**20  # that one render may receive

Endpoint = tuple[str, int]

_SECONDS = 30  # to connect, and for each write
_ANNOUNCEMENT_SECONDS = 0.5  # a WebSocket's connection may get here before the news of it
_MOST_CONNECTIONS = 64
_PIECE = 2**16
_NO_LOGIN = b"\x05\x00"
_CONNECT_TO_NAME = b"\x05\x01\x00\x03"
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_TLS_HANDSHAKE = b"\x16"


class CheckingProxy:
    """Serves one tab, and only the hosts that its page's admitted requests name.

    That leaves no way out to what the browser does of its own accord, or behind the back of interception.
    """

    def __init__(self, connections: Connections) -> None:
        self.faults: dict[Endpoint, SourceFault] = {}  # why it did not connect
        self.received = 0
        self._connections = connections
        self._expected: set[Endpoint] = set()
        self._changed = threading.Condition()
        self._room = threading.Semaphore(_MOST_CONNECTIONS)
        self._is_closed = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._address = self._listener.getsockname()
        self.url = f"socks5://127.0.0.1:{self._address[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def expect(self, endpoint: Endpoint) -> None:
        with self._changed:
            self._expected.add(endpoint)
            self._changed.notify_all()

    def reset(self) -> None:
        """Forget a page."""
        self._expected, self.faults, self.received = set(), {}, 0

    def close(self) -> None:
        self._is_closed = True
        with suppress(OSError):
            socket.create_connection(self._address).close()  # wakes the acceptor, on every platform

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while not self._is_closed:
                client, _ = self._listener.accept()
                if self._room.acquire(blocking=False):
                    threading.Thread(target=self._serve, args=(client,), daemon=True).start()
                else:
                    client.close()

    def _serve(self, client: socket.socket) -> None:
        try:
            with client, suppress(OSError, UnicodeError):
                client.settimeout(_SECONDS)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                endpoint = _asked_for(client)
                with self._changed:
                    if not self._changed.wait_for(lambda: endpoint in self._expected, _ANNOUNCEMENT_SECONDS):
                        return
                client.sendall(_GRANTED)
                # The scheme decides which of the operator's proxies applies, and SOCKS does not tell it.
                first = client.recv(1, socket.MSG_PEEK)
                if first and (server := self._open("https" if first == _TLS_HANDSHAKE else "http", endpoint)):
                    with closing(server):
                        self._relay(client, server)
        finally:
            self._room.release()

    def _open(self, scheme: str, endpoint: Endpoint) -> socket.socket | None:
        try:
            return cast(socket.socket, self._connections.socket_to((scheme, *endpoint), Deadline(_SECONDS)))
        except SourceFault as fault:
            self.faults[endpoint] = fault
        except OSError as error:
            detail = f"{endpoint[0]}: {error.strerror or 'no answer in time'}"
            self.faults[endpoint] = SourceFault("connection_failed", detail, transient=True, blames_host=True)
        return None

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        with selectors.DefaultSelector() as sockets:
            sockets.register(client, selectors.EVENT_READ, server)
            sockets.register(server, selectors.EVENT_READ, client)
            while not self._is_closed and self.received <= MOST_BYTES:
                for ready, _ in sockets.select(_SECONDS):
                    source, destination = cast(socket.socket, ready.fileobj), ready.data
                    source.settimeout(0)
                    with suppress(BlockingIOError, ssl.SSLWantReadError):
                        if not (piece := source.recv(_PIECE)):
                            return
                        self.received += len(piece) if source is server else 0
                        destination.settimeout(_SECONDS)
                        destination.sendall(piece)


def _asked_for(client: socket.socket) -> Endpoint:
    """The client's half of RFC 1928. Chromium gives even an address as a name."""
    _read(client, _read(client, 2)[1])
    client.sendall(_NO_LOGIN)
    if _read(client, len(_CONNECT_TO_NAME)) != _CONNECT_TO_NAME:
        raise ConnectionError
    host = _read(client, _read(client, 1)[0]).decode("ascii")
    return host.strip("[]"), int.from_bytes(_read(client, 2))


def _read(client: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (piece := client.recv(size - len(data))):
            raise ConnectionError
        data += piece
    return data
