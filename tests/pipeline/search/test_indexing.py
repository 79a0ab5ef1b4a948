import shutil
import signal
import subprocess
import sys

import pytest

from sitefacts.domain.errors import EmbeddingError
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.search import queries as search
from sitefacts.pipeline.search.index_state import is_behind, published_indexes
from sitefacts.pipeline.search.index_storage import index_storage
from sitefacts.pipeline.search.indexer import Indexer
from sitefacts.search.index import IndexDamaged
from testkit.web import Reply
from tests.pipeline.search.library import RETURNS, SALARIES, TORQUE

KILLED_INDEXER = """
import os, pathlib, signal, sys
from sitefacts.search.index_writer import IndexWriter
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.storage.local import open_local

step = getattr(IndexWriter, sys.argv[2])

def last_step(*arguments, **options):
    step(*arguments, **options)
    os.kill(os.getpid(), signal.SIGKILL)

setattr(IndexWriter, sys.argv[2], last_step)
update_index(open_local(pathlib.Path(sys.argv[1])), "default")
"""


def serving(library):
    return published_indexes(library.store).value(library.name).serving


def test_an_edit_embeds_only_what_changed_and_a_refresh_nothing(library):
    library.add({"guide": f"{TORQUE}\n{RETURNS}"}, title="Guide")
    before = library.search("refund")[0]
    library.model.texts.clear()
    library.add({"guide": f"{TORQUE}\n{RETURNS}"}, title="Guide")
    assert library.model.texts == []
    library.add({"guide": f"{TORQUE.replace('40', '5')}\n{RETURNS}"}, title="Guide")
    assert ["5 Nm" in text for text in library.model.texts] == [True]
    after = library.search("refund")[0]
    assert (after.chunk_id, after.start) == (before.chunk_id, before.start - 1)
    assert ["40 Nm" in hit.text for hit in library.search("torque")] == [False, False]
    assert len(index_storage(library.store, library.name).names()) == 1


def test_a_removed_source_leaves_the_index_and_its_space_is_used_again(local, tmp_path):
    local.add({"a": TORQUE, "b": RETURNS})
    remove(local.store, local.name, ["a"])
    local.index()
    [vectors] = tmp_path.glob("store/index/default/*/vectors")
    size = vectors.stat().st_size
    local.add({"c": "Wash the car weekly."})
    assert vectors.stat().st_size == size
    assert local.found("automobile") == ["c", "b"]


@pytest.mark.parametrize("search_is_on", [True, False])
def test_a_purge_leaves_no_word_or_vector_in_the_index(local, tmp_path, search_is_on):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.glob("store/index/default/*/*"))

    local.add({"a": "Zxqjvk.", "b": RETURNS})
    vector = next(tmp_path.glob("store/index/default/*/vectors")).read_bytes()[:260]
    assert b"zxqjvk" in on_disk().lower()
    local.configure({"search": search_is_on})
    local.model.texts.clear()
    remove(local.store, local.name, ["a"], purge=True)
    local.index()
    assert b"zxqjvk" not in on_disk().lower()
    assert vector not in on_disk()
    assert local.model.texts == []
    local.configure()
    assert local.found("refund") == ["b"]


def test_the_old_model_serves_until_the_new_index_is_whole(library):
    library.add({"a": TORQUE, "b": RETURNS})
    library.configure(embedding=library.model.settings("words-64"))
    slow = {"progress": lambda *_: library.rig.clock.sleep(10)}

    def state():
        exported = list(search.chunks(library.store, library.name, vectors=True))
        return len(exported), {(chunk["model"], len(chunk["vector"])) for chunk in exported}

    assert not library.index(deadline=library.rig.clock.now() + 5, **slow)
    assert state() == (2, {("words-256", 256)})
    assert library.found("refund")[0] == "b"
    assert library.index()
    assert state() == (2, {("words-64", 64)})
    assert library.found("refund")[0] == "b"


def test_a_lost_index_is_rebuilt_without_fetching(library):
    library.add({"a": TORQUE, "b": RETURNS})
    index_storage(library.store, library.name).discard(serving(library))
    with pytest.raises(IndexDamaged):
        library.search("refund")
    library.site.requests.clear()
    library.index()
    assert library.found("refund") == ["b", "a"]
    assert library.site.requests == []


@pytest.mark.parametrize("pattern", ["vectors", "meta.json", "*.idx"])
def test_a_damaged_index_is_rebuilt(local, tmp_path, pattern):
    local.add({"a": TORQUE, "b": RETURNS})
    next(tmp_path.glob(f"store/index/default/*/{pattern}")).write_bytes(b"")
    with pytest.raises(IndexDamaged):
        local.search("refund")
    local.index()
    assert local.found("refund") == ["b", "a"]


@pytest.mark.parametrize(("step", "seen"), [("replace", "40 Nm"), ("commit", "55 Nm")])
def test_a_killed_indexer_leaves_old_or_new_chunks_and_never_both(local, tmp_path, step, seen):
    local.add({"a": TORQUE})
    local.search("torque")  # this process now holds the index open
    local.fetch({"a": TORQUE.replace("40", "55")})
    child = subprocess.run([sys.executable, "-c", KILLED_INDEXER, tmp_path / "store", step])
    assert child.returncode == -signal.SIGKILL
    assert [seen in hit.text for hit in local.search("torque")] == [True]
    local.index()
    assert [("55 Nm" in hit.text, hit.stale) for hit in local.search("torque")] == [(True, False)]


def test_a_change_during_indexing_is_not_forgotten(library):
    library.fetch({"a": TORQUE})
    changes = [{"a": RETURNS}]
    library.index(progress=lambda *_: changes and library.fetch(changes.pop()))
    library.index()
    assert [hit.title for hit in library.search("refund")] == ["Returns"]


@pytest.mark.parametrize("store", ["aws"], indirect=True)
def test_of_two_indexers_the_slower_cannot_publish_over_the_other(library):
    library.add({"a": TORQUE})
    library.fetch({"b": RETURNS})
    rivals = [lambda: library.add({"c": SALARIES})]
    library.index(progress=lambda *_: rivals and rivals.pop()())
    assert sorted(library.found("anything")) == ["a", "b", "c"]
    assert not is_behind(library.store, library.name)


@pytest.mark.parametrize("store", ["aws"], indirect=True)
def test_a_warm_reader_fetches_the_index_only_when_it_changes(library, monkeypatch):
    library.add({"a": TORQUE})
    get, fetched = library.store.blobs.get, []
    monkeypatch.setattr(library.store.blobs, "get", lambda key: fetched.append(key) or get(key))
    library.search("torque")
    library.search("tape")
    assert fetched == [f"index/default/{serving(library)}"]


def test_markers_stay_until_the_index_is_published(library, monkeypatch):
    library.fetch({"a": TORQUE})
    with monkeypatch.context() as patch:
        patch.setattr(Indexer, "_publish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            library.index()
    library.index()
    assert library.found("torque") == ["a"]
    assert len(index_storage(library.store, library.name).names()) == 1


def test_a_document_that_the_model_refuses_keeps_its_chunks_and_blocks_no_other(local, monkeypatch):
    monkeypatch.setenv("SITEFACTS_EMBEDDING_API_KEY", "sk-secret")
    local.add({"a": TORQUE})
    local.model.refuses = "director"
    with pytest.raises(EmbeddingError, match="400") as error:
        local.add({"a": SALARIES, "b": RETURNS})
    assert "sk-secret" not in str(error.value)
    assert local.model.requests[-1].headers["Authorization"] == "Bearer sk-secret"
    assert [(hit.title, hit.stale) for hit in local.search("torque")] == [
        ("Fitting", True),
        ("Returns", False),
    ]
    local.model.refuses = None
    local.index()
    assert local.search("salary")[0].title == "Salaries"


@pytest.mark.parametrize(
    "rows", [[], [[1.0] * 8], [[0.0] * 256], [["x"]]], ids=["none", "other size", "zero", "not numbers"]
)
def test_unusable_vectors_never_enter_the_index(local, rows):
    local.add({"a": TORQUE})
    reply = Reply.json({"data": [{"index": 0, "embedding": row} for row in rows]})
    local.model.handle("/v1/embeddings", lambda _: reply)
    with pytest.raises(EmbeddingError):
        local.add({"a": RETURNS})
    assert [chunk["title"] for chunk in search.chunks(local.store, local.name)] == ["Fitting"]


def older_index(local, tmp_path):
    """Puts back a copy of the index from before one document was added and another removed."""
    folder = local.store.blobs.root / "index"
    local.add({"fit": TORQUE, "pay": SALARIES})
    shutil.copytree(folder, tmp_path / "older")
    remove(local.store, local.name, ["pay"])
    local.add({"back": RETURNS})
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "older", folder)


def test_an_index_that_is_older_than_the_table_catches_up_with_the_next_run(local, tmp_path):
    older_index(local, tmp_path)
    local.index()
    assert verify(local.store).problems == []


def test_an_index_that_is_older_than_the_table_catches_up_before_a_search(local, tmp_path):
    older_index(local, tmp_path)
    assert set(local.found("refund torque salary")) == {"back", "fit"}
