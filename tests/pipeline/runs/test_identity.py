"""What identifies a record, a request and an observation."""

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.runs.inputs import manifest_input
from testkit.pages import product_page


def page_requests(site):
    return [request for request in site.requests if request.path != "/robots.txt"]


def test_two_ids_may_share_a_url(rig, site):
    site.serve("/p", product_page())
    assert rig.run({"a": site.url("/p"), "b": site.url("/p")}) == {"changed": 2}
    assert [len(rig.history(name)) for name in "ab"] == [1, 1]


def test_a_record_follows_its_id_to_a_new_url(rig, site):
    site.serve("/old", product_page("10.00"))
    site.serve("/new", product_page("900.00", name="Pump", sku="P-9"))
    rig.run({"a": site.url("/old")})
    rig.start({"a": site.url("/new")})
    assert (rig.record("a")["status"], rig.record("a")["reason"]) == ("stale", "source_changed")
    rig.drain()
    assert [each["data"]["price"] for each in rig.history("a")] == ["10.00", "900.00"]
    assert [row.name for row in rig.store.aliases("default", site.url("/new#top")).scan()] == ["a"]
    assert list(rig.store.aliases("default", site.url("/old")).scan()) == []


def test_a_price_that_returns_is_observed_each_time(rig, site):
    for price in ("10.00", "12.00", "10.00"):
        site.serve("/p", product_page(price))
        assert rig.run({"a": site.url("/p")}, refresh=True) == {"changed": 1}
    assert [each["data"]["price"] for each in rig.history("a")] == ["10.00", "12.00", "10.00"]


def test_a_ticket_delivered_twice_adds_one_observation(rig, site):
    site.serve("/p", product_page())
    rig.start({"a": site.url("/p")})
    (ticket,) = rig.dispatch()
    assert rig.work(ticket).outcome == "changed"
    assert rig.work(ticket) is None
    assert (len(rig.history("a")), len(page_requests(site))) == (1, 1)


def test_a_repeated_trigger_adds_nothing(rig, site):
    site.serve("/p", product_page())
    for _ in range(2):
        rig.start({"a": site.url("/p")}, refresh=True, run_id="upload-1")
        rig.drain()
    assert len(rig.history("a")) == 1


def test_a_second_run_skips_what_is_done(rig, site):
    site.serve("/p", product_page())
    sources = {"a": site.url("/p"), "b": site.url("/missing")}
    rig.run(sources)
    site.requests.clear()
    assert rig.run(sources) == rig.run() == {"skipped": 2}
    assert site.requests == []


@pytest.mark.parametrize("again", [product_page("89.00"), product_page("89.0", extra="<p>New banner</p>")])
def test_an_unchanged_page_moves_retrieved_at_but_not_changed_at(rig, site, again):
    site.serve("/p", product_page("89.00"))
    rig.run({"a": site.url("/p")})
    before = rig.record("a")["provenance"]
    site.serve("/p", again)
    assert rig.run(refresh=True) == {"unchanged": 1}
    after = rig.record("a")["provenance"]
    assert after["retrieved_at"] > before["retrieved_at"]
    assert after["changed_at"] == before["changed_at"]
    assert [each["provenance"]["retrieved_at"] for each in rig.history("a")] == [
        before["retrieved_at"],
        after["retrieved_at"],
    ]


def test_a_url_is_fetched_as_given(local_rig, site):
    path = "/P/Valve?utm_source=mail&b=2&a=1"
    site.serve(path, product_page())
    assert local_rig.run({"a": site.url(path + "#specs")}) == {"changed": 1}
    assert [request.path for request in page_requests(site)] == [path]


def test_a_canonical_link_never_merges_sources(local_rig, site):
    for path, price in (("/a", "10.00"), ("/b", "12.00")):
        link = f'<link rel="canonical" href="{site.url("/a")}"></head>'
        site.serve(path, product_page(price).replace("</head>", link))
    local_rig.run({"a": site.url("/a"), "b": site.url("/b")})
    assert [local_rig.record(name)["data"]["price"] for name in "ab"] == ["10.00", "12.00"]


def test_new_labels_need_no_fetch(rig, site):
    site.serve("/p", product_page())
    rig.run({"a": site.url("/p")})
    assert rig.run([Spec("a", site.url("/p"), labels={"buyer": "north"})]) == {"skipped": 1}
    assert rig.record("a")["labels"] == {"buyer": "north"}


def test_a_manifest_is_checked_to_its_end_before_any_of_it_applies():
    lines = [
        "id,url",
        *(f"{n},https://shop.example/{n}" for n in range(3000)),
        "7,https://shop.example/other",
    ]
    with pytest.raises(BadInput, match=r"(?s)(?=.*\b9\b)(?=.*\b3,?002\b)"):
        manifest_input("\n".join(lines).encode(), "sources.csv", str)
