"""What users stored with any release opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from sitefacts.storage.store import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def readings(request, desk):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.zip"), desk.folder)
    return json.loads((desk.folder / "readings.json").read_text())


def known_part(now, then):
    """Later releases may add keys."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


def test_it_reads_as_it_did(desk, readings):
    for line, then in readings.items():
        assert then
        assert known_part(desk.json(line), then) == then, line
    assert desk.json("status")[0]["total"] == 6


def test_its_evidence_can_be_read_again(desk, readings):
    before = desk.json("history demo:valve")
    desk.settings('[datasets.default]\nfields.brand = "header a"')
    desk.type("replay")
    after = desk.json("history demo:valve")
    assert (after[:-1], after[-1]["data"]["brand"]) == (before, "Larch Supplies")


@pytest.mark.extras
def test_its_index_can_be_searched(desk, readings):
    assert desk.json("search E-4012 --dataset default-help")[0]["page"] == 3


def test_it_is_sound(desk, readings):
    assert desk.json("verify")[0]["problems"] == []


def test_reading_its_pages_with_this_release_is_no_news(desk, readings):
    desk.type("replay")
    assert known_part(desk.json("changes"), readings["changes"]) == readings["changes"]
    assert known_part(desk.json("review list"), readings["review list"]) == readings["review list"]
    for then, now in zip(readings["export"], desk.json("export"), strict=True):
        assert not then["data"] or now["provenance"]["changed_at"] == then["provenance"]["changed_at"]
    assert desk.json("verify")[0]["problems"] == []


def test_its_products_have_todays_fields(desk, readings):
    assert {row["data"]["tiers"] for row in desk.json("export") if row["data"]} == {None}
