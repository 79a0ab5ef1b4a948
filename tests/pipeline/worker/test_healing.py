"""What was derived from a page and is lost costs only its source, and the next refresh makes it again."""

import pytest

from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.worker import services
from sitefacts.pipeline.worker.replay import Replay
from testkit.model import Model, copying
from testkit.pages import product_page
from tests.pipeline.recovery.stores import BLOB_DAMAGE, blobs_with, parts
from tests.pipeline.search.library import RETURNS, TORQUE, scanned
from tests.pipeline.shops import FAST, observe

each_damage = pytest.mark.parametrize("spoil", BLOB_DAMAGE.values(), ids=BLOB_DAMAGE)
SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}}}


@pytest.mark.extras
@each_damage
def test_a_bad_document_costs_only_its_source_until_the_next_refresh(library, spoil):
    library.fetch({"back": RETURNS})
    (key,) = blobs_with(library.store, "document-")
    whole = library.store.blobs.get(key)
    spoil(library.store.blobs, key)
    library.add({"fit": TORQUE})
    assert library.found("torque refund") == ["fit"]
    assert library.add({"back": RETURNS}) == {"unchanged": 1}
    assert library.store.blobs.get(key) == whole
    assert library.found("refund")[0] == "back"


@pytest.mark.extras
def test_a_document_that_is_lost_with_its_page_is_made_again(library):
    library.fetch({"back": RETURNS})
    for key in blobs_with(library.store, ""):
        library.store.blobs.put(key, b"")
    library.index()
    assert library.add({"back": RETURNS}) == {"unchanged": 1}
    assert library.found("refund") == ["back"]


@each_damage
def test_an_extractors_account_is_stored_again(rig, site, spoil):
    observe(rig, site, product_page())
    (key,) = blobs_with(rig.store, "", "extractors/")
    whole = rig.store.blobs.get(key)
    spoil(rig.store.blobs, key)
    assert all(explain(rig.store, rig.name, "a")["audit"]["evidence_found"].values())
    assert observe(rig, site, product_page()) == {"unchanged": 1}
    assert rig.store.blobs.get(key) == whole


@each_damage
def test_a_models_answer_is_asked_for_again_once(rig, site, spoil):
    with Model(copying(sku=r"SKU: (\S+)")) as model:
        dataset = {"schema": SCHEMA, "mapper": "model"}
        rig.configure(fetch=FAST, dataset=dataset, model={"name": "m", "base_url": model.base_url})
        observe(rig, site, product_page())
        (key,) = blobs_with(rig.store, "answer-")
        whole = rig.store.blobs.get(key)
        spoil(rig.store.blobs, key)
        assert parts(verify(rig.store).problems) == {"answer"}
        for _ in range(2):
            assert observe(rig, site, product_page()) == {"unchanged": 1}
        assert rig.store.blobs.get(key) == whole
        assert len(model.requests) == 2


@pytest.mark.extras
@each_damage
def test_a_scan_is_read_again_once(local, monkeypatch, spoil):
    calls = []
    monkeypatch.setattr(
        services, "tesseract", lambda _, pages: calls.append(pages) or {1: "A scanned page on valves."}
    )
    local.configure({"ocr": "tesseract"})
    scan = scanned(["Valves"], {1})
    local.fetch({"scan": scan})
    (key,) = blobs_with(local.store, "ocr-")
    whole = local.store.blobs.get(key)
    spoil(local.store.blobs, key)
    assert "answer" in parts(verify(local.store).problems)
    for _ in range(2):
        assert local.fetch({"scan": scan}) == {"unchanged": 1}
    assert local.store.blobs.get(key) == whole
    assert len(calls) == 2


@each_damage
def test_a_bad_proposal_costs_a_replay_only_its_source_and_is_stored_again(paid_anywhere, spoil):
    paid, store = paid_anywhere, paid_anywhere.store
    paid.configure({"mapper": "context-dev"})
    sources = paid.shop(2)
    for name, url in sources.items():
        paid.service.pages[url].product = {"name": f"Valve {name}", "price": 89, "currency": "EUR"}
    assert paid.rig.run(sources) == {"changed": 2}
    spoil(store.blobs, paid.rig.source("p0").page.proposal)
    assert parts(verify(store).problems) == {"answer"}
    paid.configure({"mapper": "context-dev", "locale": "en"})
    replayed = Replay(store, "default", saved_settings(store, "default")).over()
    assert [each.reason for each in replayed] == ["evidence_missing", None]
    assert paid.rig.run(refresh=True) == {"unchanged": 2}
    assert verify(store).problems == []
