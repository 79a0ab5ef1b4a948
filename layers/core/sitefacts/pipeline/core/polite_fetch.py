"""Polite fetching: each hop of a request obeys its host's robots.txt, pace and circuit breaker."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from sitefacts.browser.install import find_install
from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.retrieval import Request, Response, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.fetch.connections import Connections
from sitefacts.fetch.direct import HttpClient
from sitefacts.fetch.guard import Guard, Resolver, system_resolver
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.fetch.robots import Robots, robots_text, robots_url
from sitefacts.fetch.statuses import status_fault
from sitefacts.pipeline.core.robots_copies import RobotsCopies
from sitefacts.pipeline.core.throttle import PATIENCE, Turn, change_gate, read_gate
from sitefacts.settings.dataset import Settings
from sitefacts.storage.store import Store

if TYPE_CHECKING:
    from sitefacts.browser.renderer import Renderer

_REDIRECT_PATIENCE = 30.0  # in all. Giving up halfway would only repeat the hops already made.
_URGENT_PATIENCE = 10.0  # it outlasts the bulk work at a busy gate, and the next tick may be a minute off
_ROBOTS_SECONDS_FOR_PROVIDER = 10  # a site may stall us, and the attempt needs its time for the provider


class FetchSession:
    """What a process keeps between visits: connections, parsed robots.txt files and a browser."""

    def __init__(
        self,
        resolve: Resolver = system_resolver,
        *,
        renders: bool = True,
        cores: set[int] | None = None,
        sign_ins: Callable[[], Store] | None = None,
    ) -> None:
        """`renders` is false where another process has the browser. `cores` are those that one may use.

        `sign_ins` opens the store that keeps sign-ins, for visits whose own store is thrown away.
        """
        self.sign_ins = sign_ins
        self.passed_on: set[str] = set()  # the hosts whose pages it has left to that other process
        self._renders, self._cores = renders, cores
        self._renderer: Renderer | None = None
        self._lock = threading.Lock()
        self._resolve = resolve
        self._clients: dict[tuple[str, ...], HttpClient] = {}
        self.robots: dict[str, tuple[float, Robots]] = {}

    def client(self, allow_networks: Sequence[str]) -> HttpClient:
        networks = tuple(allow_networks)
        with self._lock:
            if networks not in self._clients:
                self._clients[networks] = HttpClient(Guard(networks, self._resolve))
            return self._clients[networks]

    def renderer(self, host: str) -> "Renderer | None":
        """For a page of this host, or None if that is for another process."""
        if not self._renders:
            self.passed_on.add(host)
            return None
        from sitefacts.browser.renderer import Renderer

        with self._lock:
            self._renderer = self._renderer or Renderer(find_install().program, self._cores)
            return self._renderer

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
        if self._renderer:
            self._renderer.close()
            self._renderer = None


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
        is_urgent: bool = False,
    ) -> None:
        self.clock = store.clock
        self.session = session
        self.requested_at = requested_at
        # Set once a request was made that giving up would waste. Later ones wait longer for their turn.
        self.under_way = False
        self._is_retry = is_retry
        self._first_patience = _URGENT_PATIENCE if is_urgent else PATIENCE
        self._store = store
        self._copies = RobotsCopies(store, session.robots)
        self._settings = settings
        self._holder = holder
        # Each run sees robots.txt as it is now, and a long one looks again daily.
        now = store.clock.now()
        self._robots_since = now - HOUR if requested_at > now else max(requested_at, now - DAY)
        self._allowed: set[str] = set()  # URLs
        self._hosts: set[str] = set()  # those whose robots.txt it has asked about
        self._client = session.client(settings.fetch.allow_networks)
        self._patience = _REDIRECT_PATIENCE
        self._turn: Turn | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._finish(error.reason if isinstance(error, SourceFault) and error.blames_host else None)

    @property
    def connections(self) -> Connections:
        return self._client.connections

    @property
    def store(self) -> Store:
        return self._store

    def go_on(self) -> None:
        """Before one more request that giving up would waste. It has the full patience for its turn."""
        self.under_way, self._patience = True, _REDIRECT_PATIENCE

    def resume(self) -> None:
        """After its answer has waited to be read, so that a success ends the faults counted meanwhile."""
        if self._turn:
            self._turn.look_again()

    def aside(self, url: str) -> "Visit":
        """A visit for a request that a rendered page makes. It tells its host's breaker of no fault."""
        visit = Visit(self._store, self.session, self._settings, self._holder, self.requested_at)
        visit.under_way, visit._turn = True, visit._turn_at(host_of(url))
        return visit

    def keep_pace(self, url: str, patience: float) -> None:
        """Return when robots.txt and the host's pace allow a request that takes no slot."""
        self.obey_robots(url)
        self._turn_at(host_of(url)).keep_pace(patience)

    def obey_robots(self, url: str) -> None:
        self._obey(self.robots(url), url)

    def fetch(self, request: Request, check: Callable[[str], None] = lambda _: None) -> Response:
        """`check` sees each hop's URL first, and may raise."""

        def allowed(url: str) -> None:
            check(url)
            self.obey_robots(url)

        with self._answer(request, allowed) as response:
            self.heed(response)
        return response

    def fetch_for_sign_in(self, request: Request) -> Response:
        """Of a sign-in form, whatever robots.txt says: most shops keep crawlers from theirs."""
        with self._answer(request, lambda _: None) as response:
            self.heed(response)
        return response

    @contextmanager
    def _answer(
        self, request: Request, check: Callable[[str], None], *, for_robots: bool = False
    ) -> Iterator[Response]:
        """The last hop's slot is held until the answer is heeded, or a waiting request would take it."""
        hops = 0

        def permit(url: str) -> AbstractContextManager[None]:
            nonlocal hops
            held.close()
            hops += 1
            self.under_way |= hops > 1  # before the check, which may fetch the new origin's robots.txt
            check(url)
            held.enter_context(self.turn(url, for_robots=for_robots))
            return nullcontext()

        with ExitStack() as held:
            yield self._client.fetch(request, permit=permit)

    @contextmanager
    def turn(self, url: str, *, for_robots: bool = False) -> Iterator[None]:
        host, clock, under_way = host_of(url), self.clock, self.under_way
        if self._turn is None or self._turn.name != host:
            self._finish()
            self._turn = self._turn_at(host)
        patience, asked_at = self._patience if under_way else self._first_patience, clock.now()
        seconds = self._settings.fetch.timeout_seconds + 30
        with self._turn.taken(seconds, patience=patience, insist=under_way, for_robots=for_robots):
            self._patience -= (clock.now() - asked_at) * under_way
            yield

    def _turn_at(self, host: str) -> Turn:
        return Turn(self._store, host, self._settings.site(host).pace, self._holder)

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
        address = robots_url(url)
        return self._robots(address, address, partial(self._own_robots_text, address))

    def robots_for_provider(self, url: str, buy: Callable[[Request], str] | None) -> Robots:
        """`buy` gets robots.txt through the provider, for a site that gives our own request no answer."""
        address = robots_url(url)
        # A copy of its own, since a refusal that leaves a provider free does not leave us so.
        return self._robots(
            f"{address} for providers", address, partial(self._text_for_provider, address, buy)
        )

    def check_robots_for_provider(self, url: str, buy: Callable[[Request], str]) -> None:
        """Raise SourceFault unless a provider may fetch the URL."""
        if url not in self._allowed:
            self._obey(self.robots_for_provider(url, buy), url)

    def _obey(self, rules: Robots, url: str) -> None:
        if not rules.allows(url):
            raise SourceFault("robots_denied", "The site's robots.txt forbids this page.")
        self._allowed.add(url)

    def _robots(self, name: str, address: str, fetch: Callable[[], str]) -> Robots:
        host = host_of(address)
        if host not in self._hosts:
            self._hosts.add(host)
            if read_gate(self._store, host).doubts_delay(self.clock.now()):
                self._robots_since = self.clock.now()

        def renew() -> str:
            under_way = self.under_way
            try:
                text = fetch()
            finally:
                self.under_way = under_way  # its requests are not wasted if the page has to wait
            delay, now = Robots(text).crawl_delay or 0, self.clock.now()
            change_gate(self._store, host, lambda gate: replace(gate, crawl_delay=delay, delay_read_at=now))
            return text

        return self._copies.get(name, self._robots_since, renew)

    def _own_robots_text(self, address: str, *, for_provider: bool = False) -> str:
        seconds = self._settings.fetch.timeout_seconds
        request = Request(address, min(seconds, _ROBOTS_SECONDS_FOR_PROVIDER) if for_provider else seconds)
        try:
            with MEMORY.stay(), self._answer(request, lambda _: None, for_robots=True) as response:
                if for_provider and response.status == 429:
                    return ""  # it refuses only us, and RFC 9309 counts any 4xx as an absent file
                self.heed(response)
                return robots_text(response)
        except SourceFault as fault:
            if fault.reason == "redirect_loop":
                return ""  # RFC 9309 counts such a file as absent
            raise

    def _text_for_provider(self, address: str, buy: Callable[[Request], str] | None) -> str:
        try:
            return self._own_robots_text(address, for_provider=True)
        except SourceFault as fault:
            if buy is None or fault.reason == "robots_unavailable":
                raise
        self.under_way = True
        return buy(Request(address, self._settings.fetch.timeout_seconds))
