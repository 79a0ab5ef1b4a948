"""A restricted value stays hidden through undoing, repair, discovery and a list's new address."""

import json

import pytest

from sitefacts import open_dataset
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import sequence_changes
from testkit.pages import product_page
from tests.pipeline.review.doubtful import accept, mismatch, undo

SECRET = "61.37"
BUYERS = ("buyers",)


@pytest.fixture
def rig(local):
    local.configure({"schema": "product", "search": False})
    return local.rig


@pytest.fixture
def told(rig, call):
    """All that the tools say to the members of some groups, and of one source."""

    def told(source_id, groups=()):
        sequence_changes(rig.store, rig.name)
        answers = [call(tool, groups) for tool in ("find_records", "list_changes")]
        return json.dumps([*answers, call("explain_value", groups, source_id=source_id)])

    return told


def test_an_undo_does_not_open_the_record_of_a_restricted_page(rig, site, told):
    site.serve("/contract", product_page(SECRET))
    site.serve("/open", mismatch())
    rig.run([Spec("a", site.url("/contract"), groups=BUYERS)])
    rig.run([Spec("a", site.url("/open"))])
    accept(rig, "a", typed={"price": "79.00"})
    assert "79.00" in told("a")
    undo(rig)
    assert rig.record("a")["data"]["price"] == SECRET
    assert SECRET not in told("a")

    site.serve("/open", product_page("79.00"))
    rig.run(refresh=True)
    assert "79.00" in told("a")


def test_a_source_that_a_repair_has_rebuilt_is_open_to_nobody(rig, site, told, tmp_path):
    site.serve("/contract", product_page(SECRET))
    rig.run([Spec("a", site.url("/contract"), groups=BUYERS)])
    rig.store.table.commit([rig.store.sources(rig.name).delete("a")])
    open_dataset(store=tmp_path / "store").verify(repair=True)
    assert rig.record("a")["data"]["price"] == SECRET
    assert SECRET not in told("a")


@pytest.mark.parametrize(
    "rows",
    [None, "B-1,Copper pipe,9.00,EUR", "A-1,Brass elbow,6137.00,EUR"],
    ids=["fails", "lacks the item", "holds the item"],
)
def test_an_item_keeps_its_groups_until_its_list_s_new_file_gives_its_record(rig, told, tmp_path, rows):
    contract, public = tmp_path / "contract.csv", tmp_path / "public.csv"
    contract.write_text(f"sku,name,price,currency\nA-1,Brass elbow,{SECRET},EUR\n")
    if rows:
        public.write_text(f"sku,name,price,currency\n{rows}\n")
    rig.run([Spec("list", file=str(contract), many=True, groups=BUYERS)])
    (item,) = (row.name for row in rig.store.records(rig.name).scan())
    rig.run([Spec("list", file=str(public), many=True)])
    assert SECRET not in told(item)
    assert SECRET in told(item, BUYERS)


@pytest.mark.parametrize("with_it", [False, True])
def test_a_discovered_page_is_closed_when_a_restricted_source_names_it(rig, site, local, told, with_it):
    site.serve("/contract", product_page(SECRET))
    site.serve("/sitemap.xml", f"<urlset><url><loc>{site.url('/contract')}</loc></url></urlset>")
    local.configure({"schema": "product", "search": False, "scope": {"url": site.url("/")}})
    rig.run()
    (found,) = (row.name for row in rig.store.sources(rig.name).scan())
    others = [rig.source(found).spec] if with_it else []
    rig.run([*others, Spec("a", site.url("/contract"), groups=BUYERS)], refresh=True)
    assert rig.source(found).spec.groups == BUYERS
    assert SECRET not in told(found)


def test_no_reason_tells_that_an_open_page_now_leads_to_a_restricted_one(rig, site, local, told):
    site.serve("/contract", product_page(SECRET))
    site.serve("/open", product_page())
    rig.run([Spec("a", site.url("/contract"), groups=BUYERS)])
    site.serve("/sitemap.xml", f"<urlset><url><loc>{site.url('/open')}</loc></url></urlset>")
    local.configure({"schema": "product", "search": False, "scope": {"url": site.url("/")}})
    rig.run()
    (found,) = (row.name for row in rig.store.sources(rig.name).scan() if row.name != "a")
    site.serve("/open", "", 301, {"Location": "/contract"})
    rig.run(refresh=True)
    assert rig.source(found).reason == "duplicate_source"
    assert "duplicate_source" not in told(found)
