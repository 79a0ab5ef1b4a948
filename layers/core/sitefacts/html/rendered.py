"""The mark on a rendered page that did not get all its data. It is stored with the page."""

import re
from html import escape, unescape

_MARK = re.compile(rb"<!--sitefacts lacks: ([^<>]*)-->")


def with_lack(body: bytes, detail: str) -> bytes:
    return f"<!--sitefacts lacks: {escape(detail)}-->".encode() + body


def lack_of(body: bytes) -> str | None:
    """What the page lacks, in a sentence."""
    mark = _MARK.match(body)
    return unescape(mark[1].decode(errors="replace")) if mark else None
