"""What every way of fetching a page takes, gives and raises."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import msgspec

from sitefacts.domain.errors import SitefactsError

MAX_PAGE_BYTES = 20 * 2**20
MAX_DOCUMENT_BYTES = 50 * 2**20

Cookie = dict[str, Any]  # as Playwright has them: name, value, domain, path, expires, httpOnly, secure


class Jar(Protocol):
    """The cookies that a request's hops are sent, and that their answers change."""

    name: str  # of the session

    def reaches(self, url: str) -> bool: ...

    def header(self, url: str) -> bytes: ...

    def take(self, url: str, headers: list[tuple[bytes, bytes]]) -> None: ...

    def cookies(self) -> tuple[Cookie, ...]: ...

    def replace(self, cookies: Iterable[Cookie]) -> None: ...


class Post(NamedTuple):
    """A form that is sent."""

    content_type: str
    body: bytes
    page_url: str  # where the form is
    before_sending: Callable[[str], None]  # sees each URL that it goes to, at the last moment, and may raise


class Request(msgspec.Struct, frozen=True):
    url: str
    timeout_seconds: float = 60
    # Sent only to the origin of `url`, and to its host after an upgrade to https.
    headers: dict[str, str] = {}
    # Validators of the stored page, sent only on the hop to `validated_url`, where it was found.
    validated_url: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    no_cache: bool = False  # ask caches on the way for a new copy
    jar: Jar | None = None  # a session's
    post: Post | None = None


class Response(msgspec.Struct, frozen=True):
    """A whole answer of the target, whatever its status."""

    url: str  # after redirects
    status: int | None  # None where a provider does not tell
    body: bytes  # as it arrived, still in `content_encoding`
    content_encoding: str | None = None
    content_type: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    retry_after: float | None = None  # seconds, finite
    # From a provider: what it cost, its notes for provenance, and the values that it proposes.
    credits: float = 0
    provider: dict[str, Any] = {}
    proposed: dict[str, Any] | None = None
    age: float = 0  # seconds that it has spent in caches
    without_headers: bool = False  # the last hop was sent none of the request's own headers


class SourceFault(SitefactsError):
    """One source gave no usable page. `detail` holds no secret and no query value."""

    def __init__(
        self,
        reason: str,
        detail: str = "",
        *,
        transient: bool = False,
        blames_host: bool = False,
        credits: float = 0,
        provider: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason
        self.detail = detail
        self.transient = transient  # another attempt may succeed
        self.blames_host = blames_host  # counts towards the host's circuit breaker
        self.credits = credits
        self.provider = provider or {}
        self.page_is_sound = False  # what failed came after it, so a retry needs no new copy


@contextmanager
def after_retrieval() -> Iterator[None]:
    """Around a service that reads a page which is already here, such as a model or OCR."""
    try:
        yield
    except SourceFault as fault:
        fault.page_is_sound = True
        raise


class ProviderFault(SitefactsError):
    """A paid service refuses all work: a bad key, an empty balance or a rate limit. No source is at fault."""

    def __init__(self, provider: str, reason: str, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.provider = provider
        self.reason = reason
        self.retry_after = retry_after  # None: it lasts until a person fixes it
        self.credits: float = 0  # for work that was ordered, and could then not be collected
