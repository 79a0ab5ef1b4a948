"""Files as people save them, as text."""

import codecs
from typing import NamedTuple

# What Windows and its spreadsheets write. With all that the detector knows, a short file fits too many.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp874 cp932 cp949 cp1250 cp1251 cp1252 cp1253
    cp1254 cp1255 cp1256 cp1257 cp1258 gb18030 big5hkscs""".split()  # noqa: SIM905
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Decoded(NamedTuple):
    text: str
    is_certain: bool  # false where the letters beyond ASCII are those of a guessed encoding


def decode_text(data: bytes, charset: str | None = None) -> Decoded:
    """As for a web page, a byte order mark outranks the declared `charset`, and that outranks a guess."""
    if charset and not data.startswith(_BYTE_ORDER_MARKS):
        import turbohtml.detect  # noqa: F401  # it registers the whatwg-* codecs

        return Decoded(data.decode(f"whatwg-{charset}"), is_certain=True)
    if data.isascii() and b"\0" not in data:  # which spares most commands the 0.1 s that loading takes
        return Decoded(data.decode(), is_certain=True)
    import chardet

    encoding = (
        chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    )
    text = data.decode(encoding).removeprefix("\ufeff")
    return Decoded(text, text.isascii() or encoding.lower().startswith("utf-"))


def as_text(data: bytes) -> str:
    return decode_text(data).text
