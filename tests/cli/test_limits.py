"""Each limit holds what is at it, and refuses what is just past it."""

import json

import pytest

from sitefacts import BadInput
from sitefacts.domain.clock import timestamp
from sitefacts.domain.retrieval import MAX_PAGE_BYTES
from sitefacts.fetch.bodies import MAX_TAGS
from sitefacts.manifests.reading import read_manifest
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.settings.load import MAX_BYTES, read_settings_file
from testkit.pages import product_page


def row(url, over):
    """The largest row, in characters that take four bytes where they may, with `over` one too long."""
    more = {over: 1}.get
    return {
        "id": "𝄞" * (200 + more("id", 0)),
        "url": f"{url}?".ljust(8192 + more("url", 0), "x"),
        "title": "𝄞" * (1024 + more("title", 0)),
        "groups": [f"{n:03}".ljust(200, "𝄞") for n in range(100 + more("groups", 0))],
        "note": "x" * (16 * 2**10 - len("note") + more("note", 0)),
    }


def test_the_largest_row_goes_through_a_run(rig, site):
    site.serve("/p", product_page())
    (spec,) = read_manifest(json.dumps([row(site.url("/p"), None)]).encode(), "m.json")
    assert rig.run([spec]) == {"changed": 1}
    assert rig.record(spec.id)["url"] == spec.url


@pytest.mark.parametrize("column", ["id", "url", "title", "groups", "note"])
def test_one_more_is_refused(column):
    with pytest.raises(BadInput, match="limit"):
        list(read_manifest(json.dumps([row("https://shop.example/p", column)]).encode(), "m.json"))


@pytest.mark.parametrize(("over", "reason"), [(0, None), (1, "too_large")])
def test_page_bytes_and_tags(local_rig, site, over, reason):
    page = product_page()
    site.serve("/bytes", page + "<!--".ljust(MAX_PAGE_BYTES - len(page) - 3 + over) + "-->")
    site.serve("/tags", page + "</i>" * (MAX_TAGS - page.count("<") + over))
    local_rig.run({name: site.url(f"/{name}") for name in ("bytes", "tags")})
    assert [local_rig.record(name)["reason"] for name in ("bytes", "tags")] == [reason] * 2


def test_nesting_has_no_limit(local_rig, site):
    site.serve("/p", product_page(extra="<div>" * 20_000 + "</div>" * 20_000))
    assert local_rig.run({"a": site.url("/p")}) == {"changed": 1}


def test_the_settings_file(tmp_path):
    path = tmp_path / "sitefacts.toml"
    path.write_text("[retry]\nattempts = 2\n#".ljust(MAX_BYTES))
    assert read_settings_file(path).retry.attempts == 2
    path.write_text("#" * (MAX_BYTES + 1))
    with pytest.raises(BadInput, match="4 MiB"):
        read_settings_file(path)


def test_the_last_moment():
    assert timestamp(read_time("9999-12-31T23:59:59.999999")).startswith("9999-12-31T23:59:59")
