"""The body of a message in a work queue: one ticket, or a list of them."""

from typing import Annotated

import msgspec

from sitefacts.domain.sources import Ticket

_decode = msgspec.json.Decoder(Ticket | Annotated[list[Ticket], msgspec.Meta(min_length=1)]).decode


def write_tickets(tickets: list[Ticket]) -> str:
    return msgspec.json.encode(tickets if len(tickets) > 1 else tickets[0]).decode()


def read_tickets(body: str) -> list[Ticket]:
    """Raises msgspec.DecodeError."""
    found: Ticket | list[Ticket] = _decode(body)
    return found if isinstance(found, list) else [found]
