"""What the fake paid services share: a key, pages to hand out, and switches for their failures."""

import re
import threading
from dataclasses import dataclass

from testkit.web import Reply, Site


@dataclass
class Page:
    html: str = ""
    status: int = 200
    # From here on, Context.dev only.
    final_url: str | None = None
    markdown: str = ""
    pdf: bytes = b""  # the original, of which `html` is a rendering
    product: dict | None = None  # in the service's own names
    values: dict | None = None  # the answer to a JSON Schema
    error: str | None = None  # every output fails with this code
    mapper_error: str | None = None  # only the product or JSON output does
    cache_age_ms: int = 0  # a hit, if the request's maxAgeMs allows that age
    partial: bool = False


class FakeProvider(Site):
    """It never fetches anything: a URL that is not in `pages` is a missing page.

    Switches: change `key` (a bad key), set `balance` to 0, set `concurrency`, `throttle(n)` for 429s,
    or append to `next_replies` to answer the next calls in any way at all.
    """

    prefix = ""

    def __init__(self, host="127.0.0.1", *, key="fake-key-0123456789"):
        super().__init__(host)
        self.key = key
        self.pages: dict[str, Page] = {}
        self.balance = 10**9
        self.spent = 0
        self.concurrency = 500
        self.latency_seconds = 0
        self.most_in_flight = 0
        self.next_replies: list[Reply] = []
        self._in_flight = 0
        self._lock = threading.RLock()
        self.handle("*", self._serve)

    def page(self, url, html="", **fields):
        self.pages[url] = Page(html, **fields)
        return self.pages[url]

    def throttle(self, times=1, retry_after=1):
        self.next_replies += [self.rate_limited(retry_after)] * times

    def charge(self, credits):
        self.balance -= credits
        self.spent += credits

    def _serve(self, request):
        with self._lock:
            if self.next_replies:
                return self.next_replies.pop(0)
            if refusal := self.check_key(request):
                return refusal
            if self._in_flight >= self.concurrency:
                return self.rate_limited(1)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        self.stopped.wait(self.latency_seconds)
        with self._lock:
            self._in_flight -= 1
            call = f"{request.method} {request.path.partition('?')[0]}"
            for (method, path), handler in self.routes().items():
                if match := re.fullmatch(f"{method} {self.prefix}{path}", call):
                    return handler(request, *match.groups())
        return Reply("no such route", 404)
