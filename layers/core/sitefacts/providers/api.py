"""Calls to a paid service: bounded in time and size, with the key sent there and nowhere else."""

import io
import json
import logging
import re
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError
from socksio import SOCKSError

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import MAX_PAGE_BYTES, ProviderFault, Response, SourceFault
from sitefacts.domain.urls import masked
from sitefacts.fetch.bodies import decode, too_large
from sitefacts.fetch.deadlines import Deadline, retry_after_seconds, time_allowed
from sitefacts.fetch.direct import USER_AGENT
from sitefacts.fetch.guard import endpoint_of
from sitefacts.fetch.proxies import Proxy, proxy_for
from sitefacts.providers.wire import Wire, first_problem

MAX_REPLY_BYTES = 80 * 2**20
CALL_SECONDS = 30.0  # for calls that fetch no page

_CONNECT_SECONDS = 10
_PAUSE_SECONDS = 10.0  # when the service does not say for how long
_SHORTEST_REAL_KEY = 8

W = TypeVar("W", bound=Wire)


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


class Api:
    """One client serves any number of threads. It never retries: the pipeline does.

    ProviderFault means that no call can work for now, and SourceFault that this one did not. A
    ProviderFault's reason is `provider_key_refused`, `provider_out_of_credit` or `provider_misconfigured`,
    which last until a person acts; or `provider_rate_limited` or `provider_unreachable`, with `retry_after`.
    """

    name: ClassVar[str]  # as `via` spells it
    title: ClassVar[str]
    key_variable: ClassVar[str]
    base_url_variable: ClassVar[str]
    default_base_url: ClassVar[str]
    key_header: ClassVar[tuple[str, str]]  # its name, and what precedes the key

    def __init__(self, key: str, base_url: str | None = None) -> None:
        self._key = key.strip()
        if not re.fullmatch(r"[!-~]+", self._key):
            message = f"{self.title} needs an API key. Set {self.key_variable} to the key alone."
            raise ProviderFault(self.name, "provider_key_refused", message)
        self._base_url = (base_url or self.default_base_url).strip().rstrip("/")
        if not _is_base_url(self._base_url):
            raise BadInput(f"{self.base_url_variable} must be a URL such as {self.default_base_url}")
        base = httpx.URL(self._base_url)
        self._proxy = proxy_for(base.scheme, *endpoint_of(base))
        # Not a Client, which would keep cookies and log each URL with its query.
        self._transport = httpx.HTTPTransport(
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
            proxy=httpx_proxy(self._proxy) if self._proxy else None,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def send(
        self,
        method: str,
        path: str,
        deadline: Deadline,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Mapping[str, Any] | None = None,
        content: bytes | None = None,
    ) -> Answer:
        """The service's answer, whatever its status. Parameters and fields that are None are left out."""
        header, prefix = self.key_header
        request = httpx.Request(
            method,
            self._base_url + path,
            params=present(params or {}),
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip", header: prefix + self._key}
            | dict(headers or {}),
            json=json and present(json),
            content=content,
        )
        try:
            answer = deadline.wait_for(lambda: self._exchange(request, deadline))
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise self._unreachable() from None
        except (httpx.ProxyError, SOCKSError):
            raise self._unreachable(refused=True) from None
        except (TimeoutError, httpx.TimeoutException):
            raise SourceFault("timeout", f"{self.title} did not answer in time", transient=True) from None
        except httpx.TransportError:
            raise self.bad_reply("the connection broke off") from None
        if answer.status == 407 and self._proxy:
            raise self._unreachable(refused=True)
        if 300 <= answer.status < 400:
            raise self.misconfigured(answer.status)
        return answer

    def read(self, model: type[W], reply: object) -> W:
        """Validate a reply, or a part of one that is already parsed."""
        try:
            return model.model_validate(json.loads(reply) if isinstance(reply, bytes) else reply)
        except ValidationError as error:
            raise self.bad_reply(first_problem(error)) from None
        except (ValueError, RecursionError):
            raise self.bad_reply("it is not JSON") from None

    def check_account(self, status: int, answer: Answer) -> None:
        """Raise if the status says that the key, the balance or the rate is at fault."""
        if status in (401, 403):
            message = f"{self.title} refused the API key. Check {self.key_variable} and what it may do."
            raise ProviderFault(self.name, "provider_key_refused", message)
        if status == 402:
            message = f"The {self.title} account has too few credits. Add some, then run again."
            raise ProviderFault(self.name, "provider_out_of_credit", message)
        if status == 429:
            asked = retry_after_seconds(answer.headers.get("retry-after"))
            message = (
                f"{self.title} is limiting our requests. If this keeps happening, "
                f"lower concurrency under [providers.{self.name}]."
            )
            pause = _PAUSE_SECONDS if asked is None else asked
            raise ProviderFault(self.name, "provider_rate_limited", message, retry_after=pause)

    def misconfigured(self, status: int) -> ProviderFault:
        message = (
            f"{self.title}'s API is not at this address (HTTP {status}). Check {self.base_url_variable}."
        )
        return ProviderFault(self.name, "provider_misconfigured", message)

    def bad_reply(self, problem: str) -> SourceFault:
        return SourceFault("provider_error", f"{self.title}'s reply is unusable: {problem}", transient=True)

    def _unreachable(self, *, refused: bool = False) -> ProviderFault:
        if self._proxy is None:
            message = f"{self.title} cannot be reached. Check the network and {self.base_url_variable}."
        elif refused:
            message = (
                f"{self.title} cannot be reached: {self._proxy} refuses. Check its credentials and rules."
            )
        else:
            message = f"{self.title} cannot be reached through {self._proxy}. Check it, or use NO_PROXY."
        return ProviderFault(self.name, "provider_unreachable", message, retry_after=_PAUSE_SECONDS)

    def _exchange(self, request: httpx.Request, deadline: Deadline) -> Answer:
        seconds = deadline.left()
        timeout = httpx.Timeout(seconds, connect=min(seconds / 2, _CONNECT_SECONDS))
        request.extensions["timeout"] = timeout.as_dict()
        response = self._transport.handle_request(request)
        received = io.BytesIO()
        try:
            for piece in response.iter_raw():
                deadline.left()
                received.write(piece)
                if received.tell() > MAX_REPLY_BYTES:
                    raise too_large(MAX_REPLY_BYTES)
        finally:
            response.close()
        body = decode(received.getvalue(), response.headers.get("content-encoding"), MAX_REPLY_BYTES)
        # Replies end up in errors and evidence, so one that echoes the key loses it here.
        if len(self._key) >= _SHORTEST_REAL_KEY:
            body = body.replace(self._key.encode(), b"***")
        return Answer(response.status_code, response.headers, body)


def present(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def segment(identifier: str) -> str:
    """An id as one step of a path."""
    return quote(identifier, safe="").replace(".", "%2E")


def their_milliseconds(our_seconds: float) -> int:
    """The service's deadline, set below ours so that its own answer arrives first."""
    our_seconds = time_allowed(our_seconds)
    return max(1, round(1000 * max(our_seconds * 0.8, our_seconds - 5)))


def quoted(*words: object) -> str:
    """A service's own words, fit for a detail: short, printable and without query values."""
    text = ": ".join(str(word) for word in words if word)[:300]
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(map(masked, text.split()))


def page_response(
    url: str,
    status: int | None,
    html: str | bytes,
    credits: float,
    notes: dict[str, Any],
    proposed: dict[str, Any] | None = None,
) -> Response:
    """A page from a browser. It is UTF-8 by now, whatever its own meta tag still says."""
    body = html.encode(errors="replace") if isinstance(html, str) else html
    if len(body) > MAX_PAGE_BYTES:
        fault = too_large(MAX_PAGE_BYTES)
        raise SourceFault(fault.reason, fault.detail, credits=credits, provider=notes)
    content_type = "text/html; charset=utf-8"
    return Response(url, status, body, None, content_type, credits=credits, provider=notes, proposed=proposed)


def httpx_proxy(proxy: Proxy) -> httpx.Proxy:
    if proxy.is_socks:
        logging.getLogger("httpcore.socks").disabled = True  # its debug lines hold the password
    return httpx.Proxy(proxy.url, auth=proxy.credentials)


def _is_base_url(text: str) -> bool:
    try:
        url = httpx.URL(text)
        return url.scheme in ("http", "https") and bool(url.host) and not (url.userinfo or url.query)
    except (httpx.InvalidURL, ValueError):
        return False
