from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sitefacts import Dataset
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.reporting import listing
from sitefacts.storage.rows import Rows
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, serve

IDS = ["a", "a1", "a2", "ab", "b", "b1", "c", "é"]


def shop_on(rig, site):
    """a2 and b are in review, ab and c share a URL, and the ids that start with b are acme's."""
    urls = serve(site, **dict.fromkeys(IDS[:-1], product_page()) | {"a2": mismatch(), "b": mismatch()})
    urls |= {"ab": urls["c"], "é": site.url("/none")}
    rig.run([Spec(name, urls[name], labels={"supplier": "acme"} if name[0] == "b" else {}) for name in IDS])
    return Dataset(rig.name, SimpleNamespace(open=lambda: rig.store))


@pytest.fixture
def shop(local_rig, site):
    return shop_on(local_rig, site)


def ids(records):
    return [each["id"] for each in records]


def test_each_filter_takes_its_sources_on_both_back_ends(rig, site):
    shop = shop_on(rig, site)
    for filters, expected in [
        ({}, IDS),
        ({"status": "missing"}, ["a2", "b", "é"]),
        ({"reason": "evidence_mismatch"}, ["a2", "b"]),
        ({"host": "127.0.0.1", "id_prefix": "a"}, ["a", "a1", "a2", "ab"]),
        ({"host": "elsewhere.example"}, []),
        ({"labels": {"Supplier": "acme"}}, ["b", "b1"]),
        ({"labels": {"supplier": "acme"}, "in_review": False}, ["b1"]),
        ({"url": site.url("/c?utm_source=x#top")}, ["ab", "c"]),
        ({"url": "http://["}, []),
        ({"id_prefix": "a" * 2000}, []),
        ({"id_prefix": "\ud800"}, []),
    ]:
        found = shop.records(**filters)
        assert ids(found) == expected, filters
        assert len(found) == len(expected), filters
        assert bool(found) == bool(expected), filters
        assert ids(found.page(1, before="z").records) == [each for each in expected if each < "z"][-1:]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    prefix=st.sampled_from(["", "a", "b", "b1", "d"]),
    status=st.sampled_from([None, "fresh", "missing"]),
    size=st.integers(1, 4),
    cursor=st.text("ab12z", min_size=1, max_size=2),
)
def test_pages_from_any_cursor_hold_each_match_once(shop, prefix, status, size, cursor):
    found = shop.records(id_prefix=prefix, status=status)
    matches = ids(
        each for each in shop.records() if each["id"].startswith(prefix) and status in (None, each["status"])
    )
    later, earlier, after, before = [], [], cursor, cursor
    while after:
        page = found.page(size, after=after)
        later, after = later + ids(page.records), page.after
    while before:
        page = found.page(size, before=before)
        earlier, before = ids(page.records) + earlier, page.before
    assert later == [each for each in matches if each > cursor]
    assert earlier == [each for each in matches if each < cursor]


def test_a_cursor_outlasts_changes_before_it(shop, local_rig, site):
    first = shop.records().page(2)
    local_rig.run({"0": site.url("/a")})
    assert ids(shop.records().page(2, after=first.after).records) == ["a2", "ab"]


def test_a_page_reads_its_own_rows_and_counts_only_when_asked(shop, local_rig):
    records = shop.records()
    with (
        patch.object(Rows, "parse", autospec=True, side_effect=Rows.parse) as parse,
        patch.object(listing, "SourceCounts", wraps=listing.SourceCounts) as tally,
    ):
        page = records.page(2)
        assert parse.call_count == 3 + 2  # one source more than it shows, and the two records
        assert tally.call_count == 0
        assert page.total == len(IDS)
        assert page.counts.reasons["evidence_mismatch"] == 2
        assert tally.call_count == 1
