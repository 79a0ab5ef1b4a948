"""How pages are fetched, and how often a failed fetch is tried again."""

import ipaddress
import random
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sitefacts.domain.clock import HOUR
from sitefacts.domain.errors import BadInput
from sitefacts.settings.secrets import Secrets, check_references, resolve
from sitefacts.settings.section import Section

BROWSER = "browser"

Via = Literal["direct", "browser", "context-dev", "nstproxy"]
Rate = Annotated[float, Field(ge=0.0001)]
Connections = Annotated[int, Field(ge=1, le=256)]

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"([!-~]([ -~]*[!-~])?)?")
_OUR_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "range"}


def _network(text: str) -> str:
    return str(ipaddress.ip_network(text, strict=False))


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _OUR_HEADERS:
            raise ValueError(f"{name!r} is not a header that can be set")
        if not _HEADER_VALUE.fullmatch(value):
            raise ValueError(f"the value of {name} must be one line of ASCII, with no space at its ends")
        check_references(value)
    return headers


def resolve_headers(headers: dict[str, str], secret: Secrets) -> dict[str, str]:
    """The headers as they are sent. Raises BadInput, whose message holds no secret."""
    resolved = {name: resolve(value, secret) for name, value in headers.items()}
    for name, value in resolved.items():
        if not _HEADER_VALUE.fullmatch(value):
            raise BadInput(f"The secret in the header {name} must be one line of ASCII.")
    return resolved


Headers = Annotated[dict[str, str], AfterValidator(_headers)]


class FetchSettings(Section):
    via: Via = "direct"
    requests_per_second: Rate = 1
    connections_per_host: Connections = 2
    timeout_seconds: float = Field(60, gt=0, le=600)
    allow_networks: list[Annotated[str, AfterValidator(_network)]] = Field(default_factory=list)


class RetrySettings(Section):
    attempts: int = Field(3, ge=1, le=100)
    first_delay_seconds: float = Field(5, ge=0, le=HOUR)

    def delay_after(self, attempt: int) -> float:
        """Doubling, capped, and with jitter so that sources which failed together do not return together."""
        return min(self.first_delay_seconds * 2.0 ** (attempt - 1) * random.uniform(1, 1.25), HOUR)
