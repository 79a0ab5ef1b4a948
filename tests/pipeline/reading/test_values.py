"""Nothing but an accepted result changes a record."""

import gzip
import hashlib
import json

import pytest

from sitefacts.domain.errors import StoreError
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.worker.replay import Replay
from testkit.pages import CHALLENGE_PAGE, product_page
from testkit.web import Reply

SOFT_404 = (
    "<html><head><title>Page not found</title></head><body><h1>Sorry, page not found</h1></body></html>"
)
CUT_SHORT = [b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", product_page("1.00").encode()]
TROUBLES = {
    "500": (Reply("Oops", 500), "failed", "server_error"),
    "403": (Reply("No", 403), "failed", "access_denied"),
    "410": (Reply("Gone", 410), "gone", "not_found"),
    "challenge": (Reply(CHALLENGE_PAGE), "failed", "challenge_page"),
    "challenge as 404": (Reply(CHALLENGE_PAGE, 404), "failed", "challenge_page"),
    "challenge as 503": (Reply(CHALLENGE_PAGE, 503), "failed", "challenge_page"),
    "soft 404": (Reply(SOFT_404), "gone", "soft_404"),
    "empty": (Reply(""), "failed", "retrieval_empty"),
    "cut short": (Reply(raw=CUT_SHORT), "failed", "truncated_body"),
    "to the home page": (Reply("", 302, {"Location": "/"}), "gone", "redirected_away"),
    "json": (Reply.json({"error": "busy"}), "review", "unsupported_content"),
    "fivefold": (Reply(product_page("445.00")), "review", "suspicious_change"),
    "a fifth": (Reply(product_page("17.80")), "review", "suspicious_change"),
    "currency": (Reply(product_page(currency="USD")), "review", "suspicious_change"),
    "another product": (Reply(product_page(name="Pump", sku="P-9")), "review", "suspicious_change"),
    "no price, in stock": (Reply(product_page(None)), "review", "price_missing"),
}
CONTENTS = ("data", "evidence", "quality", "provenance")


def check_the_record_stands(rig, site, trouble):
    reply, outcome, reason = TROUBLES[trouble]
    site.serve("/", product_page("5.00", name="Offer of the day", sku="D-1"))
    site.serve("/products/valve", product_page("89.00"))
    rig.run({"a": site.url("/products/valve")})
    good = rig.record("a")
    site.handle("/products/valve", lambda _: reply)
    assert rig.run(refresh=True) == {outcome: 1}
    after = rig.record("a")
    assert (after["status"], after["reason"]) == ("stale", reason)
    assert [after[part] for part in CONTENTS] == [good[part] for part in CONTENTS]
    assert len(rig.history("a")) == 1
    site.serve("/products/valve", product_page("89.00"))
    assert rig.run(refresh=True) == {"unchanged": 1}
    assert (rig.record("a")["status"], rig.source("a").in_review) == ("fresh", False)
    assert list(rig.store.held("default").scan()) == []


@pytest.mark.parametrize("trouble", TROUBLES)
def test_the_last_good_record_stands(local_rig, site, trouble):
    check_the_record_stands(local_rig, site, trouble)


@pytest.mark.parametrize("trouble", ["500", "fivefold"])
def test_the_last_good_record_stands_on_each_back_end(rig, site, trouble):
    check_the_record_stands(rig, site, trouble)


def test_a_source_with_nothing_accepted_still_has_a_row(rig, site):
    rig.run({"a": site.url("/missing")})
    record = rig.record("a")
    assert (record["status"], record["reason"], record["data"]) == ("missing", "not_found", None)


def test_an_unknown_price_is_null_and_the_last_known_one_stands_apart(rig, site):
    site.serve("/p", product_page("89.00"))
    rig.run({"a": site.url("/p")})
    rig.run(refresh=True)
    last_seen = rig.record("a")["provenance"]["retrieved_at"]
    for banner in ("", "<p>Back soon</p>"):
        site.serve("/p", product_page(None, stock="OutOfStock", extra=banner))
        rig.run(refresh=True)
    record = rig.record("a")
    assert (record["status"], record["data"]["price"], "price" in record["evidence"]) == (
        "fresh",
        None,
        False,
    )
    assert record["last_known_price"] == {"price": "89.00", "currency": "EUR", "retrieved_at": last_seen}


def test_a_price_that_jumps_while_sold_out_is_still_suspicious(local_rig, site):
    for page in (product_page("89.00"), product_page(None, stock="OutOfStock"), product_page("8900.00")):
        site.serve("/p", page)
        local_rig.run({"a": site.url("/p")}, refresh=True)
    assert local_rig.record("a")["reason"] == "suspicious_change"


def test_a_tracking_parameter_does_not_let_a_held_price_through(local_rig, site):
    for price, path in (("10.00", "/p"), ("100.00", "/p?utm_source=mail")):
        site.serve("/p", product_page(price))
        local_rig.run({"a": site.url(path)})
    assert (local_rig.record("a")["reason"], local_rig.record("a")["data"]["price"]) == (
        "suspicious_change",
        "10.00",
    )


def test_a_page_cannot_write_provenance(local_rig, site):
    claims = {"@type": "Thing", "provenance": {"final_url": "https://else.example/"}, "retrieved_at": "1999"}
    site.serve("/p", product_page(extra=f'<script type="application/ld+json">{json.dumps(claims)}</script>'))
    local_rig.run({"a": site.url("/p")})
    record = local_rig.record("a")
    assert record["provenance"]["analyzed_urls"] == [record["provenance"]["final_url"]] == [site.url("/p")]
    assert set(record["evidence"]) == {field for field, value in record["data"].items() if value is not None}


def test_the_response_is_kept_whole_under_its_hash(rig, site):
    page = product_page().encode()
    site.serve("/p", gzip.compress(page), headers={"Content-Encoding": "gzip"})
    rig.run({"a": site.url("/p")})
    content_hash = rig.record("a")["provenance"]["content_hash"]
    assert content_hash == f"sha256:{hashlib.sha256(page).hexdigest()}"
    assert gzip.decompress(rig.store.blobs.get(rig.page_blob("a"))) == page
    (attempt,) = rig.attempts("a")
    assert (attempt.http_status, attempt.final_url) == (200, site.url("/p"))
    assert {"retrieve", "map", "store"} <= set(attempt.seconds)


def test_no_row_names_evidence_that_could_not_be_stored(rig, site, monkeypatch):
    put = rig.store.blobs.put

    def full_disk(key, data):
        if key.startswith("evidence/"):
            raise StoreError("No space left.")
        put(key, data)

    site.serve("/p", product_page())
    rig.start({"a": site.url("/p")})
    monkeypatch.setattr(rig.store.blobs, "put", full_disk)
    with pytest.raises(StoreError):
        rig.work(*rig.dispatch())
    assert (rig.record("a")["data"], rig.attempts("a")) == (None, [])


def test_explain_notices_a_stored_page_that_was_altered(rig, site):
    site.serve("/p", product_page("89.00"))
    rig.run({"a": site.url("/p")})
    audit = explain(rig.store, "default", "a")["audit"]
    assert (audit["page_intact"], set(audit["evidence_found"].values())) == (True, {True})
    rig.store.blobs.put(audit["page"], gzip.compress(product_page("189.00").encode()))
    audit = explain(rig.store, "default", "a")["audit"]
    assert (audit["page_intact"], audit["evidence_found"]["price"]) == (False, False)


def test_a_selector_that_stops_matching_keeps_the_good_value(local_rig, site):
    local_rig.configure(dataset={"fields": {"brand": {"css": "#maker"}}})
    for extra in ('<b id="maker">Larch</b>', '<b id="brand">Larch</b>'):
        site.serve("/p", product_page(extra=extra))
        local_rig.run({"a": site.url("/p")}, refresh=True)
    record = local_rig.record("a")
    assert (record["reason"], record["data"]["brand"]) == ("selector_unmatched", "Larch")


def replay(rig, **options):
    return list(Replay(rig.store, "default", saved_settings(rig.store, "default"), **options).over())


def test_replay_reads_the_stored_page_and_keeps_what_was_observed(rig, site):
    site.serve("/p", product_page(extra='<b id="maker">Larch</b>'))
    rig.run({"a": site.url("/p")})
    before, requests = rig.record("a"), len(site.requests)
    rig.configure(dataset={"fields": {"brand": {"css": "#maker"}}})
    assert replay(rig, dry_run=True)[0].differences == {"brand": {"old": None, "new": "Larch"}}
    assert rig.record("a") == before
    assert [each.outcome for each in replay(rig) + replay(rig)] == ["changed", "skipped"]
    after = rig.record("a")["provenance"]
    assert after["retrieved_at"] == before["provenance"]["retrieved_at"]
    assert after["extractor_version"] != before["provenance"]["extractor_version"]
    assert [each["data"]["brand"] for each in rig.history("a")] == [None, "Larch"]
    assert rig.run() == {"skipped": 1}
    assert len(site.requests) == requests
    assert (
        explain(rig.store, "default", "a")["audit"]["extractor"]["recipe"]["fields"]["brand"]["css"]
        == "#maker"
    )


def test_replay_does_not_hide_a_later_failure(rig, site):
    site.serve("/p", product_page(extra='<b id="maker">Larch</b>'))
    rig.run({"a": site.url("/p")})
    site.serve("/p", "No", 403)
    rig.run(refresh=True)
    rig.configure(dataset={"fields": {"brand": {"css": "#maker"}}})
    replay(rig)
    record = rig.record("a")
    assert (record["data"]["brand"], record["status"], record["reason"]) == (
        "Larch",
        "stale",
        "access_denied",
    )


def test_replay_never_puts_older_evidence_over_newer(rig, site):
    site.serve("/p", product_page("10.00"))
    rig.run({"a": site.url("/p")})
    read_earlier = list(rig.store.sources("default").scan())
    site.serve("/p", product_page("12.00"))
    rig.run(refresh=True)
    rig.configure(dataset={"currency": "EUR"})
    late = Replay(rig.store, "default", saved_settings(rig.store, "default")).over(read_earlier)
    assert [each.outcome for each in late] == ["skipped"]
    assert rig.record("a")["data"]["price"] == "12.00"
