"""The blobs' contract, on every back end."""

import time

import pytest

from sitefacts.storage.protocols import Missing


def test_a_blob_is_read_as_it_was_last_written(store):
    for data in (b"first", b"", bytes(range(256)) * 999):
        store.blobs.put("evidence/shop/a.gz", data)
        assert store.blobs.get("evidence/shop/a.gz") == data


def test_deleting_is_repeatable_and_leaves_the_blob_missing(store):
    store.blobs.put("runs/a", b"1")
    store.blobs.delete("runs/a")
    store.blobs.delete("runs/a")
    with pytest.raises(Missing):
        store.blobs.get("runs/a")


def test_a_listing_matches_any_prefix_and_gives_times(store):
    for key in ("evidence/a/ab-1", "evidence/a/ab-2", "evidence/a/ac-1", "evidence/ab/1"):
        store.blobs.put(key, b"1")

    def keys(prefix):
        return sorted(blob.key for blob in store.blobs.list(prefix))

    assert keys("evidence/a/ab-") == ["evidence/a/ab-1", "evidence/a/ab-2"]
    assert keys("evidence/a/") == ["evidence/a/ab-1", "evidence/a/ab-2", "evidence/a/ac-1"]
    assert keys("runs/") == []
    assert next(store.blobs.list("evidence/")).modified_at == pytest.approx(time.time(), abs=600)


def test_a_document_that_is_not_there_is_missing(store):
    with pytest.raises(Missing):
        store.files.read("uploads/shop/none.pdf", 10)


def test_a_size_is_known_without_reading(store):
    store.blobs.put("evidence/a", b"four")
    assert store.blobs.size("evidence/a") == 4
    with pytest.raises(Missing):
        store.blobs.size("evidence/b")
