"""Relative links on a server that answers any path, which lead to the same page ever deeper down."""

import re
from typing import Literal
from urllib.parse import unquote, urlsplit

from sitefacts.domain.digests import digest
from sitefacts.html.page import Page
from sitefacts.pipeline.discovery.frontier import Frontier

_ROOTED = re.compile(r"/|[a-z]+:", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")


def rooted(links: list[str]) -> list[str]:
    """Those that lead to the same place from any folder."""
    return [link for link in links if _ROOTED.match(link)]


def recurrence(
    frontier: Frontier, page: Page, links: list[str], *, exact: bool
) -> Literal["copy", "same_links"] | None:
    """How a page repeats one from higher up, if it also has the link that would repeat it further down.

    Unless `exact`, a copy may differ in its numbers and in its own path, and a page in a folder whose
    name repeats needs only the same links.
    """
    path = urlsplit(page.url).path
    if urlsplit(page.base_url).path.rpartition("/")[0] != path.rpartition("/")[0]:
        return None
    descents = sorted(filter(None, map(_descent, links)))
    if not descents:
        return None
    text = page.text if exact else _DIGITS.sub("", page.text.replace(path, "").replace("/", ""))
    is_copy = _was_higher(frontier, digest(descents, text), path)
    has_same_links = _was_higher(frontier, digest(descents), path)
    if not unquote(path).endswith(tuple(map(unquote, descents))):
        return None
    if is_copy:
        return "copy"
    *above, folder, _ = path.split("/")
    return "same_links" if has_same_links and folder in above and not exact else None


def _descent(link: str) -> str | None:
    """How the path ends that a relative link leads to, if that lies in a deeper folder."""
    if _ROOTED.match(link):
        return None
    steps = re.split("[?#]", link, maxsplit=1)[0].split("/")
    names = [step for step in steps if step not in (".", "..")]
    return "/" + "/".join(names) if len(names) - 1 > steps.count("..") else None


def _was_higher(frontier: Frontier, likeness: str, path: str) -> bool:
    depth = path.count("/")
    frontier.highest[likeness] = min(depth, frontier.highest.get(likeness, depth))
    return frontier.highest[likeness] < depth
