"""Many loopback hosts in one lean process, so that serving takes little of the CPU being measured."""

import asyncio
import multiprocessing
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Answer(NamedTuple):
    gzipped: bytes | None  # None: 404
    etag: bytes | None = None
    delay: float = 0


class Hosts(NamedTuple):
    origins: list[str]
    pages_sent: "multiprocessing.sharedctypes.Synchronized"  # counts 304s too, but not robots.txt
    not_modified: "multiprocessing.sharedctypes.Synchronized"  # the 304s


class _Connection(asyncio.Protocol):
    def __init__(self, answer: Callable[[str], Answer], hosts: Hosts) -> None:
        self.answer, self.hosts, self.unread = answer, hosts, b""

    def connection_made(self, transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        *requests, self.unread = (self.unread + data).split(b"\r\n\r\n")
        for request in requests:
            path = request.split(b" ", 2)[1].decode()
            answer = Answer(None) if path == "/robots.txt" else self.answer(path)
            self.hosts.pages_sent.value += path != "/robots.txt"
            if answer.delay:
                asyncio.get_running_loop().call_later(answer.delay, self.send, request, answer)
            else:
                self.send(request, answer)

    def send(self, request: bytes, answer: Answer) -> None:
        if answer.gzipped is None:
            reply = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        elif answer.etag and answer.etag in request:
            self.hosts.not_modified.value += 1
            reply = b"HTTP/1.1 304 Not Modified\r\nETag: %s\r\n\r\n" % answer.etag
        else:
            head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\n"
            etag = b"ETag: %s\r\n" % answer.etag if answer.etag else b""
            reply = b"%s%sContent-Length: %d\r\n\r\n%s" % (head, etag, len(answer.gzipped), answer.gzipped)
        if not self.transport.is_closing():
            self.transport.write(reply)


@contextmanager
def serving(count: int, answer: Callable[[str], Answer]) -> Iterator[Hosts]:
    listeners = [
        socket.create_server((f"127.0.{1 + n // 250}.{1 + n % 250}", 0), backlog=512) for n in range(count)
    ]
    origins = ["http://{}:{}".format(*listener.getsockname()) for listener in listeners]
    context = multiprocessing.get_context("fork")
    hosts = Hosts(origins, context.Value("q", 0, lock=False), context.Value("q", 0, lock=False))

    async def serve() -> None:
        for listener in listeners:
            await asyncio.get_running_loop().create_server(lambda: _Connection(answer, hosts), sock=listener)
        await asyncio.Event().wait()

    process = context.Process(target=lambda: asyncio.run(serve()), daemon=True)
    process.start()
    try:
        yield hosts
    finally:
        process.kill()
        process.join()
        for listener in listeners:
            listener.close()
