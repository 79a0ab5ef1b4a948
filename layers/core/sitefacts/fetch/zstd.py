"""Zstandard, and a page as its difference from another."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["apply_difference", "difference", "zstd"]

_SMALLEST_WINDOW_LOG = 10
_SMALLEST_BASE = 8  # bytes; zstd refuses a shorter dictionary


def difference(base: bytes, body: bytes) -> bytes:
    """What `apply_difference` needs beside `base` to give `body`."""
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {
        parameter.compression_level: 1,
        # The whole base must be in reach. Without long matching, a quick level finds only its end.
        parameter.window_log: max((len(base) + len(body)).bit_length(), _SMALLEST_WINDOW_LOG),
        parameter.enable_long_distance_matching: True,
    }
    return zstd.compress(body, options=options, zstd_dict=_as_prefix(base))


def apply_difference(base: bytes, encoded: bytes, limit: int) -> bytes:
    """At most `limit` bytes. Raises ValueError for a damaged difference."""
    try:
        return zstd.ZstdDecompressor(_as_prefix(base)).decompress(encoded, limit)
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from error


def _as_prefix(base: bytes) -> tuple[zstd.ZstdDict, int]:
    return zstd.ZstdDict(base.ljust(_SMALLEST_BASE), is_raw=True).as_prefix
