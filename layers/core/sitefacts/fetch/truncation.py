"""Whether a body ends as a whole one does, for when HTTP cannot tell."""

import re

_TAIL = 2**16  # servers add scripts and comments after the last tag
_OPENING = re.compile(rb"<(html|body)[\s>]", re.IGNORECASE)


def is_closed(body: bytes) -> bool:
    """Whether it has HTML's last end tags, other than as text in a script."""
    tail = body[-_TAIL:].lower()
    at = max(tail.rfind(b"</html"), tail.rfind(b"</body"))
    return at >= 0 and not _in_script(tail[:at])


def breaks_off(body: bytes) -> bool:
    """Whether HTML stops inside a tag or a script, before its end tags."""
    tail = body[-_TAIL:].lower()
    inside = _in_script(tail) or tail.rfind(b"<") > tail.rfind(b">") or b"<" not in tail
    return inside and body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and not is_closed(body)


def lacks_its_end(body: bytes) -> bool:
    """Whether a page or a PDF begins something that it does not finish."""
    if body.startswith(b"%PDF-"):
        return b"%%EOF" not in body[-1024:]
    return breaks_off(body) or (_OPENING.search(body, 0, _TAIL) is not None and not is_closed(body))


def _in_script(html: bytes) -> bool:
    return html.rfind(b"<script") > html.rfind(b"</script")
