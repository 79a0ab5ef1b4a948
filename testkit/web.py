"""A small keep-alive HTTP/1.1 server on loopback."""

import contextlib
import json
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl


@dataclass
class Received:
    method: str
    path: str  # with its query
    headers: Message  # names in any case
    body: bytes
    time: float  # time.monotonic()
    client_port: int  # the same for requests that shared a connection

    @property
    def query(self):
        return dict(parse_qsl(self.path.partition("?")[2]))

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict[str, str | list[str]] = field(default_factory=dict)
    # Instead of all the above: pieces written to the socket as they come. The connection then closes.
    raw: Iterable[bytes] | None = None

    @classmethod
    def json(cls, value, status=200, headers=None):
        return cls(json.dumps(value), status, {"Content-Type": "application/json", **(headers or {})})


class Site:
    """`with Site() as site:` then `site.serve("/p", html)` and fetch `site.url("/p")`.

    A route matches the path with its query, else the path alone; the route "*" takes all the rest.
    """

    def __init__(self, host="127.0.0.1", *, port=0, tls: ssl.SSLContext | None = None):
        self.host = host
        self.requests: list[Received] = []
        self.stopped = threading.Event()  # a handler that stalls waits on this
        self._tls = tls
        self._routes = {}
        self._connections = set()
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listener = socket.create_server((host, port), family=family, backlog=256)
        self.port = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        # A last connection wakes the acceptor, on every platform.
        socket.create_connection((self.host, self.port)).close()
        self._acceptor.join()
        self._listener.close()
        self.drop_connections()

    def url(self, path="/"):
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self._tls else 'http'}://{host}:{self.port}{path}"

    def serve(self, path, body, status=200, headers=None):
        reply = Reply(body, status, headers or {})
        self.handle(path, lambda _: reply)

    def handle(self, path, handler: Callable[[Received], Reply]):
        self._routes[path] = handler

    def drop_connections(self):
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, request: Received) -> Reply:
        self.requests.append(request)
        for route in (request.path, request.path.partition("?")[0], "*"):
            if route in self._routes:
                return self._routes[route](request)
        return Reply("<h1>Not found</h1>", 404)

    def _accept(self):
        while True:
            connection, address = self._listener.accept()
            if self.stopped.is_set():
                connection.close()
                return
            threading.Thread(target=self._converse, args=(connection, address), daemon=True).start()

    def _converse(self, connection, address):
        with contextlib.suppress(OSError):  # clients may hang up at any moment
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            self._connections.add(connection)
            _Handler(connection, address, self)
        self._connections.discard(connection)
        connection.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Received(
            self.command, self.path, self.headers, body, time.monotonic(), self.client_address[1]
        )
        reply = self.server.answer(request)
        if reply.raw is None:
            self.wfile.write(self.serialise(reply))
            return
        self.close_connection = True
        for piece in reply.raw:
            self.wfile.write(piece)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

    def serialise(self, reply):
        is_text = isinstance(reply.body, str)
        body = reply.body.encode() if is_text else reply.body
        headers = {
            "Content-Type": "text/html; charset=utf-8" if is_text else "text/html",
            "Content-Length": str(len(body)),
            **{name.title(): value for name, value in reply.headers.items()},
        }
        lines = [f"HTTP/1.1 {reply.status} {self.responses.get(reply.status, ['Unknown'])[0]}"]
        for name, values in headers.items():
            lines += [f"{name}: {value}" for value in (values if isinstance(values, list) else [values])]
        if self.command == "HEAD" or reply.status in (204, 304):
            body = b""
        return "\r\n".join([*lines, "", ""]).encode() + body

    def log_message(self, *_):
        pass
