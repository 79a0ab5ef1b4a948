"""`[[datasets.NAME.alerts]]`"""

import re
from typing import Literal

from pydantic import Field, field_validator

from sitefacts.domain.urls import host_of
from sitefacts.settings.secrets import check_references
from sitefacts.settings.section import Section

MOST_ALERTS = 20
ADDRESS_FORMS = "an http(s) address, or an Apprise URL such as slack://… or mailtos://…"

Kind = Literal["changed", "added", "removed", "restored"]

_SCHEME = re.compile(r"([a-z][a-z0-9]{0,19})://\S", re.IGNORECASE)


class Alert(Section):
    to: str = Field(repr=False)
    fields: list[str] = Field(default_factory=list)
    min_change: float = Field(0, ge=0)
    hosts: list[str] = Field(default_factory=list)
    labels: dict[str, str] = Field(default_factory=dict)
    kinds: list[Kind] = Field(default_factory=list)

    @field_validator("to")
    @classmethod
    def _is_address(cls, to: str) -> str:
        check_references(to := to.strip())
        if not (scheme_of(to) or to.startswith("${")):
            raise ValueError(f"must be {ADDRESS_FORMS}, or a ${{NAME}} that holds one")
        return to

    @field_validator("hosts")
    @classmethod
    def _bare(cls, hosts: list[str]) -> list[str]:
        if not all(hosts) or any("/" in name or "*" in name for name in hosts):
            raise ValueError('each must be a bare host name, such as "shop.example.com"')
        return [host_of(f"//{name}") for name in hosts]

    @property
    def shown(self) -> str:
        """As much of the address as cannot be a secret."""
        return scheme_of(self.to) or self.to.partition("}")[0] + "}"


def scheme_of(address: str) -> str | None:
    found = _SCHEME.match(address)
    return found[1].lower() if found else None
