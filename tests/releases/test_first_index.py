"""The index that the first release made serves until it has been rebuilt."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from sitefacts import open_dataset
from sitefacts.pipeline.search.index_state import mark
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.pipeline.search.labels import search_labels
from sitefacts.pipeline.search.queries import chunks, search
from sitefacts.pipeline.search.readers import published_reader
from testkit.embeddings import vector


@pytest.fixture
def embedded(monkeypatch):
    """The texts given to a model that stands in for the default one."""
    texts = []

    class Model:
        def count_tokens(self, text):
            return len(text.split())

        def embed(self, given):
            texts.extend(given)
            return np.array([vector(text, 384) for text in given], np.float32)

    for module in ("embeddings", "index_writer"):
        monkeypatch.setattr(f"sitefacts.search.{module}.load_embedder", lambda _: Model())
    return texts


@pytest.fixture
def dataset(tmp_path, embedded):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    return open_dataset("default-help", store=tmp_path / "sitefacts-data")


def index_format(dataset):
    return published_reader(dataset.store, dataset.name).identity.format


def test_it_serves_with_labels_until_the_new_one_is_whole(dataset):
    store, name = dataset.store, dataset.name
    manual = dataset.search("E-4012")[0].source_id
    store.sources(name).update(manual, lambda old: replace(old, spec=replace(old.spec, labels={"a": "b"})))
    mark(store, name, [manual])

    def check():
        assert {hit.source_id for hit in search(store, name, "returning orders", where={"a": "b"})} == {
            manual
        }
        assert search_labels(store, name)["a"] == ["b"]
        assert dataset.search("E-4012")[0].page == 3

    check()
    deadline = store.clock.now() + 60
    with pytest.MonkeyPatch.context() as patch:
        update_index(
            store,
            name,
            lambda *_: patch.setattr(type(store.clock), "now", lambda _: deadline + 1),
            deadline=deadline,
        )
    assert index_format(dataset) == 1
    check()
    assert update_index(store, name)
    assert index_format(dataset) == 2
    check()
    assert dataset.verify().problems == []


def test_rebuilding_it_keeps_its_vectors(dataset):
    def vectors():
        return {
            each["chunk_id"]: each["vector"] for each in chunks(dataset.store, dataset.name, vectors=True)
        }

    before = vectors()
    update_index(dataset.store, dataset.name)
    assert index_format(dataset) == 2
    assert vectors() == before
