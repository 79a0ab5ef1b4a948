"""A paged list on the deployed stack, under its roles."""

import pytest

from tests.pipeline.lists.supplier import JSON, as_feed, priced

pytestmark = pytest.mark.stack


def test_a_paged_list_is_read_and_refreshed(stack, site, config, tmp_path):
    def offer(*pages):
        for number, prices in enumerate(pages, 1):
            following = site.url(f"/feed?page={number + 1}") if number < len(pages) else None
            site.serve(f"/feed?page={number}", as_feed(prices, next=following), headers=JSON)

    manifest = tmp_path / "sources.csv"
    manifest.write_text(f"id,url,many\nacme,{site.url('/feed?page=1')},yes\n")
    dataset = stack.dataset("lists", config())
    offer(priced(60), priced(60, 60), priced(10, 120))
    assert dataset.run(manifest).outcomes["changed"] == 130
    assert {each["listed_by"] for each in dataset.records()} == {"acme"}

    offer(priced(60) | {"A0": "11.00"}, priced(60, 60), priced(10, 121))
    outcomes = dataset.run(refresh=True).outcomes
    assert {name: count for name, count in outcomes.items() if count} == {
        "changed": 2,
        "unchanged": 128,
        "gone": 1,
    }
    assert {(each["id"], each["kind"]) for each in dataset.changes()} == {
        ("acme/A0", "changed"),
        ("acme/A130", "added"),
    }
    assert all(dataset.explain("acme/A70")["audit"]["evidence_found"].values())
