"""One way to read each of HTTP's compressions a bounded piece at a time."""

from contextlib import suppress
from typing import Protocol, Self, cast

import brotli
from isal import igzip_lib

from sitefacts.fetch.zstd import zstd

# The cast is for isal's stub, which calls the class an instance.
CORRUPTION = (cast(type[Exception], igzip_lib.IsalError), brotli.error, zstd.ZstdError)

_ZSTD_WINDOW_LOG = 23  # 8 MiB, the most that HTTP allows (RFC 9659)


class Decompressor(Protocol):
    """One compressed stream."""

    window_bytes: int  # the memory that it may need for itself, where that is worth counting

    def read(self, size: int) -> bytes:
        """About `size` more bytes, and fewer only if the input has run out. Raises one of CORRUPTION."""

    @property
    def is_finished(self) -> bool: ...

    @property
    def rest(self) -> bytes:
        """What follows the finished stream."""


class Inflater:
    window_bytes = 0

    def __init__(self, body: bytes, wrapping: int) -> None:
        self._unread = body
        self._stream = igzip_lib.IgzipDecompressor(wrapping)

    @classmethod
    def of_gzip(cls, body: bytes) -> Self:
        return cls(body, igzip_lib.DECOMP_GZIP)

    @classmethod
    def of_deflate(cls, body: bytes) -> Self:
        """By "deflate" some servers mean a zlib stream, as the standard says, and some a bare one."""
        header = int.from_bytes(body[:2])
        is_zlib = header & 0x0F00 == 0x0800 and header % 31 == 0
        return cls(body, igzip_lib.DECOMP_ZLIB if is_zlib else igzip_lib.DECOMP_DEFLATE)

    def read(self, size: int) -> bytes:
        unread, self._unread = self._unread, b""
        return self._stream.decompress(unread, size)

    @property
    def is_finished(self) -> bool:
        return self._stream.eof

    @property
    def rest(self) -> bytes:
        return self._stream.unused_data


class Brotli:
    rest = b""  # the library takes anything after the stream for damage

    def __init__(self, body: bytes) -> None:
        self._unread = body
        self._stream = brotli.Decompressor()
        # The first four bits give the window's size (RFC 7932, 9.1).
        first = int.from_bytes(body[:1])
        self.window_bytes = 2 ** (17 + (first >> 1 & 0b111)) if first & 1 else 2**16

    def read(self, size: int) -> bytes:
        unread, self._unread = self._unread, b""
        piece: bytes = self._stream.process(unread, output_buffer_limit=size)
        return piece

    @property
    def is_finished(self) -> bool:
        return bool(self._stream.is_finished())


class Zstandard:
    def __init__(self, body: bytes) -> None:
        self._unread = body
        self._stream = zstd.ZstdDecompressor(
            options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
        )
        self.window_bytes = 2**_ZSTD_WINDOW_LOG
        with suppress(zstd.ZstdError):  # reading will say what is wrong
            if (size := zstd.get_frame_info(body).decompressed_size) is not None:
                self.window_bytes = min(size, self.window_bytes)

    def read(self, size: int) -> bytes:
        unread, self._unread = self._unread, b""
        return self._stream.decompress(unread, size)

    @property
    def is_finished(self) -> bool:
        return self._stream.eof

    @property
    def rest(self) -> bytes:
        return self._stream.unused_data
