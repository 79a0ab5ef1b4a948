"""Which addresses may be fetched: the public web, and the networks that the operator opened."""

import re
import socket
from collections.abc import Callable, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.urls import MAX_URL_LENGTH

Address = IPv4Address | IPv6Address
Resolver = Callable[[str, int], list[str]]

WEB_PORTS = {"http": 80, "https": 443}

_NAT64 = ip_network("64:ff9b::/96")
_IPV6_UNICAST = ip_network("2000::/3")
# Ranges that are not the public web, though some Python versions call them global.
_NOT_PUBLIC = [
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("2001::/23"),  # protocol assignments, with Teredo tunnels
    ip_network("2002::/16"),  # 6to4 tunnels
    ip_network("3fff::/20"),  # documentation
]
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".intranet", ".lan", ".corp", ".home.arpa")
_NUMERIC = re.compile(r"[0-9][0-9a-fx.]*")


def system_resolver(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class Guard:
    """Its checks raise SourceFault with the reason `address_forbidden`."""

    def __init__(self, allow_networks: Sequence[str] = (), resolve: Resolver = system_resolver) -> None:
        try:
            self._allowed = [ip_network(network, strict=False) for network in allow_networks]
        except ValueError as error:
            raise BadInput(f'allow_networks: {error}. Write a range such as "10.0.0.0/8".') from error
        self._resolve = resolve

    def check_url(self, url: str) -> httpx.URL:
        """Make the checks that need no network, and give the URL as it will be requested."""
        if len(url) > MAX_URL_LENGTH:
            raise _forbidden(f"the URL is longer than {MAX_URL_LENGTH} characters")
        try:
            target = httpx.URL(url)
            host, port = endpoint_of(target)
        except (httpx.InvalidURL, ValueError):
            # Its message may quote the URL.
            raise _forbidden("the URL is malformed") from None
        if target.scheme not in WEB_PORTS or not host or not 0 < port < 2**16:
            raise _forbidden("only http and https URLs with a host and a valid port are fetched")
        if target.userinfo:
            raise _forbidden("the URL holds a user name or password")
        if address := _literal(host):
            self._check_address(host, address, port)
        elif port not in WEB_PORTS.values() and not self._allowed:
            raise _forbidden_port(host, port)
        return target

    def addresses(self, host: str, port: int) -> list[str]:
        """Resolve the host once and check every answer. Connect to these, never to the name."""
        literal = _literal(host)
        found = [literal] if literal else self._look_up(host, port)
        for address in found:
            self._check_address(host, address, port)
        return list(dict.fromkeys(map(str, found)))

    def check_name(self, host: str, port: int) -> None:
        """Check a name that another party will look up. A public one may be unknown to our resolver."""
        try:
            self.addresses(host, port)
        except SourceFault as fault:
            name = host.removesuffix(".")
            if fault.reason != "dns_failed" or "." not in name or name.endswith(_LOCAL_SUFFIXES):
                raise
            if port not in WEB_PORTS.values():
                raise _forbidden_port(host, port) from None

    def _look_up(self, host: str, port: int) -> list[Address]:
        try:
            answers = self._resolve(host, port)
        except (OSError, UnicodeError):
            answers = []
        if not answers:
            raise SourceFault("dns_failed", f"{host} has no address", transient=True, blames_host=True)
        return [_unmapped(ip_address(answer)) for answer in answers]

    def _check_address(self, host: str, address: Address, port: int) -> None:
        if any(address in network for network in self._allowed):
            return
        if not _is_public(address):
            named = host if host == str(address) else f"{host} ({address})"
            raise _forbidden(
                f"{named} is not a public address. If you mean to fetch it, "
                "add its range to allow_networks under [fetch] in sitefacts.toml"
            )
        if port not in WEB_PORTS.values():
            raise _forbidden_port(host, port)


def endpoint_of(target: httpx.URL) -> tuple[str, int]:
    """The host, in ASCII, and the port."""
    port = WEB_PORTS.get(target.scheme, 0) if target.port is None else target.port
    return target.raw_host.decode("ascii"), port


def is_address(host: str) -> bool:
    return _literal(host) is not None


@lru_cache(maxsize=4096)
def _literal(host: str) -> Address | None:
    """The address that a host spells out, also as 2130706433, 0x7f.1 or 127.1."""
    try:
        if _NUMERIC.fullmatch(host):
            return IPv4Address(socket.inet_aton(host.removesuffix(".")))
        return _unmapped(IPv6Address(host))
    except (OSError, ValueError):
        return None


def _unmapped(address: Address) -> Address:
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def _is_public(address: Address) -> bool:
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _IPV6_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _NOT_PUBLIC)


def _forbidden_port(host: str, port: int) -> SourceFault:
    return _forbidden(
        f"{host} is asked for on port {port}. Ports other than 80 and 443 are fetched only "
        "on the ranges in allow_networks under [fetch] in sitefacts.toml"
    )


def _forbidden(detail: str) -> SourceFault:
    return SourceFault("address_forbidden", detail)
