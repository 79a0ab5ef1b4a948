"""Files as people save them, as text."""

from turbohtml.detect import detect


def as_text(data: bytes) -> str:
    """Raises UnicodeDecodeError where the bytes are no text."""
    return data.decode(detect(data).codec or "utf-8").removeprefix("\ufeff")
