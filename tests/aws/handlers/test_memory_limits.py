"""Input that a function's memory cannot hold is refused, with the parameter that raises the limit."""

import io
import json
import zipfile

import pytest

from sitefacts.aws.handlers import memory_limits
from sitefacts.aws.storage import readers
from sitefacts.domain.errors import SitefactsError
from sitefacts.pipeline.search.index_state import is_behind, published_indexes
from sitefacts.pipeline.search.queries import search
from testkit.aws import example_event

MEMORY = "AWS_LAMBDA_FUNCTION_MEMORY_SIZE"


def packed(size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * size)
    return file.getvalue()


@pytest.fixture
def one_megabyte_free(monkeypatch):
    monkeypatch.setenv(MEMORY, str(memory_limits.MANIFEST_BASE_MEGABYTES + 1))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("long.txt", b"http://127.0.0.1/" + b"a" * 200_000),
        ("many.txt", "".join(f"http://127.0.0.1/{n}\n" for n in range(1500)).encode()),
        ("packed.xlsx", packed(2**20)),
    ],
    ids=["bytes", "rows", "unpacked"],
)
def test_a_manifest_that_memory_cannot_hold_is_refused_whole(cloud, one_megabyte_free, name, data):
    cloud.upload(f"manifests/shop/{name}", data)
    [report] = cloud.reports()
    assert "raise ManifestMemory" in report["refused"]
    assert cloud.store.datasets().get("shop") is None


def test_a_manifest_within_the_limit_is_taken(cloud, one_megabyte_free, site):
    cloud.upload("manifests/shop/list.csv", {"a": site.url()})
    assert len(cloud.runs()) == 1


@pytest.fixture
def add(cloud, model):
    cloud.configure("shop", dataset={"schema": "none", "search": True}, embedding=model.settings())

    def add(**texts):
        for name, text in texts.items():
            cloud.put(f"uploads/{name}.md", f"# Notes\n\n{text}")
        cloud.upload(
            "manifests/shop/list.csv", "id,file\n" + "".join(f"{name},{name}.md\n" for name in texts)
        )
        cloud.work()
        cloud.invoke("indexer", seconds=900)

    add(a="The torque is forty.")
    return add


def limit_index(cloud, monkeypatch, times_its_size):
    size = cloud.store.blobs.size(f"index/shop/{published_indexes(cloud.store).value('shop').latest}")
    monkeypatch.setattr(memory_limits, "most_index_bytes", lambda: size * times_its_size)


def test_a_full_index_takes_changes_but_no_new_document_until_it_has_more_memory(cloud, add, monkeypatch):
    with monkeypatch.context() as patch:
        limit_index(cloud, patch, 1.05)
        with pytest.raises(SitefactsError, match="Raise SearchMemory"):
            add(a="The torque is fifty.", b="The torque is sixty.")
    [hit] = search(cloud.store, "shop", "torque")
    assert "fifty" in hit.text

    cloud.invoke("indexer", seconds=900)
    assert not is_behind(cloud.store, "shop")
    assert len(search(cloud.store, "shop", "torque")) == 2


def test_an_index_that_memory_cannot_hold_is_not_loaded(cloud, add, monkeypatch):
    readers.grant(cloud.store, "shop", "arn:aws:iam::111122223333:role/helpdesk", [])
    limit_index(cloud, monkeypatch, 0.5)
    with pytest.raises(SitefactsError, match="Raise SearchMemory"):
        cloud.invoke("indexer", seconds=900)
    answer = cloud.invoke("search", example_event("search"))
    assert answer["statusCode"] == 503
    assert "Raise SearchMemory" in json.loads(answer["body"])["error"]
