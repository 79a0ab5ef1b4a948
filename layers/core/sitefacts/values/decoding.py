"""Files as people save them, as text."""

import re
from typing import NamedTuple

# Apart from any letter, £, ¼, ½ and ¾ say nothing of the language. The detector would take them for Ł or ľ.
_LONE_SIGN = re.compile(rb"[\xa3\xbc-\xbe](?<![A-Za-z\x80-\xff].)(?![@-\xff])")
_NEUTRAL_SIGN = b"\x80"  # the euro, in most Windows encodings


class Decoded(NamedTuple):
    text: str
    is_certain: bool  # false where the letters beyond ASCII are those of a guessed encoding


def decode_text(data: bytes, charset: str | None = None) -> Decoded:
    """As for a web page, a byte order mark outranks the declared `charset`, and that outranks a guess."""
    from turbohtml.detect import detect

    found = detect(_LONE_SIGN.sub(_NEUTRAL_SIGN, data))
    codec = f"whatwg-{charset}" if charset and not found.bom else found.codec
    text = data.decode(codec or "utf-8").removeprefix("\ufeff")
    return Decoded(text, bool(charset) or text.isascii() or (found.encoding or "").startswith("UTF-"))


def as_text(data: bytes) -> str:
    return decode_text(data).text
