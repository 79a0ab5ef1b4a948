"""verify, backup and restore, and a store that has lost a folder."""

import shutil
import subprocess
import sys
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
    page = next(stocked.store.glob("evidence/*/pages/*/*.gz")).name.partition("-")[0]
    for blob in stocked.store.glob(f"evidence/*/pages/*/{page}-*.gz"):  # a lost race leaves a spare copy
        blob.unlink()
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


def test_a_restored_store_reads_the_same_and_refuses_a_later_cursor(stocked, site):
    assert "default (2 sources)" in stocked.type("backup backups/monday").stdout
    then = [stocked.json(line) for line in ("export", "changes")]
    site.serve("/a", product_page("12.00", sku="a"))
    stocked.type("run --refresh")
    cursor = stocked.json("changes")[-1]["cursor"]
    stocked.type("restore backups/monday --store restored")
    assert [stocked.json(f"{line} --store restored") for line in ("export", "changes")] == then
    stocked.type("run --refresh --store restored")
    assert "restored or rolled back" in stocked.type(f"changes --since {cursor} --store restored", 2).stderr
    stocked.type("verify --store restored")


def files_in(folder):
    return {
        path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if "sqlite" not in path.name
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("backup copy", "not an empty folder"),
        ("backup sources.json", "not an empty folder"),
        ("backup sitefacts-data/evidence/copy", "own blobs"),
        ("backup new --store nowhere", "no store"),
        ("restore copy", "not empty"),
        ("restore copy --store .", "not empty"),
        ("restore copy --store sources.json", "not empty"),
        ("restore nowhere --store new", "no backup"),
        ("restore sitefacts-data --store new", "no backup"),
        ("restore cut --store new", "rows.zst does not match its checksum"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(stocked, line, cause):
    stocked.type("backup copy")
    shutil.copytree("copy", "cut")
    Path("cut/rows.zst").write_bytes(b"")
    before = files_in(stocked.folder)
    assert cause in stocked.type(line, 2).stderr
    assert files_in(stocked.folder) == before


@pytest.mark.parametrize("stop", ["Snapshot.take", "Archive.seal", "sync_folder"])
def test_a_killed_backup_is_not_there_and_is_made_when_typed_again(stocked, stop):
    kill = f"import os, sitefacts.pipeline.recovery.backup as b; b.{stop} = lambda *_: os._exit(9)"
    command = f"{kill}; import sitefacts; sitefacts.open_dataset().backup('backups/copy')"
    assert subprocess.run([sys.executable, "-c", command], check=False).returncode == 9
    assert not Path("backups/copy").exists()
    stocked.type("backup backups/copy")
    assert [path.name for path in Path("backups").iterdir()] == ["copy"]
    stocked.type("restore backups/copy --store restored")


@pytest.mark.extras
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_the_store_of_each_release_keeps_its_format_and_is_restored(desk, release):
    shutil.unpack_archive(release, desk.folder)
    for name in ("first", "second"):
        assert desk.json(f"backup {name}")[0]["format"] == int(release.stem.split("-")[1])
    desk.type("restore first --store restored")
    desk.type("verify --store restored")
    for line in ("export", "export --observations", "changes"):
        assert desk.json(f"{line} --store restored") == desk.json(line), line
