import gzip
from contextlib import closing

import pytest

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec
from sitefacts.fetch.bodies import GZIP_MAGIC
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core.evidence import copies
from sitefacts.pipeline.removal.purge import lift_purges
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.review.decisions import Reviewer
from sitefacts.pipeline.review.queue import groups, members
from sitefacts.pipeline.review.selection import Selection
from sitefacts.pipeline.runs.advance import finish_open_runs
from sitefacts.pipeline.search.queries import search
from sitefacts.storage.local import open_local
from testkit.embeddings import Embeddings
from testkit.model import Model
from testkit.pages import product_page
from testkit.web import Reply
from tests.pipeline.discovery.sites import fetched, killed_after, shop
from tests.pipeline.search.library import TORQUE, Library


def stock(rig, site, names):
    shop(site, *(f"/{name}" for name in names))
    rig.run({name: site.url(f"/{name}") for name in names})


def refresh(rig, after):
    rig.clock.sleep(after)
    return rig.run(refresh=True)


def kinds(rig):
    return [line.kind for line in changes(rig.store, rig.name)]


def test_a_page_is_removed_on_two_checks_a_day_apart_and_restored_when_it_returns(rig, site):
    stock(rig, site, "ab")
    site.serve("/a", "", 410)
    assert refresh(rig, 0) == refresh(rig, 23 * HOUR) == {"unchanged": 1, "gone": 1}
    assert refresh(rig, 2 * HOUR) == refresh(rig, DAY) == {"unchanged": 1, "removed": 1}
    assert (rig.record("a")["status"], len(rig.history("a"))) == ("removed", 1)
    shop(site, "/a")
    refresh(rig, DAY)
    assert (rig.record("a")["status"], kinds(rig)) == ("fresh", ["removed", "restored"])


@pytest.mark.parametrize(("body", "status"), [("", 500), ("", 403), ("<h1>Page not found</h1>", 200)])
def test_no_other_failure_removes_a_page(local_rig, site, body, status):
    stock(local_rig, site, "a")
    site.serve("/a", body, status)
    for _ in range(3):
        refresh(local_rig, 2 * DAY)
    assert local_rig.record("a")["status"] == "stale"


def wave(rig, site):
    stock(rig, site, "abcde")
    for name in "abcd":
        site.serve(f"/{name}", "", 404)
    refresh(rig, 0)
    assert refresh(rig, 2 * DAY) == {"unchanged": 1, "gone": 4}
    (group,) = groups(rig.store, rig.name)
    assert (group.reason, group.line()["count"]) == ("removal_wave", 4)
    return Selection(list(members(rig.store, rig.name, group)))


def test_a_wave_is_held_and_stays_held_when_it_has_shrunk(local_rig, site):
    wave(local_rig, site)
    shop(site, "/a", "/b", "/c")
    assert refresh(local_rig, 2 * DAY) == {"unchanged": 4, "gone": 1}
    held = local_rig.source("d")
    assert (held.status, held.reason, held.in_review) == ("stale", "removal_wave", True)


def test_an_accepted_wave_is_removed_and_can_come_back(local_rig, site):
    Reviewer(local_rig.store, local_rig.name).accept(wave(local_rig, site))
    shop(site, "/a")
    assert refresh(local_rig, DAY) == {"unchanged": 2, "removed": 3}


def test_a_rejected_wave_is_neither_removed_nor_held_again(local_rig, site):
    Reviewer(local_rig.store, local_rig.name).reject(wave(local_rig, site))
    assert refresh(local_rig, DAY) == {"unchanged": 1, "gone": 4}
    assert groups(local_rig.store, local_rig.name) == []


def test_a_removed_source_keeps_its_history_and_only_a_manifest_brings_it_back(rig, site):
    stock(rig, site, "ab")
    with pytest.raises(BadInput, match="typo"):
        remove(rig.store, rig.name, ["b", "typo"])
    assert (remove(rig.store, rig.name, ["a", "a"]), remove(rig.store, rig.name, ["a"])) == (["a"], [])
    assert refresh(rig, 0) == {"unchanged": 1}
    assert (rig.record("a")["status"], len(rig.history("a")), fetched(site)["/a"]) == ("removed", 1, 1)
    rig.run({"a": site.url("/a")})
    assert (rig.record("a")["status"], kinds(rig)) == ("fresh", ["removed", "restored"])


@pytest.mark.parametrize("purge", [False, True])
def test_a_removal_during_a_fetch_wins(local_rig, site, purge):
    rig = local_rig
    site.handle("/a", lambda _: remove(rig.store, rig.name, ["a"], purge=purge) and Reply(product_page()))
    assert rig.run({"a": site.url("/a")}) == {"removed": 1}
    assert (rig.record("a")["status"], rig.record("a")["data"]) == ("removed", None)
    assert list(rig.store.blobs.list("evidence/")) == []


def traces(rig, text):
    """The rows and blobs of a laptop's store that hold this text."""
    rows = rig.store.table._run("SELECT pk, value FROM rows", ())
    blobs = [(blob.key, rig.store.blobs.get(blob.key)) for blob in rig.store.blobs.list("evidence/")]
    blobs += [(blob.key, rig.store.blobs.get(blob.key)) for blob in rig.store.blobs.list("runs/")]
    rows += [("a page", b"Secret") for _ in copies(rig.store, rig.name).scan()]
    return [name for name, data in rows + blobs if text in data or data.startswith(GZIP_MAGIC)]


@pytest.mark.parametrize("commits", [*range(1, 10), 100])
def test_a_purge_leaves_no_content_even_if_it_is_killed(local_rig, site, commits):
    rig = local_rig
    for name in ("Secret valve", "Secret valve II"):
        site.serve("/a", product_page(name=name))
        rig.run([Spec("a", site.url("/a"), labels={"supplier": "Secret"})], refresh=True)
    assert len(traces(rig, b"Secret")) > 4

    with killed_after(commits, rig):
        remove(rig.store, rig.name, ["a"], purge=True)
    finish_open_runs(rig.store, rig.name)
    assert traces(rig, b"Secret") == []
    assert (rig.record("a")["status"], rig.history("a"), kinds(rig)) == ("removed", [], ["removed"])


def test_a_purge_holds_until_it_is_lifted_and_spares_other_sources(rig, site):
    shop(site, "/a")
    rig.run({"a": site.url("/a"), "twin": site.url("/a")})
    remove(rig.store, rig.name, ["a"])
    remove(rig.store, rig.name, ["a"], purge=True)
    refused = rig.start({"a": site.url("/a")})
    rig.drain()
    assert rig.summary(refused).purged == 1
    assert rig.record("a")["status"] == "removed"

    assert lift_purges(rig.store, rig.name, ["a", "twin"]) == ["a"]
    returned = rig.start({"a": site.url("/a")})
    rig.drain()
    assert rig.summary(returned).returned == 1
    rig.clock.sleep(HOUR)
    finish_open_runs(rig.store, rig.name)
    for name in ("a", "twin"):
        assert len(rig.history(name)) == 1
        assert explain(rig.store, rig.name, name)["audit"]["page_intact"]


def test_a_purge_leaves_no_page_that_only_its_source_saw(rig, site):
    url = site.url("/a")
    site.serve("/a", product_page(extra="<p>Only the first saw this</p>"))
    rig.run({"first": url})
    site.serve("/a", product_page())
    rig.run({"first": url, "later": url}, refresh=True)
    remove(rig.store, rig.name, ["first"], purge=True)
    (blob,) = rig.store.blobs.list("evidence/")
    assert gzip.decompress(rig.store.blobs.get(blob.key)).decode() == product_page()
    assert explain(rig.store, rig.name, "later")["audit"]["page_intact"]


def test_a_purge_leaves_nothing_in_the_files_of_a_store_that_is_open(local_rig, site, tmp_path):
    site.serve("/a", product_page(name="Secret valve"))
    local_rig.run([Spec("a", site.url("/a"), labels={"supplier": "Secret"})])
    with closing(open_local(tmp_path / "store").table) as console:
        assert list(console.scan(local_rig.store.sources("default").pk))
        remove(local_rig.store, "default", ["a"], purge=True)
        files = [file for file in (tmp_path / "store").rglob("*") if file.is_file()]
        assert [file.name for file in files if b"Secret" in file.read_bytes()] == []


def test_a_models_answer_that_arrives_after_a_purge_is_not_kept(local_rig, site):
    def reply(_):
        remove(local_rig.store, "default", ["a"], purge=True)
        return {}

    site.serve("/a", product_page())
    with Model(reply) as model:
        local_rig.configure(model={"base_url": model.base_url, "name": "m"}, dataset={"mapper": "model"})
        assert local_rig.run({"a": site.url("/a")}) == {"removed": 1}
    assert list(local_rig.store.blobs.list("evidence/")) == []


@pytest.mark.parametrize("purge", [False, True])
def test_a_removed_source_leaves_search_at_once(local_rig, site, purge):
    with Embeddings() as model:
        Library(local_rig, site, model).add({"torque": TORQUE})
        assert search(local_rig.store, local_rig.name, "maximum torque")
        remove(local_rig.store, local_rig.name, ["torque"], purge=purge)
        assert not search(local_rig.store, local_rig.name, "maximum torque")
    assert local_rig.store.index_outbox(local_rig.name).get("torque")


@pytest.mark.parametrize("ending", [b"", b"cut"])
def test_a_purge_reaches_the_input_of_an_open_run_even_if_that_is_damaged(local_rig, site, ending):
    local_rig.start([Spec("a", site.url("/a"), labels={"supplier": "Secret"})])
    (blob,) = local_rig.store.blobs.list("runs/")
    local_rig.store.blobs.put(blob.key, local_rig.store.blobs.get(blob.key) + ending)
    remove(local_rig.store, "default", ["a"], purge=True)
    assert traces(local_rig, b"Secret") == []
