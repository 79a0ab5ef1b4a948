"""Ids that a person can read, made from an address or a file's name."""

import re
import unicodedata
from urllib.parse import unquote, urlsplit

from sitefacts.domain.digests import digest
from sitefacts.domain.urls import canonical_url

MAX_PART_CHARS = 80
_DIGEST_CHARS = 6
_ENDING = re.compile(r"(?:/index)?\.[a-z]\w{1,4}\Z", re.IGNORECASE)
_PLAIN_PATH = re.compile(r"[\w.-]+(/[\w.-]+)*")


def site_id(url: str) -> str:
    return _words(urlsplit(canonical_url(url)).netloc.removeprefix("www."))


def page_id(site: str, url: str) -> str:
    """`shop.example:c:elbows`. No two pages of a site share one, and it has no slash, as an item's has.

    A query may hold a key, so it is only told apart by a digest.
    """
    parts = urlsplit(canonical_url(url))
    path = unquote(parts.path).strip("/")
    if parts.query or len(path) > MAX_PART_CHARS or not _PLAIN_PATH.fullmatch(path):
        return told_apart(f"{site}:{_words(_ENDING.sub('', path))}", f"{parts.path}?{parts.query}")
    return f"{site}:{path.replace('/', ':')}"


def file_id(name: str) -> str:
    return _words(_ENDING.sub("", name).lower())


def told_apart(name: str, address: str) -> str:
    return f"{name}-{digest(address)[:_DIGEST_CHARS]}"


def _words(text: str) -> str:
    words = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", text))
    return words[:MAX_PART_CHARS].strip("-.") or "index"
