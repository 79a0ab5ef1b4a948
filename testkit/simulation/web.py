"""The web, in place of the pool of connections. All above that is real: robots.txt, gates and redirects."""

from contextlib import contextmanager
from typing import NamedTuple

import httpcore

ANSWER_SECONDS = 0.3  # assumed, for every site
_HTTP_CPU = 0.001  # assumed, for TLS and HTTP/1.1

_ROBOTS = b"User-agent: *\nDisallow: /basket\n"


class Answer(NamedTuple):
    body: bytes = b""
    status: int = 200
    content_type: bytes = b"text/html; charset=utf-8"
    encoding: bytes = b"identity"


class Web:
    def __init__(self, timeline):
        self.answer = lambda host, path: Answer(status=404)
        self.is_down = lambda host: None  # or "silent", or "failing"
        self._timeline = timeline

    @contextmanager
    def request(self, target, headers, deadline, body=None):
        timeline, left = self._timeline, deadline.left()
        timeline.wait(0, _HTTP_CPU)
        host, path = target.host, target.raw_path.decode()
        is_robots, is_down = path == "/robots.txt", self.is_down(host)
        timeline.process.usage.requests["robots.txt" if is_robots else "pages"] += 1
        if is_down == "silent" or left < ANSWER_SECONDS:
            timeline.sleep(left)
            raise TimeoutError
        if is_down:
            answer = Answer(status=503)
        else:
            answer = Answer(_ROBOTS, 200, b"text/plain") if is_robots else self.answer(host, path)
        fields = [
            (b"Content-Type", answer.content_type),
            (b"Content-Encoding", answer.encoding),
            (b"Content-Length", b"%d" % len(answer.body)),
        ]
        timeline.wait_until(timeline.time + ANSWER_SECONDS)
        response = httpcore.Response(answer.status, headers=fields, content=answer.body)
        timeline.resume()
        yield response
