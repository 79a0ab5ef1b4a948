"""Which proxy the environment names for an address, by the conventions of curl and requests."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from sitefacts.domain.errors import BadInput
from sitefacts.domain.urls import host_of

RESOLVES_VARIABLE = "SITEFACTS_PROXY_RESOLVES"

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_WITH_PORT = re.compile(r"(?P<name>\[.*\]|[^:]*):(?P<port>[0-9]{1,5})")


@dataclass(frozen=True)
class Proxy:
    variable: str  # the one that names it
    scheme: str
    host: str
    port: int
    credentials: tuple[str, str] | None = field(repr=False)
    resolves: bool  # the operator trusts it to look names up, and to keep them from private addresses

    def __str__(self) -> str:
        return f"the proxy {authority(self.host, self.port)} in {self.variable}"

    @property
    def url(self) -> str:
        """Without the credentials."""
        return f"{self.scheme}://{authority(self.host, self.port)}"

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        """Those of each request that is addressed to it."""
        if self.credentials is None:
            return []
        return [(b"Proxy-Authorization", b"Basic " + b64encode(":".join(self.credentials).encode()))]


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def proxy_for(scheme: str, host: str, port: int) -> Proxy | None:
    """None for a direct connection. Raises BadInput, whose message holds nothing of the variable's value."""
    values = getproxies_environment()  # where both are set, the lower case wins
    kind = next((kind for kind in (scheme, "all") if values.get(kind, "").strip()), None)
    exceptions = values.get("no", "").lower().replace(",", " ").split()
    if kind is None or any(_covers(entry, host.removesuffix("."), port) for entry in exceptions):
        return None
    variable = f"{kind}_proxy" if os.environ.get(f"{kind}_proxy") else f"{kind.upper()}_PROXY"
    try:
        return _parse(variable, values[kind].strip())
    except ValueError:
        raise BadInput(
            f"{variable} must be an http, https or socks5 URL such as http://user:password@proxy.example:3128,"
            " with any special character of the password written as %XX."
        ) from None


def _parse(variable: str, value: str) -> Proxy:
    url = value if "://" in value else f"http://{value}"
    parts = urlsplit(url)
    # An @ past the host means that a / or # has ended it early, and that it is a part of the credentials.
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or url.count("@") != parts.netloc.count("@"):
        raise ValueError
    url.encode()  # refuses bytes of the environment that are no text
    credentials = (unquote(parts.username or ""), unquote(parts.password or ""))
    return Proxy(
        variable,
        parts.scheme,
        host_of(url).encode("idna").decode(),  # which refuses what no resolver takes
        parts.port or _DEFAULT_PORTS[parts.scheme],
        credentials if any(credentials) else None,
        resolves=os.environ.get(RESOLVES_VARIABLE, "").strip().lower() in ("1", "true", "yes"),
    )


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY does: *, a domain, an address or a range, perhaps with a port."""
    if with_port := _WITH_PORT.fullmatch(entry):
        if int(with_port["port"]) != port:
            return False
        entry = with_port["name"]
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    return entry == "*" or f".{host}".endswith(f".{entry.strip('*.')}")
