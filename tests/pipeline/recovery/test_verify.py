"""Each kind of row and blob is damaged in turn."""

from dataclasses import replace
from functools import partial

import msgspec
import pytest

from sitefacts.domain.runs import Entry
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import feed_pages, page_counts
from sitefacts.pipeline.core import evidence
from sitefacts.pipeline.core.evidence import copies, copy_name
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.storage.layout import Partition
from tests.harness import Rig
from tests.pipeline.recovery.races import changing, upheaval
from tests.pipeline.recovery.stores import (
    blobs_with,
    edit,
    garble,
    lose,
    parts,
    readings,
    repaired,
    row_of,
    stock_shop,
)
from tests.pipeline.search.library import RETURNS, TORQUE

D = "default"


def page_row(rig, source_id, observation):
    origin = rig.history(source_id)[observation]["provenance"]
    return row_of(copies(rig.store, D), copy_name(origin["requested_url"], origin["content_hash"]))


DERIVABLE_ROWS = {
    "record": lambda rig: row_of(rig.store.records(D), "a"),
    "alias": lambda rig: row_of(rig.store.aliases(D, rig.source("a").spec.url), "a"),
    "final URL": lambda rig: row_of(rig.store.aliases(D, rig.source("moved").page.url)),
    "base": lambda rig: page_row(rig, "a", 0),
    "latest difference": lambda rig: page_row(rig, "a", -1),
    "last observation": lambda rig: row_of(rig.store.observations(D, "a")),
    "unchanged observation": lambda rig: row_of(rig.store.observations(D, "same")),
    "held reading": lambda rig: row_of(rig.store.held(D), "held"),
    "first feed page": lambda rig: row_of(feed_pages(rig.store, D), "0000000001"),
    "last feed page": lambda rig: row_of(feed_pages(rig.store, D)),
    "feed length": lambda rig: row_of(page_counts(rig.store)),
    "run's place": lambda rig: row_of(rig.store.run_order(D)),
}


def values(store):
    """A repair may fetch, which adds observations, and tell of a removal again."""
    read = readings(store)
    told = [row.value.changes for row in feed_pages(store, D).scan()]
    return {
        "records": [(row["id"], row["status"], row["data"]) for row in read["records"]],
        "pages": set(read["pages"]),
        "changes": sorted(
            (each.source_id, each.kind, repr(each.fields))
            for page in told
            for each in page
            if each.source_id != "purged" or each.kind != "changed"
        ),
    }


def test_a_store_in_use_is_sound_and_is_left_as_it_is(shop):
    before = sorted(shop.store.table.dump(), key=lambda row: row.key)
    verification = verify(shop.store)
    assert verification.problems == []
    assert verification.checked == {
        "datasets": 1,
        "sources": 8,
        "observations": 17,
        "pages": 10,
        "changes": 7,
    }
    assert sorted(shop.store.table.dump(), key=lambda row: row.key) == before


@pytest.mark.parametrize("damage", [lose, garble])
@pytest.mark.parametrize("kind", DERIVABLE_ROWS)
def test_a_row_that_the_rest_of_the_store_or_the_site_tells_is_mended(local_shop, kind, damage):
    row = DERIVABLE_ROWS[kind](local_shop)
    damage(local_shop.store, row)
    assert not verify(local_shop.store).sound
    after = repaired(local_shop)
    assert after.problems == []
    assert after.mended
    now = values(local_shop.store)
    assert ("a", "changed", "{'price': ('10.00', '11.00')}") in now["changes"]
    assert [kind for _, kind, _ in now["changes"]].count("removed") == 2
    assert len(now["changes"]) == 6
    assert len(now["pages"]) == 8
    assert local_shop.record("a")["data"]["price"] == "12.00"


def test_rows_and_blobs_are_mended_on_each_back_end(shop):
    before = values(shop.store)
    for row in [DERIVABLE_ROWS[kind](shop) for kind in ("record", "alias", "first feed page")]:
        garble(shop.store, row)
    shop.store.blobs.put(shop.page_blob("same"), b"")
    assert repaired(shop).problems == []
    assert values(shop.store) == before


def test_no_damaged_row_of_any_partition_goes_unseen_or_ends_a_repair(local_shop):
    store = local_shop.store
    rows = list(store.table.dump())
    for row in {row.key.pk.partition("#")[0]: row for row in rows}.values():
        if row.key.pk != Partition.STORE.key():
            garble(store, row)
            assert not verify(store).sound, row.key
            assert "row" not in parts(repaired(local_shop).problems), row.key
            for other in list(store.table.dump()):
                lose(store, other)
            for original in rows:
                store.table.commit([original])


@pytest.mark.parametrize("where", ["record", "history"])
def test_the_page_decides_between_a_record_and_its_history(local_shop, where):
    store = local_shop.store
    row = row_of(store.records(D), "a") if where == "record" else row_of(store.observations(D, "a"))
    edit(store, row, b'"price":"12.00"', b'"price":"1.00"')
    assert "record" in parts(verify(store).problems)
    assert repaired(local_shop).problems == []
    assert local_shop.record("a")["data"]["price"] == "12.00"
    assert local_shop.history("a")[-1]["data"]["price"] == "12.00"
    assert len(values(store)["changes"]) == 6


def test_a_feed_that_contradicts_history_is_corrected(local_shop):
    before = values(local_shop.store)
    edit(local_shop.store, row_of(feed_pages(local_shop.store, D), "0000000002"), b'"12.00"', b'"99.00"')
    assert parts(verify(local_shop.store).problems) == {"feed"}
    assert repaired(local_shop).problems == []
    assert values(local_shop.store) == before


def test_an_announcer_with_a_cursor_of_another_feed_starts_again(local_shop):
    cursors = local_shop.store.rows(Partition.ANNOUNCED, str)
    cursors.update(D, lambda _: "c0000000001-00-00000-00000000")
    assert parts(repaired(local_shop).mended) == {"feed"}
    assert cursors.get(D) is None


def test_a_lost_observation_of_the_past_is_named_and_the_record_stands(local_shop):
    lose(local_shop.store, row_of(local_shop.store.observations(D, "a"), "0000000002"))
    (problem,) = repaired(local_shop).problems
    assert (problem.id, problem.detail) == ("a", "Its observation 2 is lost or damaged.")
    assert local_shop.record("a")["data"]["price"] == "12.00"


def test_a_source_whose_row_is_lost_keeps_its_history(local_shop, site):
    lose(local_shop.store, row_of(local_shop.store.sources(D), "a"))
    after = repaired(local_shop)
    assert after.problems == []
    assert parts(after.dropped) == {"source"}
    assert local_shop.record("a")["status"] == "removed"
    local_shop.run({"a": site.url("/a")})
    assert [each["data"]["price"] for each in local_shop.history("a")] == ["10.00", "11.00", "12.00", "12.00"]
    assert verify(local_shop.store).problems == []


def test_a_source_under_the_wrong_tag_or_url_is_mended(local_shop):
    store = local_shop.store
    store.table.commit([msgspec.structs.replace(row_of(store.sources(D), "a"), tag="stale idle   x")])
    store.table.commit([store.aliases(D, "https://other.example/").put("same", True)])
    after = repaired(local_shop)
    assert after.problems == []
    assert parts(after.mended) == {"source", "alias"}


def test_a_lost_page_is_fetched_again(local_shop, spoil):
    spoil(local_shop.store.blobs, local_shop.page_blob("same"))
    assert [(each.id, each.part) for each in verify(local_shop.store).problems] == [("same", "page")]
    assert repaired(local_shop).problems == []


def test_pages_of_the_past_that_cannot_be_had_again_are_named(local_shop):
    local_shop.store.blobs.delete(local_shop.page_blob("a"))
    after = repaired(local_shop)
    lost = {each["provenance"]["content_hash"] for each in local_shop.history("a")[:2]}
    assert {each.detail.split()[3] for each in after.problems} == lost
    assert {each.id for each in after.problems} == {"a", "twin"}
    assert not after.sound


def test_a_lost_rejected_page_is_given_up(local_shop):
    (sample, *_) = local_shop.pages("failing").samples()
    lost = msgspec.structs.replace(copies(local_shop.store, D).value(sample.value.copy), difference=b"junk")
    local_shop.store.table.commit([copies(local_shop.store, D).put(sample.value.copy, lost)])
    after = repaired(local_shop)
    assert after.problems == []
    assert parts(after.dropped) == {"page"}


@pytest.mark.parametrize(("prefix", "name"), [("extractors/", ""), ("runs/", "funnel-")])
def test_an_account_or_a_funnel_is_seen_to(local_shop, spoil, prefix, name):
    for key in blobs_with(local_shop.store, name, prefix):
        spoil(local_shop.store.blobs, key)
    assert not verify(local_shop.store).sound
    assert repaired(local_shop).problems == []


def test_lost_settings_are_named_with_their_remedy(local_shop, spoil):
    spoil(local_shop.store.blobs, local_shop.store.dataset(D).value.settings)
    (problem,) = repaired(local_shop).problems
    assert "--config" in problem.detail


def test_what_a_purge_has_left_is_deleted(local_shop):
    store = local_shop.store
    record = row_of(store.records(D), "same")
    remove(store, D, ["same"], purge=True)
    lose(store, row_of(store.rows(Partition.PURGE_OUTBOX, dict, D), "same"))
    store.table.commit([record])
    assert parts(repaired(local_shop).mended) == {"source"}
    assert store.records(D).get("same") is None


@pytest.mark.parametrize("kind", ["open", "member", "plan", "input"])
def test_an_open_run_that_would_never_end_is_mended(local_shop, site, kind):
    store = local_shop.store
    run_id = local_shop.start(refresh=True)
    start_run(store, D, "later", trigger="test", entries=freeze([Entry("new", Spec("new", site.url("/a")))]))
    if kind == "input":
        store.blobs.put(*blobs_with(store, "input-", "runs/"), b"[")
    else:
        rows = {"open": store.open_runs(D), "member": store.members(D, run_id), "plan": store.host_plans(D)}
        lose(store, row_of(rows[kind]))
    assert parts(verify(store).problems) == {"run"}
    assert repaired(local_shop).problems == []
    local_shop.drain()
    assert {row.value.state for row in store.runs(D).scan()} == {"finished"}


def test_each_base_is_unpacked_once(local_shop, monkeypatch):
    unpacked, unpack = [], evidence._unpacked
    monkeypatch.setattr(evidence, "_unpacked", lambda packed: unpacked.append(packed) or unpack(packed))
    verify(local_shop.store)
    assert len(unpacked) == len(set(unpacked)) == len(blobs_with(local_shop.store, ".gz"))


class Watched:
    """A table that calls back after each commit."""

    def __init__(self, table, after_commit):
        self.table, self.after_commit = table, after_commit

    def __getattr__(self, name):
        return getattr(self.table, name)

    def commit(self, writes):
        self.table.commit(writes)
        self.after_commit()


def test_it_is_sound_after_every_commit_of_runs_and_a_purge(local_rig, site):
    seen = []
    table = Watched(local_rig.store.table, lambda: seen.append(verify(local_rig.store).problems))
    stock_shop(Rig(replace(local_rig.store, table=table)), site)
    assert len(seen) > 100
    assert [problems for problems in seen if problems] == []


def test_nothing_false_is_reported_while_the_store_changes_under_it(local_shop, site):
    for seed in range(8):
        with changing(local_shop.store, partial(upheaval, local_shop, site, seed), seed) as store:
            assert verify(store).problems == []


@pytest.mark.extras
def test_a_document_is_made_again_from_its_page_with_no_fetch(library, site, spoil):
    library.add({"fit": TORQUE})
    library.fetch({"fit": TORQUE + " Wear gloves.", "back": RETURNS})
    for key in blobs_with(library.store, "document-"):
        spoil(library.store.blobs, key)
    library.index()
    assert "document" in parts(verify(library.store).problems)
    library.serve("back", "gone", 404)
    assert repaired(library.rig).problems == []
    assert library.found("refund")[0] == "back"
    assert len(library.rig.history("back")) == 1


@pytest.mark.extras
@pytest.mark.parametrize("kind", ["blobs", "row", "marker"])
def test_an_index_that_lacks_something_is_mended(library, kind):
    library.add({"fit": TORQUE})
    library.fetch({"back": RETURNS})
    store = library.store
    assert verify(store).problems == []
    if kind == "blobs":
        for key in blobs_with(store, "", "index/"):
            store.blobs.put(key, b"\0" * 700)
    else:
        lose(
            store, row_of(store.index_outbox(D) if kind == "marker" else store.rows(Partition.INDEXES, dict))
        )
    assert parts(verify(store).problems) == {"index"}
    assert repaired(library.rig).problems == []
    assert set(library.found("torque refund")) == {"fit", "back"}


@pytest.mark.extras
def test_each_damaged_file_of_an_index_is_seen(local):
    local.add({"fit": TORQUE, "back": RETURNS})
    folder = local.store.blobs.root / "index"
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix in (".store", ".term", ".idx", ".fast") or file.name == "vectors"
    ]
    assert len(files) == 5
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(bytes(len(whole) // 2) + whole[len(whole) // 2 :])
        assert parts(verify(local.store).problems) == {"index"}, file.name
        file.write_bytes(whole)
