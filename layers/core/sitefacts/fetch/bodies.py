"""Bodies as they travel and as they are stored: compressed, and never trusted to stay small."""

import io
import struct

from isal import igzip, isal_zlib

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, SourceFault
from sitefacts.fetch.memory_budget import MEMORY, OWN_BYTES

GZIP_MAGIC = b"\x1f\x8b"
MAX_TAGS = 1_000_000  # start and end tags alike

_GZIP = {"gzip", "x-gzip"}
# Browsers ignore the last three, so servers that send them by mistake are never corrected.
_PLAIN = {"", "identity", "none", "utf-8", "binary"}
_FEW_TAGS = 100_000
_BYTES_FOR_A_TAG = 150  # of the parsed tree, as measured
_MAX_CODINGS = 3
_MAX_GZIP_MEMBERS = 100
_GZIP_WINDOW, _ZLIB_WINDOW, _RAW_WINDOW = 31, 15, -15


def size_limit(content_type: str | None) -> int:
    """The most bytes that a body of this type may have, as it arrives and once decoded."""
    return MAX_PAGE_BYTES if "html" in (content_type or "").lower() else MAX_DOCUMENT_BYTES


def too_large(limit: int) -> SourceFault:
    return SourceFault("too_large", f"the body is over the limit of {limit / 2**20:g} MiB")


def decode(body: bytes, content_encoding: str | None, limit: int) -> bytes:
    """Undo a Content-Encoding. Raises SourceFault: `too_large`, `truncated_body` or `bad_encoding`."""
    codings = _codings(content_encoding) if body else []
    if len(codings) > _MAX_CODINGS or not set(codings) <= {*_GZIP, "deflate"}:
        raise SourceFault("bad_encoding", f"the body is encoded as {content_encoding!r:.60}, not as gzip")
    for coding in reversed(codings):
        body = _gunzip(body, limit) if coding in _GZIP else _inflate(body, _deflate_window(body), limit)[0]
    if len(body) > limit:
        raise too_large(limit)
    return body


def reserve_for_parsing(body: bytes) -> None:
    """A tree's size follows the number of tags, not of bytes. Raises SourceFault past the limit."""
    tags = body.count(b"<") if len(body) > 10 * _FEW_TAGS else 0
    if tags > MAX_TAGS:
        raise SourceFault("too_large", f"the page has more tags than the limit of {MAX_TAGS:,}")
    if tags > _FEW_TAGS:
        MEMORY.take(tags * _BYTES_FOR_A_TAG)


def as_gzip(body: bytes, content_encoding: str | None, decoded: bytes) -> bytes:
    """`decoded` as a gzip file: the bytes that arrived, where they are just that."""
    if content_encoding and body.startswith(GZIP_MAGIC):
        trailer = struct.pack("<II", isal_zlib.crc32(decoded), len(decoded))
        if body.endswith(trailer):
            return body
    return igzip.compress(decoded, compresslevel=1, mtime=0)


def _codings(content_encoding: str | None) -> list[str]:
    names = (name.strip() for name in (content_encoding or "").lower().split(","))
    return [name for name in names if name not in _PLAIN]


def _gunzip(body: bytes, limit: int) -> bytes:
    """Join the file's members. What follows the last is ignored, as browsers do."""
    if not GZIP_MAGIC.startswith(body[:2]):
        raise SourceFault("bad_encoding", "the body is declared as gzip, but it is not")
    members: list[bytes] = []
    while len(members) < _MAX_GZIP_MEMBERS:
        member, body = _inflate(body, _GZIP_WINDOW, limit, used=sum(map(len, members)))
        members.append(member)
        if not body or not GZIP_MAGIC.startswith(body[:2]):
            return b"".join(members)
    raise SourceFault("bad_encoding", f"the gzip body has more than {_MAX_GZIP_MEMBERS} parts")


def _deflate_window(body: bytes) -> int:
    """By "deflate" some servers mean a zlib stream, as the standard says, and some a bare one."""
    header = int.from_bytes(body[:2])
    return _ZLIB_WINDOW if header & 0x0F00 == 0x0800 and header % 31 == 0 else _RAW_WINDOW


def _inflate(body: bytes, window: int, limit: int, used: int = 0) -> tuple[bytes, bytes]:
    """One compressed stream's content, and the bytes after it."""
    stream = isal_zlib.decompressobj(window)
    with io.BytesIO() as content:
        while not stream.eof:
            # Steps that grow with the content keep both their number and what is held unasked small.
            step = min(max(content.tell() // 4, OWN_BYTES), limit - used - content.tell() + 1)
            MEMORY.take(step if content.tell() else 0)
            try:
                written = content.write(stream.decompress(body, step))
            except isal_zlib.error as error:  # type: ignore[misc]  # its stub calls the class an instance
                raise SourceFault("bad_encoding", "the compressed body is corrupt", transient=True) from error
            if used + content.tell() > limit:
                raise too_large(limit)
            if written < step and not stream.eof:
                raise SourceFault("truncated_body", "the compressed body is cut short", transient=True)
            body = stream.unconsumed_tail
        return content.getvalue(), stream.unused_data
