"""Files as people save them, as text."""

from typing import NamedTuple

from turbohtml.detect import detect


class Decoded(NamedTuple):
    text: str
    is_certain: bool  # false where the letters beyond ASCII are those of a guessed encoding


def decode_text(data: bytes) -> Decoded:
    """Raises UnicodeDecodeError where the bytes are no text."""
    found = detect(data)
    text = data.decode(found.codec or "utf-8").removeprefix("\ufeff")
    return Decoded(text, text.isascii() or (found.encoding or "").startswith("UTF-"))


def as_text(data: bytes) -> str:
    return decode_text(data).text
