"""Pages stored as differences come back byte for byte, in little room."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.domain.digests import content_hash, digest
from sitefacts.fetch.zstd import apply_difference, difference
from sitefacts.pipeline.core.evidence import NewPage, SourcePages, copies
from sitefacts.storage.local import open_local
from sitefacts.storage.protocols import Missing
from testkit.pages import product_page
from tests.pipeline.shops import observe

URL = "https://shop.example/p"


def noise(seed, size):
    return random.Random(seed).randbytes(size // 2).hex().encode()


class Visitor:
    def __init__(self, store, source_id="a"):
        self.store, self.pages, self.seen = store, SourcePages(store, "default", source_id), []

    def see(self, body):
        after = content_hash(self.seen[-1]) if self.seen else None
        page = NewPage(content_hash(body), body)
        self.store.table.commit(self.pages.keep(URL, page, after=after, sample_of=None))
        self.seen.append(body)

    def read(self, body):
        return self.pages.read(URL, content_hash(body))


def blobs(store, suffix=""):
    return [blob.key for blob in store.blobs.list("evidence/") if blob.key.endswith(suffix)]


@given(st.binary(max_size=300), st.binary(max_size=300))
def test_a_difference_gives_the_body_back(base, body):
    assert apply_difference(base, difference(base, body), 1000) == body


def test_a_changed_token_takes_no_file(store):
    visitor, page = Visitor(store), noise(0, 200_000)
    for day in range(5):
        visitor.see(page[:5000] + noise(day + 1, 32) + page[5000:])
    assert len(blobs(store)) == 1
    assert max(len(row.value.difference) for row in copies(store, "default").scan()) < 200
    assert [visitor.read(body) for body in visitor.seen] == visitor.seen


@pytest.mark.parametrize(
    ("change", "bases"),
    [(lambda day: noise(day + 1, 20_000), 1), (lambda day: noise(1 if day else 2, 20_000) + bytes([day]), 2)],
    ids=["every day", "once and for good"],
)
def test_a_new_base_is_taken_only_where_it_saves_room(local_rig, change, bases):
    visitor = Visitor(local_rig.store)
    for day in range(30):
        visitor.see(noise(0, 200_000) + change(day))
    assert len(blobs(local_rig.store, ".gz")) == bases
    assert [visitor.read(body) for body in visitor.seen] == visitor.seen


@pytest.mark.parametrize("damage", [b"", b"\x1f\x8b broken"])
def test_a_damaged_base_is_told_and_is_mended_by_the_same_page(store, damage):
    visitor, first = Visitor(store), noise(0, 9000)
    visitor.see(first)
    visitor.see(first + b"more")
    store.blobs.put(*blobs(store), damage)
    with pytest.raises(Missing, match="damaged"):
        visitor.read(first + b"more")
    visitor.see(first)
    assert visitor.read(first + b"more") == first + b"more"


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 5)), max_size=14), st.sampled_from("abc"))
def test_letting_go_of_one_source_leaves_just_what_the_others_saw(tmp_path_factory, visits, gone):
    store = open_local(tmp_path_factory.mktemp("store"), create=True)
    visitors = {name: Visitor(store, name) for name in "abc"}
    for name, version in visits:
        visitors[name].see(noise(version // 4, 20_000) + noise(version + 9, 8000 * (version % 2)))
    leaving = visitors.pop(gone).pages
    for row in leaving.at_address(digest(URL)):
        write, blob = leaving.release(row)
        store.table.commit([write])
        if blob:
            store.blobs.delete(blob)
    for visitor in visitors.values():
        assert [visitor.read(body) for body in visitor.seen] == visitor.seen
    still_seen = {body for visitor in visitors.values() for body in visitor.seen}
    assert len(list(copies(store, "default").scan())) == len(still_seen)
    store.table.close()


def test_an_unchanged_observation_is_small_and_reads_whole(rig, site):
    pages = [product_page(extra=f"<!-- {token} -->") for token in "xyz"]
    for page in pages:
        observe(rig, site, page)
    rows = list(rig.store.table.scan(rig.store.observations("default", "a").pk))
    assert max(len(row.value) for row in rows[1:]) < 350
    history = rig.history("a")
    assert [each["provenance"]["content_hash"] for each in history] == [
        content_hash(p.encode()) for p in pages
    ]
    assert history[-1]["provenance"] == rig.record("a")["provenance"]
    assert history[-1]["evidence"] == rig.record("a")["evidence"]
