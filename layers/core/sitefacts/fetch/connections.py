"""Connections to checked addresses, kept alive between fetches.

httpx's own pool resolves names itself, times each read separately and scans every connection on each
request. So its HTTP/1.1 layer, httpcore, runs here over sockets that the guard chose and one deadline bounds.
"""

import contextlib
import ssl
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import httpcore
import httpx

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.deadlines import Deadline
from sitefacts.fetch.guard import Guard, endpoint_of, is_address
from sitefacts.fetch.proxies import RESOLVES_VARIABLE, Proxy, authority, proxy_for
from sitefacts.fetch.tunnels import Socket, connect, login_fault, proxy_fault, secured, to_proxy, tunnel

MAX_IDLE_CONNECTIONS = 128  # half of the 256 open files that macOS gives a process
_KEEP_ALIVE_SECONDS = 30

Origin = tuple[str, str, int]  # scheme, host, port
Headers = list[tuple[bytes, bytes]]


def origin_of(target: httpx.URL) -> Origin:
    return (target.scheme, *endpoint_of(target))


class _Forwarder(NamedTuple):
    """A proxy that is sent whole requests, and not asked for a tunnel."""

    proxy: Proxy
    origin: bytes  # what it is told of the target, such as http://shop.example:80


class _Connection(httpcore.NetworkStream):
    """A socket on which every wait ends at the deadline of the fetch that holds it."""

    def __init__(
        self, origin: Origin, sock: Socket, deadline: Deadline, forwarder: _Forwarder | None = None
    ) -> None:
        scheme, host, port = origin
        self.deadline = deadline
        self._socket = sock
        self._forwarder = forwarder
        self.http = httpcore.HTTP11Connection(
            httpcore.Origin(scheme.encode(), host.encode(), port), self, _KEEP_ALIVE_SECONDS
        )

    def send(self, url: httpcore.URL, headers: Headers, body: bytes | None = None) -> httpcore.Response:
        method = b"GET" if body is None else b"POST"
        if self._forwarder is None:
            return self.http.handle_request(httpcore.Request(method, url, headers=headers, content=body))
        proxy, origin = self._forwarder
        whole = httpcore.URL(scheme=url.scheme, host=url.host, port=url.port, target=origin + url.target)
        response = self.http.handle_request(
            httpcore.Request(method, whole, headers=headers + proxy.headers, content=body)
        )
        if fault := _own_answer(proxy, response):
            self.http.close()
            raise fault
        return response

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._socket.settimeout(self.deadline.left())
        return self._socket.recv(max_bytes)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            self._socket.settimeout(self.deadline.left())
            self._socket.sendall(buffer)

    def close(self) -> None:
        self._socket.close()

    def get_extra_info(self, info: str) -> Any:
        return info == "is_readable" and self._spoke_unasked()

    def _spoke_unasked(self) -> bool:
        """An idle server has nothing to say but goodbye."""
        try:
            self._socket.settimeout(0)
            self._socket.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError | ssl.SSLWantReadError)
        return True


class Connections:
    """A pool for many threads and hosts. It raises SourceFault, OSError and httpcore's protocol errors."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._lock = threading.Lock()
        self._idle: dict[Origin, list[_Connection]] = {}  # the origin unused for longest comes first
        self._idle_count = 0
        self._tls_lock = threading.Lock()
        self._tls: ssl.SSLContext | None = None

    @contextlib.contextmanager
    def request(
        self, target: httpx.URL, headers: Headers, deadline: Deadline, body: bytes | None = None
    ) -> Iterator[httpcore.Response]:
        """Send a GET, or a POST of the body, and give the response with its body unread."""
        scheme, host, port = origin = origin_of(target)
        url = httpcore.URL(scheme=scheme, host=host, port=port, target=target.raw_path)
        connection, response = self._send(origin, url, headers, deadline, body)
        try:
            yield response
        finally:
            response.close()
            if connection.http.is_idle():
                self._keep(origin, connection)

    def socket_to(self, origin: Origin, deadline: Deadline) -> Socket:
        """A new connection without TLS, for a caller that speaks the protocol itself."""
        _, host, port = origin
        proxy = _proxy_of(origin)
        addresses = deadline.wait_for(lambda: self._checked(host, port, proxy))
        if proxy is None:
            return connect(addresses, port, deadline)
        return tunnel(proxy, host, addresses, port, self._tls_context, deadline)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._pop(next(iter(self._idle))).close()

    def _send(
        self, origin: Origin, url: httpcore.URL, headers: Headers, deadline: Deadline, body: bytes | None
    ) -> tuple[_Connection, httpcore.Response]:
        if body is None and (connection := self._reuse(origin)):
            connection.deadline = deadline
            # The server may be closing it at this very moment. A GET is safe to send again.
            with contextlib.suppress(ConnectionError, ssl.SSLError, httpcore.RemoteProtocolError):
                return connection, connection.send(url, headers)
        connection = self._open(origin, deadline)
        return connection, connection.send(url, headers, body)

    def _reuse(self, origin: Origin) -> _Connection | None:
        while True:
            with self._lock:
                if origin not in self._idle:
                    return None
                connection = self._pop(origin)
            if not connection.http.has_expired():
                return connection
            connection.close()

    def _keep(self, origin: Origin, connection: _Connection) -> None:
        with self._lock:
            self._idle[origin] = [*self._idle.pop(origin, ()), connection]
            self._idle_count += 1
            if self._idle_count > MAX_IDLE_CONNECTIONS:
                self._pop(next(iter(self._idle))).close()

    def _pop(self, origin: Origin) -> _Connection:
        connection = self._idle[origin].pop()
        self._idle_count -= 1
        if not self._idle[origin]:
            del self._idle[origin]
        return connection

    def _open(self, origin: Origin, deadline: Deadline) -> _Connection:
        scheme, host, port = origin
        proxy = _proxy_of(origin)
        # A proxy takes Host from a forwarded request's URL, so a name needs a tunnel to its address.
        if proxy and scheme == "http" and not proxy.is_socks and (proxy.resolves or is_address(host)):
            addresses = deadline.wait_for(lambda: self._checked(host, port, proxy))
            forwarder = _Forwarder(
                proxy, f"http://{authority(addresses[0], port)}".removesuffix(":80").encode()
            )
            return _Connection(origin, to_proxy(proxy, self._tls_context, deadline), deadline, forwarder)
        sock = self.socket_to(origin, deadline)
        if scheme == "https":
            sock = secured(sock, host, self._tls_context(), deadline)
        return _Connection(origin, sock, deadline)

    def _checked(self, host: str, port: int, proxy: Proxy | None) -> list[str]:
        """What to connect to: the host's addresses, or its name if the proxy is trusted to look it up."""
        if proxy and proxy.resolves and not is_address(host):
            self.guard.check_name(host, port)
            return [host]
        try:
            return self.guard.addresses(host, port)
        except SourceFault as fault:
            if proxy is None or fault.reason != "dns_failed":
                raise
            detail = f"{fault.detail}. If only {proxy} knows it, see {RESOLVES_VARIABLE} in the manual"
            raise SourceFault(fault.reason, detail, transient=True, blames_host=True) from None

    def _tls_context(self) -> ssl.SSLContext:
        """Loading the certificate authorities is slow, so it happens once, and only for https."""
        with self._tls_lock:
            if self._tls is None:
                self._tls = httpx.create_ssl_context()
                self._tls.set_alpn_protocols(["http/1.1"])
            return self._tls


def _proxy_of(origin: Origin) -> Proxy | None:
    try:
        return proxy_for(*origin)
    except BadInput as error:
        raise SourceFault("proxy_failed", str(error)) from None


def _own_answer(proxy: Proxy, response: httpcore.Response) -> SourceFault | None:
    """An error that a proxy marks as its own (RFC 9209, or Squid's way) is no answer of the site."""
    if response.status == 407:
        return login_fault(proxy)
    fields = {name.lower(): value for name, value in response.headers}
    if response.status >= 400 and (
        b"x-squid-error" in fields or b"error=" in fields.get(b"proxy-status", b"")
    ):
        return proxy_fault(proxy, f"did not fetch the page (HTTP {response.status})")
    return None
