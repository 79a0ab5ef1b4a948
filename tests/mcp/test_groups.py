"""A restricted value stays hidden through undoing, repair, discovery and a list's new address."""

import json

import pytest

from sitefacts import open_dataset
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import sequence_changes
from testkit.pages import product_page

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


def test_a_source_that_a_repair_has_rebuilt_is_open_to_nobody(rig, site, told, tmp_path):
    site.serve("/contract", product_page(SECRET))
    rig.run([Spec("a", site.url("/contract"), groups=BUYERS)])
    rig.store.table.commit([rig.store.sources(rig.name).delete("a")])
    open_dataset(store=tmp_path / "store").verify(repair=True)
    assert rig.record("a")["data"]["price"] == SECRET
    assert SECRET not in told("a")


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
