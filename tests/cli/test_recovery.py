"""verify, backup and restore, and a store that has lost a folder."""

import shutil
from pathlib import Path

import pytest

from sitefacts import open_dataset
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.storage.local import open_local
from testkit.pages import product_page

RELEASES = sorted((Path(__file__).parents[1] / "releases").glob("*.zip"))


@pytest.fixture
def stocked(desk, site):
    desk.settings()
    desk.manifest({name: site.url(f"/{name}") for name in "ab"})
    for price in ("10.00", "11.00"):
        for name in "ab":
            site.serve(f"/{name}", product_page(price, sku=name), headers={"ETag": f'"{price}"'})
        desk.type("run sources.json --refresh")
    return desk


def test_verify_names_what_is_lost_and_a_repair_what_stays_lost(stocked):
    assert "is sound" in stocked.type("verify").stdout
    next(stocked.store.glob("evidence/*/pages/*/*.gz")).unlink()
    assert "sitefacts verify --repair" in stocked.type("verify", 3).stdout
    (report,) = stocked.json("verify --repair", 3)
    assert [each["part"] for each in report["mended"]] == ["page"]
    assert [each["part"] for each in report["problems"]] == ["page"]  # that of the first price


@pytest.mark.extras
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_the_store_of_each_release_is_sound(desk, release):
    shutil.unpack_archive(release, desk.folder)
    assert desk.json("verify")[0]["problems"] == []


@pytest.mark.parametrize("folder", ["runs", "extractors"])
def test_a_store_works_on_without_the_blobs_of_a_folder(stocked, folder):
    shutil.rmtree(stocked.store / folder)
    for line in (
        "status",
        "explain a",
        "export",
        "run --refresh",
        "status",
        "remove b --purge",
        "verify --repair",
    ):
        stocked.type(line)


def test_explain_says_so_if_the_account_of_former_rules_is_lost(stocked):
    shutil.rmtree(stocked.store / "extractors")
    stocked.settings('[datasets.default]\nlocale = "en"')
    save_settings(open_local(stocked.store), "default", open_dataset().settings())
    assert "account is MISSING" in stocked.type("explain a", 3).stdout
