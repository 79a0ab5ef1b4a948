"""Polite fetching: each hop of a request obeys its host's robots.txt, pace and circuit breaker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Self

from msgspec.structs import replace

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import RobotsCopy, is_ahead
from sitefacts.domain.retrieval import Request, Response, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.fetch.direct import HttpClient
from sitefacts.fetch.guard import Guard, Resolver, system_resolver
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.fetch.robots import Robots, robots_text, robots_url
from sitefacts.fetch.statuses import status_fault
from sitefacts.pipeline.core.throttle import PATIENCE, Turn, change_gate, read_gate
from sitefacts.settings.dataset import Settings
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.store import Store

_REDIRECT_PATIENCE = 30.0  # in all. Giving up halfway would only repeat the hops already made.
_ROBOTS_PATIENCE = 3.0
_CACHED_ROBOTS = 5000


class FetchSession:
    """What a process keeps between visits: connections and parsed robots.txt files."""

    def __init__(self, resolve: Resolver = system_resolver) -> None:
        self._resolve = resolve
        self._clients: dict[tuple[str, ...], HttpClient] = {}
        self.robots: dict[str, tuple[float, Robots]] = {}

    def client(self, allow_networks: Sequence[str]) -> HttpClient:
        networks = tuple(allow_networks)
        if networks not in self._clients:
            self._clients[networks] = HttpClient(Guard(networks, self._resolve))
        return self._clients[networks]


class Visit:
    """One attempt's requests. Each may raise Deferred. Leaving the block tells the breaker how it went."""

    def __init__(
        self,
        store: Store,
        session: FetchSession,
        settings: Settings,
        holder: str,
        requested_at: float,
        *,
        is_retry: bool = False,
    ) -> None:
        self.clock = store.clock
        # Set once a request was made that giving up would waste. Later ones wait longer for their turn.
        self.under_way = False
        self._is_retry = is_retry
        self._store = store
        self._session = session
        self._settings = settings
        self._holder = holder
        # Each run sees robots.txt as it is now, and a long one looks again daily.
        now = store.clock.now()
        self._robots_since = now - HOUR if requested_at > now else max(requested_at, now - DAY)
        self._hosts: set[str] = set()  # those whose robots.txt it has asked about
        self._client = session.client(settings.fetch.allow_networks)
        self._patience = _REDIRECT_PATIENCE
        self._turn: Turn | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._finish(error.reason if isinstance(error, SourceFault) and error.blames_host else None)

    def fetch(self, request: Request, check: Callable[[str], None] = lambda _: None) -> Response:
        """`check` sees each hop's URL first, and may raise."""

        def allowed(url: str) -> None:
            check(url)
            if not self.robots(url).allows(url):
                raise SourceFault("robots_denied", "The site's robots.txt forbids this page.")

        return self._fetch(request, allowed)

    def _fetch(self, request: Request, check: Callable[[str], None], *, for_robots: bool = False) -> Response:
        hops = 0

        def permit(url: str) -> AbstractContextManager[None]:
            nonlocal hops
            held.close()
            hops += 1
            self.under_way |= hops > 1  # before the check, which may fetch the new origin's robots.txt
            check(url)
            held.enter_context(self.turn(url, for_robots=for_robots))
            return nullcontext()

        # The last hop's slot is held until its answer is heeded, or a waiting request would take it first.
        with ExitStack() as held:
            response = self._client.fetch(request, permit=permit)
            self.heed(response)
        return response

    @contextmanager
    def turn(self, url: str, *, for_robots: bool = False) -> Iterator[None]:
        host, clock, under_way = host_of(url), self.clock, self.under_way
        if self._turn is None or self._turn.name != host:
            self._finish()
            self._turn = Turn(self._store, host, self._settings.site(host).pace, self._holder)
        patience, asked_at = self._patience if under_way else PATIENCE, clock.now()
        seconds = self._settings.fetch.timeout_seconds + 30
        with self._turn.taken(seconds, patience=patience, insist=under_way, for_robots=for_robots):
            self._patience -= (clock.now() - asked_at) * under_way
            yield

    def heed(self, response: Response) -> None:
        """A host that asks us to slow down is heard by every worker. Call it during the turn."""
        asked = response.status == 429 or (response.status == 503 and response.retry_after is not None)
        if asked and self._turn:
            self._turn.back_off(response.retry_after, status_fault(response.status or 0).reason)

    def _finish(self, host_fault: str | None = None) -> None:
        if self._turn:
            if host_fault:
                self._turn.failed(host_fault, again=self._is_retry)
            else:
                self._turn.succeeded()
            self._turn = None

    def robots(self, url: str) -> Robots:
        address, cache = robots_url(url), self._session.robots
        self._check_delay(host_of(url))
        cached = cache.get(address)
        if cached is None or not self._is_current(cached[0]):
            if len(cache) >= _CACHED_ROBOTS:
                cache.clear()
            cached = cache[address] = self._stored_robots(address) or self._fetch_robots(address)
        return cached[1]

    def _check_delay(self, host: str) -> None:
        """No copy will do while the host's crawl delay is in doubt."""
        if host not in self._hosts:
            self._hosts.add(host)
            if read_gate(self._store, host).doubts_delay(self.clock.now()):
                self._robots_since = self.clock.now()

    def _is_current(self, read_at: float) -> bool:
        return read_at >= self._robots_since and not is_ahead(read_at, self.clock.now())

    def _stored_robots(self, address: str) -> tuple[float, Robots] | None:
        """The store's copy, or None once this visit is the one to fetch it."""
        copies, name, clock = self._store.robots(), digest(address), self._store.clock
        while True:
            stored, now = copies.get(name), clock.now()
            if stored and stored.value.stored and self._is_current(stored.value.at):
                return stored.value.at, Robots(self._store.blobs.get(f"{Folder.ROBOTS}/{name}.txt").decode())
            if stored and not stored.value.stored and abs(now - stored.value.at) < _ROBOTS_PATIENCE:
                clock.sleep(0.02)
                continue
            try:
                self._store.table.commit([copies.replace(name, stored, RobotsCopy(now, stored=False))])
            except Conflict:
                continue
            return None

    def _fetch_robots(self, address: str) -> tuple[float, Robots]:
        store, name = self._store, digest(address)
        try:
            text = self._robots_text(address)
        except Exception:
            store.table.commit([store.robots().delete(name)])
            raise
        robots, now = Robots(text), store.clock.now()
        delay = robots.crawl_delay or 0
        change_gate(store, host_of(address), lambda gate: replace(gate, crawl_delay=delay, delay_read_at=now))
        store.blobs.put(f"{Folder.ROBOTS}/{name}.txt", text.encode())
        store.table.commit([store.robots().put(name, RobotsCopy(now, stored=True))])
        return now, robots

    def _robots_text(self, address: str) -> str:
        request, under_way = Request(address, self._settings.fetch.timeout_seconds), self.under_way
        try:
            with MEMORY.stay():
                return robots_text(self._fetch(request, lambda _: None, for_robots=True))
        except SourceFault as fault:
            if fault.reason == "redirect_loop":
                return ""  # RFC 9309 counts such a file as absent
            raise
        finally:
            self.under_way = under_way  # its redirects are not wasted if the page has to wait
