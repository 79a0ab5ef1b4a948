import gzip
import tracemalloc
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.bodies import as_gzip, beginning, decode
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.fetch.zstd import zstd

PAGE = b"".join(b"<p>%d</p>" % number for number in range(300))
PACKED = gzip.compress(PAGE)
ENCODERS = [
    (None, bytes),
    ("identity", bytes),
    ("UTF-8", bytes),
    ("GZip", gzip.compress),
    ("gzip", lambda page: gzip.compress(page[:5]) + gzip.compress(page[5:])),
    ("gzip", lambda page: gzip.compress(page) + b"<!-- cached -->"),
    ("gzip, gzip", lambda page: gzip.compress(gzip.compress(page))),
    ("deflate", zlib.compress),
    ("deflate", lambda page: zlib.compress(page, wbits=-15)),
    ("br", brotli.compress),
    ("gzip, br", lambda page: brotli.compress(gzip.compress(page))),
    ("zstd", zstd.compress),
    ("zstd", lambda page: zstd.compress(page[:5]) + zstd.compress(page[5:])),
]
COMPRESSIONS = pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("gzip", lambda page: gzip.compress(page, 1)),
        ("br", lambda page: brotli.compress(page, quality=1)),
        ("zstd", zstd.compress),
    ],
)


@given(st.binary(max_size=2000), st.sampled_from(ENCODERS))
def test_any_encoding_decodes_and_is_stored_as_plain_gzip(page, encoder):
    encoding, encode = encoder
    assert decode(encode(page), encoding, 4000) == page
    assert gzip.decompress(as_gzip(encode(page), encoding, page)) == page


def test_gzip_is_stored_as_it_arrived():
    assert as_gzip(PACKED, "gzip", PAGE) is PACKED


@COMPRESSIONS
def test_a_stream_cut_anywhere_is_truncated(encoding, encode):
    packed = encode(PAGE)
    for length in range(1, len(packed)):
        with pytest.raises(SourceFault, match="truncated_body"):
            decode(packed[:length], encoding, 2**20)


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (PAGE, "gzip"),
        (PACKED[:-8] + bytes(8), "gzip"),
        (PAGE, "compress"),
        (PAGE, "br"),
        (PAGE, "zstd"),
        (gzip.compress(b"") * 5000, "gzip"),
    ],
    ids=["plain", "checksum", "unknown", "not br", "not zstd", "endless members"],
)
def test_a_body_that_is_not_what_it_says_is_refused(body, encoding):
    with pytest.raises(SourceFault, match="bad_encoding"):
        decode(body, encoding, 2**20)


@pytest.mark.parametrize(("encoding", "encode"), ENCODERS)
def test_the_limit_is_exact(encoding, encode):
    assert decode(encode(PAGE), encoding, len(PAGE)) == PAGE
    with pytest.raises(SourceFault, match="too_large"):
        decode(encode(PAGE), encoding, len(PAGE) - 1)


@COMPRESSIONS
def test_a_bomb_is_refused_without_being_expanded(encoding, encode):
    bomb = encode(bytes(30 * 2**20))
    tracemalloc.start()
    with pytest.raises(SourceFault, match="too_large"):
        decode(bomb, encoding, 2**20)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * 2**20


def test_an_empty_body_needs_no_decoding():
    assert decode(b"", "gzip", 10) == b""


@COMPRESSIONS
def test_a_large_body_is_whole_and_counts_against_the_memory_budget(encoding, encode, monkeypatch):
    page, taken = PAGE * 1000, []
    monkeypatch.setattr(MEMORY, "take", taken.append)
    assert decode(encode(page), encoding, len(page)) == page
    assert sum(taken) >= len(page) - 2**18


def test_a_decoders_window_is_counted_before_it_is_filled(monkeypatch):
    taken = []
    monkeypatch.setattr(MEMORY, "take", taken.append)
    decode(brotli.compress(PAGE, lgwin=24), "br", 2**20)
    assert taken[0] == 2**24


def test_a_zstandard_window_beyond_that_of_http_is_refused():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 27})
    with pytest.raises(SourceFault, match="bad_encoding"):
        decode(packer.compress(PAGE) + packer.flush(), "zstd", 2**20)


@COMPRESSIONS
def test_the_beginning_is_read_alone(encoding, encode):
    assert beginning(encode(PAGE * 1000), encoding, 100) == PAGE[:100]
    assert beginning(PAGE, encoding, 100) == b""
