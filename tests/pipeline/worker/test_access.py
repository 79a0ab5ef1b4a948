"""A restricted or purged page does not come back, open to all, through discovery."""

import pytest

from sitefacts.domain.specs import Spec
from sitefacts.pipeline.removal.remove import remove
from testkit.pages import product_page
from tests.pipeline.shops import FAST


def discover(rig, site, path):
    site.serve("/sitemap.xml", f"<urlset><url><loc>{site.url(path)}</loc></url></urlset>")
    rig.configure(fetch=FAST, dataset={"scope": {"url": site.url("/")}})
    rig.run(refresh=True)
    return [row.value for row in rig.store.sources(rig.name).scan() if row.name != "a"]


@pytest.fixture
def moved(rig, site):
    site.serve("/old/valve", "", 301, {"Location": "/new/valve"})
    site.serve("/new/valve", product_page())
    rig.run([Spec("a", site.url("/old/valve"), groups=("buyers",))])


@pytest.mark.usefixtures("moved")
@pytest.mark.parametrize("purge", [False, True])
def test_its_final_url_is_not_added_again(rig, site, purge):
    if purge:
        remove(rig.store, rig.name, ["a"], purge=True)
    assert discover(rig, site, "/new/valve") == []


@pytest.mark.usefixtures("moved")
@pytest.mark.parametrize("purge", [False, True])
def test_a_discovered_address_that_leads_to_it_gives_no_record_and_no_copy(rig, site, purge):
    if purge:
        remove(rig.store, rig.name, ["a"], purge=True)
    site.serve("/other/valve", "", 301, {"Location": "/new/valve"})
    (found,) = discover(rig, site, "/other/valve")
    assert found.reason == "duplicate_source"
    assert found.page is None


def test_a_discovered_page_is_closed_when_a_restricted_source_moves_there(rig, site):
    site.serve("/new/valve", product_page())
    discover(rig, site, "/new/valve")
    site.serve("/old/valve", "", 301, {"Location": "/new/valve"})
    rig.run([Spec("a", site.url("/old/valve"), groups=("buyers",))])
    (found,) = discover(rig, site, "/new/valve")
    assert found.spec.groups == ("buyers",)
