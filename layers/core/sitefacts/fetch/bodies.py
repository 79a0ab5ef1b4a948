"""Bodies as they travel and as they are stored: compressed, and never trusted to stay small."""

import io
import struct
from collections.abc import Callable
from contextlib import suppress

from isal import igzip, isal_zlib

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, SourceFault
from sitefacts.fetch.decompressors import CORRUPTION, Brotli, Decompressor, Inflater, Zstandard
from sitefacts.fetch.memory_budget import MEMORY, OWN_BYTES

GZIP_MAGIC = b"\x1f\x8b"
MAX_TAGS = 1_000_000  # start and end tags alike

# Browsers ignore the last three, so servers that send them by mistake are never corrected.
_PLAIN = {"", "identity", "none", "utf-8", "binary"}
_FEW_TAGS = 100_000
_BYTES_FOR_A_TAG = 150  # of the parsed tree, as measured
_MAX_CODINGS = 3
_MAX_PARTS = 100  # the members of gzip, the frames of Zstandard
_DECOMPRESSORS: dict[str, Callable[[bytes], Decompressor]] = {
    "gzip": Inflater.of_gzip,
    "deflate": Inflater.of_deflate,
    "br": Brotli,
    "zstd": Zstandard,
}
_NEXT_PART = {"gzip": GZIP_MAGIC, "zstd": b"\x28\xb5\x2f\xfd"}


def size_limit(content_type: str | None) -> int:
    """The most bytes that a body of this type may have, as it arrives and once decoded."""
    return MAX_PAGE_BYTES if "html" in (content_type or "").lower() else MAX_DOCUMENT_BYTES


def too_large(limit: int) -> SourceFault:
    return SourceFault("too_large", f"the body is over the limit of {limit / 2**20:g} MiB")


def decode(body: bytes, content_encoding: str | None, limit: int) -> bytes:
    """Undo a Content-Encoding. Raises SourceFault: `too_large`, `truncated_body` or `bad_encoding`."""
    codings = codings_of(content_encoding) if body else []
    if not _are_known(codings):
        raise SourceFault(
            "bad_encoding", f"the body is encoded as {content_encoding!r:.60}, which is unknown"
        )
    for coding in reversed(codings):
        body = _unpack(body, coding, limit)
    if len(body) > limit:
        raise too_large(limit)
    return body


def beginning(body: bytes, content_encoding: str | None, size: int) -> bytes:
    """The first bytes of the content, without unpacking the rest. Nothing, if `decode` would refuse them."""
    codings = codings_of(content_encoding)
    if _are_known(codings):
        with MEMORY.stay(), suppress(*CORRUPTION):
            for coding in reversed(codings):
                stream = _DECOMPRESSORS[coding](body)
                MEMORY.take(stream.window_bytes)
                body = stream.read(size)
            return body[:size]
    return b""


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


def codings_of(content_encoding: str | None) -> list[str]:
    """The compressions that a Content-Encoding names, in the order in which they were applied."""
    names = (name.strip() for name in (content_encoding or "").lower().split(","))
    return ["gzip" if name == "x-gzip" else name for name in names if name not in _PLAIN]


def _are_known(codings: list[str]) -> bool:
    return len(codings) <= _MAX_CODINGS and all(coding in _DECOMPRESSORS for coding in codings)


def _unpack(body: bytes, coding: str, limit: int) -> bytes:
    """Join the body's parts. What follows the last is ignored, as browsers do."""
    if coding == "gzip" and not GZIP_MAGIC.startswith(body[:2]):
        raise SourceFault("bad_encoding", "the body is declared as gzip, but it is not")
    magic, window_bytes = _NEXT_PART.get(coding), 0
    with io.BytesIO() as content:
        for _ in range(_MAX_PARTS):
            stream = _DECOMPRESSORS[coding](body)
            if stream.window_bytes > window_bytes:
                MEMORY.take(stream.window_bytes - window_bytes)
                window_bytes = stream.window_bytes
            _copy(stream, content, limit)
            body = stream.rest
            if not (body and magic and magic.startswith(body[: len(magic)])):
                return content.getvalue()
    raise SourceFault("bad_encoding", f"the {coding} body has more than {_MAX_PARTS} parts")


def _copy(stream: Decompressor, content: io.BytesIO, limit: int) -> None:
    while not stream.is_finished:
        # Steps that grow with the content keep both their number and what is held unasked small.
        step = min(max(content.tell() // 4, OWN_BYTES), limit - content.tell() + 1)
        MEMORY.take(step if content.tell() else 0)
        try:
            written = content.write(stream.read(step))
        except CORRUPTION as error:
            raise SourceFault("bad_encoding", "the compressed body is corrupt", transient=True) from error
        if content.tell() > limit:
            raise too_large(limit)
        if written > step:
            MEMORY.take(written - step)
        if written < step and not stream.is_finished:
            raise SourceFault("truncated_body", "the compressed body is cut short", transient=True)
