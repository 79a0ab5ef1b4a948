"""A page's requests, and which of them it still lacks an answer to.

A slow request for the price and a long poll look alike on the wire, so each is weighed by its address.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import parse_qsl, urlsplit

from sitefacts.browser.orders import Lack
from sitefacts.domain.clock import HOUR
from sitefacts.domain.urls import host_of, masked
from sitefacts.fetch.guard import is_address

GRACE_SECONDS = 2.0  # for which any request is waited for, once it is sent
PATIENCE_SECONDS = 10.0  # and one of unknown purpose, and for a timer

DATA_KINDS = ("xhr", "fetch", "websocket")
_CODE_KINDS = ("script", "stylesheet")
_POLLS_THAT_COUNT = 2
_HEARTBEAT_REQUESTS = 4
_HEARTBEAT_SECONDS = 0.5  # requests that start closer together are a batch
_SHORTEST_ID = 3
_BODY_CHARS = 4000

_VALUES = re.compile(
    r"pric|preis|prix|prezz|precio|prijs|\bpris|offer|quote|stock|inventor|availab|product|produkt|artikel"
    r"|variant|\bskus?\b|catalog|\bitems?\b|graphql"
)
_BESIDE_THE_POINT = re.compile(
    r"/(?:analytics|beacons?|collect|track(?:ing)?|telemetry|metrics|rum|logs?|pixel|ping|heartbeat|consent"
    r"|(?:long[-_]?)?poll(?:ing)?|notifications|chat|socket\.io|sockjs|cdn-cgi)(?:[/.]|$)"
)
_EXTRAS = re.compile(r"recommend|related|review|rating|wishlist")
_OF_THE_VISITOR = re.compile(r"\b(?:me|user|account|customer|session|auth|profile|cart|basket)s?\b")
_LOOKS_LIKE_DATA = re.compile(r"\b(?:api|json|data)\b")
_NUMBER = re.compile(r"\d+")
_TIME_OR_CHANCE = re.compile(r"\b(\d{10})(?:\d{3})?\b|\b0\.\d{6,}")
_COMPANY_DOMAINS = {"co", "com", "net", "org"}  # as in shop.co.uk


class Weight(Enum):
    ESSENTIAL = auto()  # the page is not read without it
    UNKNOWN = auto()  # it is after a wait, if the price that it shows came in another answer
    INCIDENTAL = auto()


@dataclass(eq=False)
class Entry:
    url: str
    kind: str
    weight: Weight
    question: str  # the same for requests that ask the same
    is_own: bool  # it goes to the page's own site
    is_first_repeat: bool = False  # it asks again what was answered, as a page does to replace a cached value
    began: float = field(default_factory=time.monotonic)
    status: int | None = None
    is_open: bool = True
    failure: Lack | None = None

    @property
    def shape(self) -> str:
        """The same for the requests of a heartbeat."""
        address, _, rest = self.question.partition("?")
        return address if self.weight is Weight.INCIDENTAL else f"{address}?{_NUMBER.sub('', rest)}"


class Ledger:
    """Of one document."""

    def __init__(self, page_url: str) -> None:
        self.entries: dict[object, Entry] = {}
        self.sent_at: dict[str, float] = {}  # by URL: a data request may have waited for the host's pace
        self.news = 0  # counts the answers and requests that may change the page
        self._site = _site_of(page_url)
        page = urlsplit(page_url.lower())
        names = [*page.path.strip("/").split("/")[-1:], *(value for _, value in parse_qsl(page.query))]
        ids = (name.removesuffix(".html") for name in names)
        self._ids = {name for name in ids if len(name) >= _SHORTEST_ID or name.isdecimal()}
        self._answered: set[str] = set()  # questions
        self._answered_shapes: set[str] = set()
        self._asked: Counter[str] = Counter()
        self._starts: dict[str, list[float]] = defaultdict(list)  # by shape

    def begin(self, key: object, url: str, kind: str, body: str = "") -> None:
        if kind in DATA_KINDS + _CODE_KINDS and url.startswith(("http", "ws")):
            entry = self.entries[key] = self._entry(url, kind, body)
            if entry.question in self._answered and entry.weight is not Weight.INCIDENTAL:
                entry.is_first_repeat = self._asked[entry.question] == 1
            self._starts[entry.shape].append(entry.began)
            self._asked[entry.question] += 1
            self.news += self._is_news(entry)

    def end(self, key: object, failure: Lack | None = None) -> None:
        if (entry := self.entries.get(key)) and entry.is_open:
            self.news += self._is_news(entry)
            entry.is_open, entry.failure = False, failure
            if failure is None:
                self._answered.add(entry.question)
                self._answered_shapes.add(entry.shape)

    def start_afresh(self) -> None:
        """Forget the requests so far. After a click, the page may ask for new data in the same words."""
        self.entries.clear()
        self._answered.clear()
        self._answered_shapes.clear()
        self._asked.clear()
        self._starts.clear()

    def is_needless(self, url: str, body: str) -> bool:
        """Whether it is a heartbeat that has been answered, and keeps asking the very same."""
        entry = self._entry(url, "fetch", body)
        is_repeat = entry.question in self._answered and self._asked[entry.question] >= _HEARTBEAT_REQUESTS
        return is_repeat and entry.weight is not Weight.ESSENTIAL

    def can_wait(self, url: str, body: str) -> bool:
        """Whether the page's other data requests go before this one."""
        entry = self._entry(url, "fetch", body)
        return entry.weight is Weight.INCIDENTAL or self._is_routine(entry)

    def is_busy(self) -> bool:
        """Whether a request is open that must be waited for, whatever the page shows."""
        return any(
            entry.weight is Weight.ESSENTIAL or self._age(entry) < GRACE_SECONDS for entry in self._open()
        )

    def has_hope(self) -> bool:
        """Whether a request of unknown purpose may yet be answered."""
        return any(
            entry.weight is Weight.UNKNOWN and self._age(entry) < PATIENCE_SECONDS for entry in self._open()
        )

    def awaited(self, long_polls: set[str]) -> Lack | None:
        """An open request that may yet replace the price, even one that another answer has brought.

        One that other pages have asked in the same words, and left open, is not about this page.
        """
        for entry in self.entries.values():
            is_pending = entry.is_open and self._age(entry) < PATIENCE_SECONDS
            if is_pending and entry.question not in long_polls and self._may_replace_values(entry):
                return Lack(f"{_named(entry)} was still unanswered.", False, is_open=True)
        return None

    def long_polls(self) -> set[str]:
        """The questions that have outlasted the wait for them."""
        return {entry.question for entry in self._open() if self._age(entry) >= PATIENCE_SECONDS}

    def lack(self, weight: Weight) -> Lack | None:
        """The first request of this weight that has failed, or else is still open."""
        for entry in self.entries.values():
            if entry.weight is weight and entry.failure and self._is_missed(entry):
                return Lack(f"{_named(entry)} failed: {entry.failure.detail}", entry.failure.transient)
        for entry in self._open():
            if entry.weight is weight and (entry.is_own or entry.kind in DATA_KINDS):
                return Lack(
                    f"{_named(entry)} was still unanswered.", weight is Weight.ESSENTIAL, is_open=True
                )
        return None

    def answers(self) -> list[object]:
        """The keys of the data requests that were answered."""
        return [
            key
            for key, entry in self.entries.items()
            if entry.kind in DATA_KINDS and not entry.is_open and entry.failure is None
        ]

    def _open(self) -> Iterator[Entry]:
        return (entry for entry in self.entries.values() if entry.is_open and not self._is_routine(entry))

    def _age(self, entry: Entry) -> float:
        now = time.monotonic()
        is_paced = entry.kind in DATA_KINDS and entry.weight is not Weight.INCIDENTAL
        return now - (self.sent_at.get(entry.url, now) if is_paced else entry.began)

    def _is_news(self, entry: Entry) -> bool:
        return entry.is_first_repeat or not self._is_routine(entry)

    def _may_replace_values(self, entry: Entry) -> bool:
        if entry.weight is Weight.INCIDENTAL or not (entry.is_own or entry.kind in DATA_KINDS):
            return False
        # A long poll that has been answered goes on with another number, and would be waited for each time.
        is_next_poll = (
            entry.shape in self._answered_shapes and len(self._starts[entry.shape]) > _POLLS_THAT_COUNT
        )
        return self._is_news(entry) and not is_next_poll

    def _is_routine(self, entry: Entry) -> bool:
        """Whether it only asks again, as a poll or a heartbeat does."""
        if entry.question in self._answered:
            return True
        starts = self._starts.get(entry.shape, [])
        if entry.weight is Weight.INCIDENTAL:
            return len(starts) > 1
        is_steady = len(starts) >= _HEARTBEAT_REQUESTS and starts[-1] - starts[0] > _HEARTBEAT_SECONDS
        return is_steady and entry.weight is Weight.UNKNOWN

    def _is_missed(self, entry: Entry) -> bool:
        """Whether the failure may have cost the page its values. Many requests fail for every visitor."""
        if entry.question in self._answered:
            return False
        if entry.weight is Weight.ESSENTIAL:
            return True
        address = entry.url.lower().partition("?")[0]
        if not entry.is_own:
            return entry.kind in DATA_KINDS and _LOOKS_LIKE_DATA.search(address) is not None
        is_for_everyone = entry.status is not None and 400 <= entry.status < 500
        is_harmless = entry.kind == "stylesheet" or _OF_THE_VISITOR.search(urlsplit(address).path)
        return not (is_for_everyone and is_harmless)

    def _entry(self, url: str, kind: str, body: str) -> Entry:
        is_own = _site_of(url) == self._site
        question = _TIME_OR_CHANCE.sub(_unless_cache_buster, f"{url}{'' if '?' in url else '?'} {body}")
        weight = self._weigh(url, body[:_BODY_CHARS], is_own) if kind in DATA_KINDS else Weight.UNKNOWN
        return Entry(url, kind, weight, question, is_own)

    def _weigh(self, url: str, body: str, is_own: bool) -> Weight:
        """Trackers quote the page and its price in queries and bodies, so the path has the first word."""
        parts = urlsplit(url.lower())
        path = "/".join(step for step in parts.path.split("/") if step not in self._ids)
        if _VALUES.search(path) and not _EXTRAS.search(path):
            return Weight.ESSENTIAL
        if _BESIDE_THE_POINT.search(path):
            return Weight.INCIDENTAL
        if _EXTRAS.search(path):
            return Weight.UNKNOWN
        names_the_page = path != parts.path or any(value in self._ids for _, value in parse_qsl(parts.query))
        asks_for_values = _VALUES.search(f"{parts.query} {body.lower()}")
        return Weight.ESSENTIAL if is_own and (names_the_page or asks_for_values) else Weight.UNKNOWN


def _unless_cache_buster(number: re.Match[str]) -> str:
    """A random fraction is one, and so is the present time."""
    return number[0] if number[1] and abs(int(number[1]) - time.time()) > HOUR else ""


def _named(entry: Entry) -> str:
    return f"The page's request for {masked(entry.url)[:200]}"


def _site_of(url: str) -> str:
    """The host without its subdomains, such as api."""
    host = host_of(url)
    if is_address(host):
        return host
    labels = host.split(".")
    return ".".join(labels[-3 if len(labels) > 2 and labels[-2] in _COMPANY_DOMAINS else -2 :])
