import csv

import pytest

from sitefacts.storage.counts import reading
from sitefacts.storage.store import Store
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, serve


@pytest.fixture
def group(desk, site):
    """The id of a group of two doubtful sources, beside one that has failed."""
    site.serve("/down", "busy", status=403)
    desk.settings()
    pages = serve(site, a=mismatch(), b=mismatch("15.00", "17.00", name="\x1b[2J Tap"))
    desk.manifest(pages | {"down": site.url("/down")})
    desk.type("run sources.json", 3)
    return desk.json("review list")[0]["group"]


def prices(desk):
    return [row["data"] and row["data"]["price"] for row in desk.json("export")]


def test_one_source_is_listed_by_its_own_id(desk, group):
    assert [item["id"] for item in desk.json("review list b")] == ["b"]
    assert "17.00" in desk.type("review list b").stdout


def test_counts_that_are_behind_say_so(desk, group, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_UNFOLDED", 0)
    monkeypatch.setattr("sitefacts.laptop.deployment.fold_counts", lambda *_: True)
    desk.type(f"review reject {group}")
    assert not desk.json("status")[0]["counts_behind"]  # they lag only during a run
    monkeypatch.setattr(Store, "has_open_run", lambda *_: True)
    assert "still being counted" in desk.type("status").stdout
    assert "still being counted" in desk.type("review list --json").stderr
    assert desk.json("status")[0]["counts_behind"]


def test_the_plain_forms_empty_the_lane(desk, site, group):
    lines = desk.json("review list")
    assert lines[0] == {"group": group, "reason": "evidence_mismatch", "host": "127.0.0.1", "count": 2}
    items = desk.json(f"review list {group}")
    assert [rival["value"] for rival in items[0]["candidates"]["price"]] == ["79.00", "89.00"]
    assert "--seen=" in desk.type(f"review list {group}").stderr

    assert "moved on" in desk.type("review accept a --attempt 7", 2).stderr
    desk.type("review accept a nobody", 2)
    desk.type("review accept down", 2)
    assert prices(desk) == [None, None, None]

    assert [each["outcome"] for each in desk.json("review accept a down", 3)] == ["accepted", "refused"]
    desk.type(f"review reject --group {group}")
    site.serve("/down", product_page("5.00"))
    assert desk.json(f"review retry {lines[1]['group']}")[-1]["outcomes"]["changed"] == 1

    assert (desk.json("review list"), prices(desk)) == ([], ["79.00", None, "5.00"])
    assert [each["action"] for each in desk.json("review log")] == ["retry", "reject", "accept"]
    assert "not_usable" in desk.type("review log").stdout


def test_a_rule_is_previewed_remembered_listed_and_withdrawn(desk, group):
    preview = desk.type("review accept a --from json-ld --remember --dry-run")
    assert "17.00" in preview.stdout
    assert "\x1b" not in preview.output
    assert (prices(desk), desk.json("review rules")) == ([None, None, None], [])

    desk.type("review accept a --from json-ld --remember --golden cases")
    assert prices(desk) == ["89.00", "17.00", None]
    assert desk.json("review rules") == [{"host": "127.0.0.1", "rule": "trust.price", "value": "json-ld"}]
    desk.type("check cases")

    desk.type("review forget 127.0.0.1 locale", 2)
    desk.type("review forget 127.0.0.1 trust.price")
    assert [each["id"] for each in desk.json(f"review list {group}")] == ["b"]


def test_decisions_are_undone_from_the_latest_back(desk, group):
    desk.type("review reject down")
    hint = desk.type("review accept a --remember").stderr
    decision = desk.json("review log")[0]["decision"]
    assert f"review undo {decision}" in hint
    assert decision in desk.type("review log").stdout
    assert f"Would take back {decision}" in desk.type("review undo --dry-run").stdout
    assert prices(desk) == ["79.00", "15.00", None]

    assert f"Took back {decision}, with its rule" in desk.type("review undo").stdout
    assert prices(desk) == [None, None, None]
    assert "no record" in desk.type("history a").stdout
    rows = list(csv.DictReader(desk.type("export --observations --format csv").stdout.splitlines()))
    assert [row["price"] for row in rows if not row["withdrawn_by"]] == ["", ""]

    assert desk.json("review undo")[0] == {"id": "down", "outcome": "undone", "detail": None, "values": {}}
    assert [each["count"] for each in desk.json("review list")] == [2, 1]
    assert "no decision to take back" in desk.type("review undo", 2).stderr


def test_a_second_doubt_is_not_accepted_through_a_group_of_one(desk, site):
    desk.settings()
    desk.manifest({"a": site.url("/a")})
    site.serve("/a", product_page("10.00"))
    desk.type("run sources.json")
    site.serve("/a", mismatch("900.00", "950.00"))
    desk.type("run --refresh", status=3)
    (group,) = desk.json("review list")
    assert "Decide this one by itself" in desk.type(f"review accept {group['group']}", status=2).output
    desk.type("review accept a")


def test_an_undone_decision_shows_as_a_correction(desk, site):
    desk.settings()
    desk.manifest({"a": site.url("/a")})
    for price, status in (("10.00", 0), ("100.00", 3)):
        site.serve("/a", product_page(price))
        desk.type("run sources.json --refresh", status=status)
    desk.type("review accept a")
    desk.type("review undo")
    assert "100.00 -> 10.00 EUR (correction)" in desk.type("changes").stdout
