"""What a render is asked for, whom it asks before each request, and what it gives."""

from typing import NamedTuple, Protocol

import msgspec

from sitefacts.domain.retrieval import Cookie, Request, Response


class Order(msgspec.Struct, frozen=True):
    request: Request  # its validators are not used: the same document may show other data today
    expand: bool = False  # press "load more" and scroll, until the page gains no more links
    cookies: tuple[Cookie, ...] = ()  # the only ones that the page starts with
    form: dict[str, str] = {}  # typed into the fields of these names, whose form is then sent


class Manners(Protocol):
    """The caller's rules for a render's requests. Its methods are called in other threads, and may wait."""

    def admit(self, url: str, *, is_document: bool, patience: float) -> None:
        """Return when the request may start, or raise. The order's own URL is not asked about."""

    def heed(self, response: Response) -> None:
        """Hear of an error status in answer to a data request."""

    def may_run(self, document: Response) -> bool:
        """Whether the document's scripts are to run. If not, it is the render's result."""


class Lack(NamedTuple):
    """Data that the page asked for and did not get, so that what it shows may be out of date."""

    detail: str
    transient: bool
    is_open: bool = False  # the request has not failed, but has no answer


class Rendered(NamedTuple):
    response: Response
    is_rendered: bool = True  # false for a document that is given as it came, such as an error page
    lack: Lack | None = None
    is_cut: bool = False  # it was to be expanded, and has more than it shows
    cookies: tuple[Cookie, ...] = ()  # all that the page ended with, if the order had cookies or a form


class NotAPage(Exception):
    """The address holds a file, such as a PDF, which needs no browser."""
