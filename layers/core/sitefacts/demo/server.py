"""A web server on loopback whose pages can be swapped between runs."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

from sitefacts.api import SitefactsError


class Answer(NamedTuple):
    body: bytes
    status: int = 200
    content_type: str = "text/html; charset=utf-8"

    def edited(self, old: str, new: str) -> Self:
        return self._replace(body=self.body.replace(old.encode(), new.encode()))


@contextmanager
def serving(
    pages: dict[str, Answer], port: int = 0, on_post: Callable[[bytes], object] = lambda body: None
) -> Iterator[str]:
    """Gives the server's address. It answers by path from `pages`, as that stands at each request.

    `on_post` gets the body of each POST, so that the server can stand in for an alert's receiver.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            answer = pages.get(self.path, Answer(b"Not found", 404))
            etag = f'"{hashlib.sha256(answer.body).hexdigest()[:16]}"'
            if answer.status == 200 and self.headers["If-None-Match"] == etag:
                answer = Answer(b"", 304)
            self.send_response(answer.status)
            self.send_header("Content-Type", answer.content_type)
            self.send_header("Content-Length", str(len(answer.body)))
            self.send_header("ETag", etag)
            self.end_headers()
            self.wfile.write(answer.body)

        def do_POST(self) -> None:
            on_post(self.rfile.read(int(self.headers["Content-Length"] or 0)))
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise SitefactsError(
            f"Cannot listen on port {port}: {error.strerror}. Give another --port."
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
