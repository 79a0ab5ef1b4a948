"""Opening a socket to a checked address, directly or through a proxy."""

import contextlib
import re
import socket
import ssl
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.deadlines import Deadline
from sitefacts.fetch.guard import is_address, system_resolver
from sitefacts.fetch.proxies import RESOLVES_VARIABLE, Proxy, authority

_SECONDS_BEFORE_NEXT_ADDRESS = 3
_MOST_REPLY_BYTES = 2**16
_STATUS_LINE = re.compile(rb"HTTP/1\.[01] ([0-9]{3})")

T = TypeVar("T")
Tls = Callable[[], ssl.SSLContext]


class Socket(Protocol):
    def settimeout(self, seconds: float, /) -> None: ...
    def recv(self, size: int, /) -> bytes: ...
    def sendall(self, data: bytes, /) -> None: ...
    def close(self) -> None: ...


class _Refused(Exception):
    """The proxy works, but gives no tunnel to this address."""

    def __init__(self, answer: str, *, by_rule: bool) -> None:
        super().__init__(answer)
        self.by_rule = by_rule  # and not because the address cannot be reached


def connect(addresses: list[str], port: int, deadline: Deadline) -> socket.socket:
    """To the first of the addresses that answers."""
    *preferred, last = addresses
    for address in preferred:
        with contextlib.suppress(OSError):
            return _connect(address, port, min(deadline.left() / 2, _SECONDS_BEFORE_NEXT_ADDRESS))
    return _connect(last, port, deadline.left())


def secured(sock: Socket, host: str, context: ssl.SSLContext, deadline: Deadline) -> Socket:
    """With TLS, verified against the host's name. A failure closes the socket."""
    with _closed_on_error(sock):
        sock.settimeout(deadline.left())
        if isinstance(sock, socket.socket) and not isinstance(sock, ssl.SSLSocket):
            return context.wrap_socket(sock, server_hostname=host.removesuffix("."))
        return _InnerTls(sock, host.removesuffix("."), context, deadline.left())


def to_proxy(proxy: Proxy, tls: Tls, deadline: Deadline) -> Socket:
    """The operator chose it, so the guard does not ask where it is. Raises SourceFault."""
    try:
        addresses = deadline.wait_for(lambda: system_resolver(proxy.host, proxy.port))
        sock = connect(addresses, proxy.port, deadline)
        return secured(sock, proxy.host, tls(), deadline) if proxy.scheme == "https" else sock
    except OSError as error:
        raise proxy_fault(proxy, f"cannot be reached: {error.strerror or 'no answer in time'}") from None


def tunnel(proxy: Proxy, host: str, addresses: list[str], port: int, tls: Tls, deadline: Deadline) -> Socket:
    """Through the proxy to the first of the host's addresses that it reaches. Raises SourceFault."""
    ordered = sorted(addresses, key=lambda address: ":" in address)  # many a proxy has no IPv6
    refusals: list[_Refused] = []
    for address in ordered:
        sock = to_proxy(proxy, tls, deadline)
        try:
            with _closed_on_error(sock):
                # Far more than for a direct connection, since a busy proxy is slow for every address.
                limit = deadline if address == ordered[-1] else Deadline(deadline.left() / 2)
                (_ask_socks if proxy.is_socks else _ask_http)(sock, proxy, address, port, limit)
            return sock
        except _Refused as refusal:
            refusals.append(refusal)
        except TimeoutError:
            refusals.append(_Refused("no answer in time", by_rule=False))
        except OSError:
            raise proxy_fault(proxy, "hung up, or did not answer as a proxy of its kind") from None
    raise _refusal_fault(proxy, host, port, refusals[0])


def proxy_fault(proxy: Proxy, problem: str) -> SourceFault:
    """It is not the host's fault, so it does not count towards the host's circuit breaker."""
    return SourceFault("proxy_failed", f"{proxy} {problem}", transient=True)


def login_fault(proxy: Proxy) -> SourceFault:
    problem = "refuses the user name or password" if proxy.credentials else "needs a user name and password"
    return SourceFault("proxy_failed", f"{proxy} {problem}")


def _refusal_fault(proxy: Proxy, host: str, port: int, refusal: _Refused) -> SourceFault:
    if not refusal.by_rule:
        detail = f"{proxy} could not connect to {host} ({refusal})"
        return SourceFault("proxy_failed", detail, transient=True, blames_host=True)
    detail = f"{proxy} refuses a tunnel to {authority(host, port)} ({refusal})"
    if not (proxy.resolves or is_address(host)):
        detail += f". If it takes only names, or tunnels only https, see {RESOLVES_VARIABLE} in the manual"
    return SourceFault("proxy_failed", detail)


def _ask_http(sock: Socket, proxy: Proxy, address: str, port: int, deadline: Deadline) -> None:
    target = authority(address, port).encode()
    fields = (b"%s: %s" % field for field in [(b"Host", target), *proxy.headers])
    reply = _exchange(sock, b"\r\n".join([b"CONNECT %s HTTP/1.1" % target, *fields, b"", b""]), deadline)
    while b"\r\n\r\n" not in reply and b"\n\n" not in reply and len(reply) < _MOST_REPLY_BYTES:
        reply += _exchange(sock, b"", deadline)
    status_line = _STATUS_LINE.match(reply)
    if status_line is None:
        raise ConnectionError
    status = int(status_line[1])
    if status == 407:
        raise login_fault(proxy)
    if status == 429:
        raise proxy_fault(proxy, "is limiting our requests")
    if not 200 <= status < 300:
        raise _Refused(f"HTTP {status}", by_rule=status < 500 or status == 501)


def _ask_socks(sock: Socket, proxy: Proxy, address: str, port: int, deadline: Deadline) -> None:
    from socksio import ProtocolError, socks5

    socks = socks5.SOCKS5Connection()

    def ask(request: Any, answer: type[T]) -> T:
        socks.send(request)
        try:
            reply = socks.receive_data(_exchange(sock, socks.data_to_send(), deadline))
        except ProtocolError:
            raise ConnectionError from None
        assert isinstance(reply, answer)
        return reply

    methods = socks5.SOCKS5AuthMethod
    offered = [methods.NO_AUTH_REQUIRED, *([methods.USERNAME_PASSWORD] if proxy.credentials else [])]
    method = ask(socks5.SOCKS5AuthMethodsRequest(offered), socks5.SOCKS5AuthReply).method
    if method not in offered:
        raise login_fault(proxy)
    if proxy.credentials and method == methods.USERNAME_PASSWORD:
        login = socks5.SOCKS5UsernamePasswordRequest(*(text.encode() for text in proxy.credentials))
        if not ask(login, socks5.SOCKS5UsernamePasswordReply).success:
            raise login_fault(proxy)
    command = socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (address, port))
    code = ask(command, socks5.SOCKS5Reply).reply_code
    if code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        by_rule = code == socks5.SOCKS5ReplyCode.CONNECTION_NOT_ALLOWED_BY_RULESET
        raise _Refused(code.name.lower().replace("_", " "), by_rule=by_rule)


def _exchange(sock: Socket, request: bytes, deadline: Deadline) -> bytes:
    sock.settimeout(deadline.left())
    if request:
        sock.sendall(request)
    if reply := sock.recv(_MOST_REPLY_BYTES):
        return reply
    raise ConnectionError


def _connect(address: str, port: int, seconds: float) -> socket.socket:
    sock = socket.create_connection((address, port), seconds)
    with _closed_on_error(sock):
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


@contextlib.contextmanager
def _closed_on_error(sock: Socket) -> Iterator[None]:
    try:
        yield
    except BaseException:
        sock.close()
        raise


class _InnerTls:
    """TLS with a site inside TLS with a proxy, which the ssl module's sockets cannot nest."""

    def __init__(self, outer: Socket, host: str, context: ssl.SSLContext, seconds: float) -> None:
        self._outer, self._seconds = outer, seconds
        self._received, self._to_send = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._received, self._to_send, server_hostname=host)
        self._complete(self._tls.do_handshake)

    def settimeout(self, seconds: float) -> None:
        self._seconds = seconds
        self._outer.settimeout(seconds)

    def recv(self, size: int) -> bytes:
        try:
            return self._complete(lambda: self._tls.read(size))
        except ssl.SSLEOFError:  # as the ssl module's sockets do
            return b""

    def sendall(self, data: bytes) -> None:
        self._complete(lambda: self._tls.write(data))

    def close(self) -> None:
        self._outer.close()

    def _complete(self, step: Callable[[], T]) -> T:
        """Carry bytes both ways until the step is done. The timeout is for all of that."""
        deadline = Deadline(self._seconds)
        while True:
            try:
                result = step()
            except ssl.SSLWantReadError:
                self._outer.settimeout(self._seconds and deadline.left())
                self._flush()
                if received := self._outer.recv(_MOST_REPLY_BYTES):
                    self._received.write(received)
                else:
                    self._received.write_eof()
            else:
                self._flush()
                return result

    def _flush(self) -> None:
        if self._to_send.pending:
            self._outer.sendall(self._to_send.read())
