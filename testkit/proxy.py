"""A proxy on loopback that speaks HTTP and SOCKS5, and connects only to loopback."""

import contextlib
import select
import socket
import ssl
import struct
from base64 import b64encode
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from testkit.web import Site


class FakeProxy(Site):
    """`with FakeProxy() as proxy:` then set a variable to `proxy.address()`. Any name is 127.0.0.1."""

    def __init__(self, *, tls: ssl.SSLContext | None = None):
        super().__init__(tls=tls)
        self.asked: list[str] = []  # "CONNECT host:port", "SOCKS host:port" or "GET url"
        self.login: tuple[str, str] | None = None  # the one that it demands
        self.refusal: int | None = None  # a status for every request

    def address(self, scheme="http", login=None):
        credentials = ":".join(quote(text, safe="") for text in login) + "@" if login else ""
        return f"{scheme}://{credentials}{self.host}:{self.port}"

    def _converse(self, connection, address):
        with contextlib.suppress(OSError):
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            self._connections.add(connection)
            with connection.makefile("rb") as reader:
                if reader.peek(1).startswith(b"\x05"):
                    self._serve_socks(connection, reader)
                else:
                    self._serve_http(connection, reader)
        self._connections.discard(connection)
        connection.close()

    def _serve_http(self, client, reader):
        lines = []
        while line := reader.readline().decode("latin-1").strip():
            lines.append(line)
        if not lines:
            return
        method, target, version = lines[0].split()
        self.asked.append(f"{method} {target}")
        fields = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines[1:])}
        offered = fields.pop("proxy-authorization", None)
        is_stranger = self.login and offered != "Basic " + b64encode(":".join(self.login).encode()).decode()
        status = 407 if is_stranger else self.refusal
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        server = None if status else _dial(url.hostname, url.port or 80)
        if server is None:
            client.sendall(
                b"HTTP/1.1 %d No\r\nX-Squid-Error: ERR\r\nContent-Length: 0\r\n\r\n" % (status or 503)
            )
            return
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            fields |= {"host": url.netloc, "connection": "close"}  # as real proxies do
            head = [f"{method} {url._replace(scheme='', netloc='').geturl()} {version}"]
            server.sendall("\r\n".join([*head, *map(": ".join, fields.items()), "", ""]).encode("latin-1"))
            server.sendall(reader.read(int(fields.get("content-length", 0))))
        _relay(client, server)

    def _serve_socks(self, client, reader):
        methods = reader.read(reader.read(2)[1])
        method = 2 if self.login else 0
        client.sendall(bytes([5, method if method in methods else 255]))
        if method not in methods:
            return
        if self.login:
            user = reader.read(reader.read(2)[1]).decode()
            is_known = (user, reader.read(reader.read(1)[0]).decode()) == self.login
            client.sendall(bytes([1, not is_known]))
            if not is_known:
                return
        kind = reader.read(4)[3]
        packed = reader.read({1: 4, 4: 16}.get(kind) or reader.read(1)[0])
        host = packed.decode() if kind == 3 else str(ip_address(packed))
        [port] = struct.unpack(">H", reader.read(2))
        self.asked.append(f"SOCKS {host}:{port}")
        server = None if self.refusal else _dial(host, port)
        client.sendall(bytes([5, 0 if server else 2 if self.refusal else 5, 0, 1, 0, 0, 0, 0, 0, 0]))
        if server:
            _relay(client, server)


def _dial(host, port):
    try:
        address = ip_address(host)
    except ValueError:
        address = ip_address("127.0.0.1")
    with contextlib.suppress(OSError):
        return socket.create_connection((str(address), port)) if address.is_loopback else None
    return None


def _relay(client, server):
    """Both ways in one thread, since threads cannot share a TLS socket."""
    with server:
        while True:
            for source in select.select([client, server], [], [])[0]:
                piece = source.recv(2**16)
                if not piece:
                    return
                (server if source is client else client).sendall(piece)
