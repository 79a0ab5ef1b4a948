"""The part of a site that discovery may look at."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationError

from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.urls import MAX_URL_LENGTH, canonical_url
from sitefacts.settings.section import Section

MAX_PAGES = 1_000_000
DEFAULT_CRAWL_PAGES = 10_000


def _start(url: str) -> str:
    try:
        parts = urlsplit(canonical_url(url))
    except ValueError:
        raise ValueError("the URL has no valid host and port") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("the URL must start with http:// or https:// and name a host")
    if "@" in urlsplit(url).netloc:
        raise ValueError("the URL must hold no user name or password")
    return url.strip()


def _pattern(pattern: str) -> str:
    if not pattern or re.search(r"^\^|\\|\.[*+]", pattern):
        raise ValueError(f"{pattern!r} must be a pattern such as /products/*, not a regular expression")
    return pattern


Patterns = list[Annotated[str, AfterValidator(_pattern)]]


class Scope(Section):
    """`[datasets.NAME.scope]`"""

    url: Annotated[str, Field(max_length=MAX_URL_LENGTH), AfterValidator(_start)]
    crawl: bool = False
    via: Literal["direct", "context-dev"] = "direct"
    include: Patterns = Field(default_factory=list)
    exclude: Patterns = Field(default_factory=list)
    max_pages: int | None = Field(None, ge=1, le=MAX_PAGES)
    max_depth: int = Field(10, ge=0)

    @property
    def page_limit(self) -> int:
        return self.max_pages or (DEFAULT_CRAWL_PAGES if self.crawl else MAX_PAGES)

    @cached_property
    def id(self) -> str:
        return digest(self.model_dump(exclude_defaults=True))


def joint_id(scopes: list[Scope]) -> str:
    return scopes[0].id if len(scopes) == 1 else digest([scope.id for scope in scopes])


def checked_scope(url: str, **options: Any) -> Scope:
    """A scope from a command's or a method's arguments."""
    fields = {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}
    try:
        return Scope.model_validate({"url": url, **fields})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}.") from error
