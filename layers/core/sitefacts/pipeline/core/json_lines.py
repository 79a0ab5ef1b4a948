"""JSON Lines that are safe to print."""

import re
from typing import Any

import msgspec

# JSON escapes the C0 controls, but terminals also obey C1, and some readers split lines at U+2028 and U+2029.
# A pattern that starts with a literal is searched for many times faster than a choice of two.
_UNSAFE = re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2\x80[\xa8\xa9]")
_encode = msgspec.json.Encoder(enc_hook=lambda model: model.model_dump(mode="json")).encode


def json_line(value: Any) -> bytes:
    line = _encode(value)
    if not line.isascii():
        for pattern in _UNSAFE:
            line = pattern.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), line)
    return line + b"\n"
