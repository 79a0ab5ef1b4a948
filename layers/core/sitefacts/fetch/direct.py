"""Fetching a page from its own server, hop by hop."""

import errno
import os
import ssl
import string
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import NamedTuple
from urllib.parse import quote, urljoin

import httpcore
import httpx

from sitefacts.domain.clock import DAY
from sitefacts.domain.errors import StoreError
from sitefacts.domain.retrieval import Jar, Request, Response, SourceFault
from sitefacts.fetch.bodies import GZIP_MAGIC, codings_of, size_limit, too_large
from sitefacts.fetch.connections import Connections, Headers, origin_of
from sitefacts.fetch.cookies import CookieJar
from sitefacts.fetch.deadlines import Deadline, http_time, retry_after_seconds
from sitefacts.fetch.guard import Guard
from sitefacts.fetch.memory_budget import MEMORY, OWN_BYTES
from sitefacts.fetch.refreshes import Refresh, refresh_of
from sitefacts.fetch.truncation import lacks_its_end
from sitefacts.version import __version__

PRODUCT_TOKEN = "sitefacts"
USER_AGENT = f"{PRODUCT_TOKEN}/{__version__}"
MAX_REDIRECTS = 10
REDIRECTS = {301, 302, 303, 307, 308}

Permit = Callable[[str], AbstractContextManager[object]]

_MAX_DRAINED_BYTES = 2**14
_OLDEST_AGE = 3650 * DAY
_DEFAULT_HEADERS = {
    b"User-Agent": USER_AGENT.encode(),
    b"Accept": b"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
}


class _Redirect(NamedTuple):
    location: str
    headers: Headers  # which may set cookies
    keeps_method: bool = False


class HttpClient:
    """One fetcher serves any number of threads and hosts. It uses the proxies that the environment names."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.connections = Connections(guard)

    def fetch(self, request: Request, *, permit: Permit | None = None) -> Response:
        """Give the answer at the end of the redirects, whatever its status, or raise SourceFault.

        `permit(url)` is entered around each hop. It may raise, and the wait to enter it is not timed.
        """
        deadline = Deadline(request.timeout_seconds)
        journey = _Journey(request, self._guard)
        while True:
            headers = journey.headers()
            asked_at = time.monotonic()
            with permit(journey.url) if permit else nullcontext():
                deadline.extend(time.monotonic() - asked_at)
                answer = self._hop(journey, headers, deadline)
            if isinstance(answer, Response):
                return answer
            journey.follow(answer)

    def close(self) -> None:
        """Close the idle connections."""
        self.connections.close()

    def _hop(self, journey: "_Journey", headers: Headers, deadline: Deadline) -> Response | _Redirect:
        answer, post = None, journey.post
        if post:
            post.before_sending(journey.url)
        try:
            with self.connections.request(
                journey.target, headers, deadline, post.body if post else None
            ) as answer:
                if jar := journey.request.jar:
                    jar.take(str(journey.target), answer.headers)
                fields = {name.lower(): value.decode("latin-1") for name, value in answer.headers}
                if answer.status in REDIRECTS and fields.get(b"location"):
                    _drain(answer, fields)
                    return _Redirect(
                        _escaped(fields[b"location"]), answer.headers, answer.status in (307, 308)
                    )
                response = _read(journey, answer, fields)
        except (OSError, httpcore.ProtocolError) as error:
            # The cause is dropped because its message can quote the request or its headers.
            raise _fault(error, journey, in_body=answer is not None) from None
        refresh = refresh_of(response, _escaped(fields.get(b"refresh", ""), also_safe=" \t"))
        if refresh and journey.heeds(refresh):
            return _Redirect(refresh.link, answer.headers)
        return response


class _Journey:
    """Where one fetch has got to, and the cookies that its redirects have set."""

    def __init__(self, request: Request, guard: Guard) -> None:
        self.request = request
        self.url = request.url
        self.target = self._start = guard.check_url(request.url)
        self._guard = guard
        self.post = request.post
        self._jar: Jar | None = None  # for the cookies that no session keeps
        self._cookie = self._cookies()
        self._visits = {(self.url, self._cookie, self.post is not None)}
        self._reloaded = False

    @property
    def without_headers(self) -> bool:
        """Whether the request has headers of its own, which this hop may not be sent."""
        return bool(self.request.headers) and not may_have_headers(self._start, self.target)

    def headers(self) -> Headers:
        request = self.request
        headers = {b"Host": self.target.netloc, **_DEFAULT_HEADERS}
        if request.no_cache:
            headers[b"Cache-Control"] = b"no-cache"
        if not self.without_headers:
            headers |= {
                name.encode().title(): text.strip().encode() for name, text in request.headers.items()
            }
        headers[b"Accept-Encoding"] = b"gzip"
        if self._cookie:
            headers[b"Cookie"] = b"; ".join(filter(None, [headers.get(b"Cookie"), self._cookie]))
        if self.post:
            page = httpx.URL(self.post.page_url)
            headers[b"Content-Type"] = self.post.content_type.encode()
            headers[b"Content-Length"] = b"%d" % len(self.post.body)
            headers[b"Origin"] = origin = b"%s://%s" % (page.raw_scheme, page.netloc)
            headers[b"Referer"] = origin + page.raw_path
        if self.url == request.validated_url:
            validators = {b"If-None-Match": request.etag, b"If-Modified-Since": request.last_modified}
            headers |= {name: text.encode("latin-1", "replace") for name, text in validators.items() if text}
        return list(headers.items())

    def heeds(self, refresh: Refresh) -> bool:
        """robots.txt moves only by HTTP. A timer that again changes just the query is the page reloading."""
        if self._start.raw_path == b"/robots.txt":
            return False
        reloads = refresh.seconds > 0 and refresh.link.partition("?")[0] == self.url.partition("?")[0]
        again, self._reloaded = reloads and self._reloaded, reloads
        return not again

    def follow(self, redirect: _Redirect) -> None:
        if not (self.request.jar and self.request.jar.reaches(str(self.target))):
            self._jar = self._jar or CookieJar()
            self._jar.take(str(self.target), redirect.headers)
        self.post = self.post if redirect.keeps_method else None
        try:
            destination = urljoin(str(self.target), redirect.location)
        except ValueError:
            raise SourceFault("bad_response", "a redirect names a malformed URL") from None
        self.target = self._guard.check_url(destination)
        self.url = str(self.target)
        self._cookie = self._cookies()
        # Coming back with a new cookie is no loop: that is how many shops start a session.
        visit = (self.url, self._cookie, self.post is not None)
        if visit in self._visits or len(self._visits) > MAX_REDIRECTS:
            raise SourceFault("redirect_loop", f"the redirects go round, or past {MAX_REDIRECTS} hops")
        self._visits.add(visit)

    def _cookies(self) -> bytes:
        jars = filter(None, (self.request.jar, self._jar))
        return b"; ".join(filter(None, (jar.header(str(self.target)) for jar in jars)))


def may_have_headers(start: httpx.URL, target: httpx.URL) -> bool:
    """Whether the headers of a request for `start` may go to the target: its origin, or that over https."""
    is_upgrade = (start.scheme, target.scheme) == ("http", "https") and start.raw_host == target.raw_host
    return is_upgrade or origin_of(start) == origin_of(target)


def _escaped(header: str, also_safe: str = "") -> str:
    """A URL's bytes beyond ASCII go back as they came."""
    return quote(header, safe=string.punctuation + also_safe, encoding="latin-1")


def _read(journey: _Journey, answer: httpcore.Response, fields: dict[bytes, str]) -> Response:
    limit = size_limit(fields.get(b"content-type"))
    if answer.status != 304 and int(fields.get(b"content-length", 0)) > limit:
        raise too_large(limit)
    body = _body(answer, limit)
    # With no length and no chunks, a broken connection looks like the end of the page.
    framed = b"content-length" in fields or b"transfer-encoding" in fields
    is_packed = body.startswith(GZIP_MAGIC) or codings_of(fields.get(b"content-encoding"))
    if answer.status == 200 and not framed and not is_packed and lacks_its_end(body):
        raise _host_fault("truncated_body", "the connection closed before the end of the page")
    if answer.status == 206:
        raise _host_fault("truncated_body", "the server sent only a part of the page")
    return Response(
        url=journey.url,
        status=answer.status,
        body=body,
        content_encoding=fields.get(b"content-encoding"),
        content_type=fields.get(b"content-type"),
        etag=fields.get(b"etag"),
        last_modified=_last_modified(fields),
        retry_after=retry_after_seconds(fields.get(b"retry-after")),
        age=age_seconds(fields.get(b"age")),
        without_headers=journey.without_headers,
    )


def age_seconds(header: str | None) -> float:
    """Of a list the first counts, and what is no number is ignored (RFC 9111, 5.1)."""
    text = (header or "").partition(",")[0].strip()
    return min(float(text), _OLDEST_AGE) if text.isascii() and text.isdecimal() else 0


def _last_modified(fields: dict[bytes, str]) -> str | None:
    """It counts whole seconds, so within its own second it cannot vouch for the page (RFC 9110, 8.8.2.2)."""
    header = fields.get(b"last-modified")
    if (modified := http_time(header)) is None:
        return header
    return header if (http_time(fields.get(b"date")) or time.time()) - modified >= 1 else None


def _body(answer: httpcore.Response, limit: int) -> bytes:
    """A large body arrives in a file, so that a slow one holds no memory that others wait for."""
    with tempfile.SpooledTemporaryFile(OWN_BYTES, buffering=0) as spool:
        size = 0
        for piece in answer.iter_stream():
            size += len(piece)
            if size > limit:
                raise too_large(limit)
            with _spool_errors():
                spool.write(piece)
        MEMORY.take(size)
        with _spool_errors():
            spool.seek(0)
            body = spool.read()
            if len(body) != size:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return body


@contextmanager
def _spool_errors() -> Iterator[None]:
    """A full disk is no fault of the host."""
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Cannot write a temporary file: {error.strerror}. Make room, or set TMPDIR."
        ) from error


def _drain(redirect: httpcore.Response, fields: dict[bytes, str]) -> None:
    """Read a redirect's body if it is known to be small, so that its connection can be used again."""
    length = fields.get(b"content-length")
    if length and int(length) <= _MAX_DRAINED_BYTES and b"transfer-encoding" not in fields:
        with suppress(ConnectionError, httpcore.RemoteProtocolError):
            redirect.read()


def _fault(error: Exception, journey: _Journey, *, in_body: bool) -> SourceFault:
    host = origin_of(journey.target)[1]
    match error:
        case TimeoutError():
            seconds = journey.request.timeout_seconds
            return _host_fault("timeout", f"{host} gave no whole answer in {seconds:g} s")
        case _ if in_body:
            return _host_fault("truncated_body", f"{host} broke off in the middle of the page")
        case ssl.SSLCertVerificationError():
            return SourceFault("tls_failed", f"the certificate of {host} is refused: {error.verify_message}")
        case ssl.SSLError():
            return _host_fault("tls_failed", f"no secure connection to {host}: {error.reason}")
        case OSError():
            return _host_fault("connection_failed", f"{host}: {error.strerror}")
        case httpcore.LocalProtocolError():
            return SourceFault("bad_header", "a request header holds characters that HTTP does not allow")
    return _host_fault("connection_failed", f"{host} hung up, or did not answer in HTTP")


def _host_fault(reason: str, detail: str) -> SourceFault:
    return SourceFault(reason, detail, transient=True, blames_host=True)
