import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.domain.clock import DAY
from sitefacts.domain.folders import id_prefix, member_spec
from sitefacts.domain.specs import MAX_ID_LENGTH, Spec
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.runs.summary import latest_runs, summarize
from sitefacts.storage.folder import DiskFiles


class Folder:
    """A folder on the disk or a prefix in S3, as the rig's back end has them."""

    def __init__(self, rig, tmp_path):
        rig.configure(dataset={"schema": "none"})
        self.bucket = None
        self.name = str(tmp_path / "docs")
        if not isinstance(rig.store.files, DiskFiles):
            from sitefacts.aws.storage.buckets import S3Blobs

            self.bucket, self.name = S3Blobs(rig.store.files.bucket), "uploads/default/docs"
        self.path = tmp_path / "docs"

    def put(self, *paths, text="Valves open slowly."):
        for path in paths:
            if self.bucket:
                self.bucket.put(f"{self.name}/{path}", text.encode())
            else:
                (self.path / path).parent.mkdir(parents=True, exist_ok=True)
                (self.path / path).write_text(text)

    def delete(self, *paths):
        for path in paths:
            self.bucket.delete(f"{self.name}/{path}") if self.bucket else (self.path / path).unlink()

    def rows(self, **columns):
        return [Spec("docs", file=self.name, **columns)]


@pytest.fixture
def folder(rig, tmp_path):
    return Folder(rig, tmp_path)


@pytest.fixture
def disk(local_rig, tmp_path):
    return Folder(local_rig, tmp_path)


def ids(rig):
    return [row.name for row in rig.store.sources(rig.name).scan() if not row.value.removed]


def summary(rig):
    return summarize(rig.store, rig.name, next(latest_runs(rig.store, rig.name)))


def left_out(rig):
    return {reason: each["examples"] for reason, each in summary(rig).folders[0]["left_out"].items()}


def refresh_twice(rig, rows=None):
    for _ in range(2):
        rig.run(rows, refresh=True)
        rig.clock.sleep(DAY + 1)


def test_each_file_is_a_source_with_the_rows_groups_and_labels(rig, folder):
    folder.put("a.md", "in/b c.txt", "~$a.docx", ".git/config", "photo.png")
    rows = folder.rows(groups=("staff",), labels={"team": "hr"}, open_url="https://files.example/d/")
    assert rig.run(rows) == {"changed": 2}
    spec = rig.source("docs/in/b c.txt").spec
    assert spec.groups == ("staff",)
    assert spec.labels == {"team": "hr"}
    assert spec.open_url == "https://files.example/d/in/b%20c.txt"
    assert left_out(rig)["unsupported"] == ["photo.png"]
    assert "~$a.docx" in left_out(rig)["hidden"]


def test_a_run_without_the_manifest_finds_new_files(rig, folder):
    folder.put("a.md")
    rig.run(folder.rows(groups=("staff",)))
    folder.put("b.md")
    assert rig.run() == {"changed": 1, "skipped": 1}
    assert rig.source("docs/b.md").spec.groups == ("staff",)


@pytest.mark.parametrize("with_manifest", [True, False])
def test_a_vanished_file_is_removed_after_a_day_and_can_come_back(rig, folder, with_manifest):
    folder.put("a.md", "b.md")
    rig.run(folder.rows())
    rows = folder.rows() if with_manifest else None
    folder.delete("a.md")
    rig.run(rows, refresh=True)
    assert rig.source("docs/a.md").status == "stale"
    refresh_twice(rig, rows)
    assert ids(rig) == ["docs/b.md"]
    folder.put("a.md")
    rig.run(rows, refresh=True)
    assert rig.source("docs/a.md").status == "fresh"


def test_a_missing_folder_removes_nothing(rig, folder):
    folder.put("a.md")
    rig.run(folder.rows())
    folder.delete("a.md") if folder.bucket else shutil.rmtree(folder.path)
    refresh_twice(rig, folder.rows())
    assert ids(rig) == ["docs/a.md"]
    assert rig.source("docs/a.md").reason == "file_unreadable"
    assert "docs" in summary(rig).folders[0]["problem"]


def test_a_wave_of_vanished_files_is_held(local_rig, disk):
    disk.put("a.md", "b.md", "c.md")
    local_rig.run(disk.rows())
    disk.delete("a.md", "b.md", "c.md")
    refresh_twice(local_rig)
    assert local_rig.source("docs/a.md").reason == "removal_wave"
    assert len(ids(local_rig)) == 3


def test_links_stores_and_odd_names_are_left_out_by_name(local_rig, disk, tmp_path):
    disk.put("a.md", "kept/table.sqlite", "kept/evidence/page", "line\nbreak.md", os.fsdecode(b"caf\xe9.md"))
    (tmp_path / "secret.md").write_text("Not for readers.")
    for name, target in {"out.md": "../secret.md", "loop": ".", "self.md": "self.md", "b.md": "a.md"}.items():
        (disk.path / name).symlink_to(target)
    os.mkfifo(disk.path / "pipe.txt")
    assert local_rig.run(disk.rows()) == {"changed": 3}
    assert left_out(local_rig) == {
        "link": ["loop", "out.md", "self.md"],
        "name_not_text": ["caf?.md"],
        "store": ["kept"],
        "unsupported": ["pipe.txt"],
    }
    disk.delete("b.md")
    (disk.path / "b.md").symlink_to("../secret.md")
    local_rig.run(refresh=True)
    assert local_rig.source("docs/b.md").reason == "not_found"


def test_a_row_of_its_own_outlasts_the_folders(local_rig, disk):
    disk.put("a.md", "pay.md", "hr/b.md")
    own = [
        Spec("docs/pay.md", file=f"{disk.name}/pay.md", groups=("board",)),
        Spec("hr", file=f"{disk.name}/hr", groups=("hr",)),
    ]
    local_rig.run([*disk.rows(), *own])
    disk.put("hr/c.md")
    local_rig.run(disk.rows())
    local_rig.run()
    assert ids(local_rig) == ["docs/a.md", "docs/pay.md", "hr/b.md", "hr/c.md"]
    assert local_rig.source("docs/pay.md").spec.groups == ("board",)


def test_new_groups_reach_a_file_that_has_vanished(local_rig, disk):
    disk.put("a.md", "b.md")
    local_rig.run(disk.rows())
    disk.delete("a.md")
    local_rig.run(disk.rows(groups=("staff",)))
    assert local_rig.source("docs/a.md").spec.groups == ("staff",)


def test_a_removed_file_stays_out_and_a_removed_folder_is_not_listed(local_rig, disk):
    disk.put("a.md", "b.md")
    local_rig.run(disk.rows())
    remove(local_rig.store, local_rig.name, ["docs/a.md"])
    local_rig.run(disk.rows())
    assert ids(local_rig) == ["docs/b.md"]
    remove(local_rig.store, local_rig.name, ["docs"])
    disk.put("c.md")
    local_rig.run()
    assert ids(local_rig) == []


def test_an_empty_folder_is_watched(local_rig, disk):
    disk.path.mkdir()
    assert local_rig.run(disk.rows()) == {}
    disk.put("a.md")
    assert local_rig.run() == {"changed": 1}


def test_a_folder_of_price_lists_gives_items(local_rig, disk):
    local_rig.configure()
    disk.put("acme.csv", text="SKU,Name,Price,Currency\nV-1,Valve,9.90,EUR\nV-2,Elbow,4.50,EUR\n")
    local_rig.run(disk.rows(many=True))
    assert local_rig.record("docs/acme.csv/V-1")["data"]["price"] == "9.90"


@settings(max_examples=50, derandomize=True)
@given(st.text("ab/", min_size=1, max_size=200), st.text("ab\n\x1b é", min_size=1, max_size=300))
def test_every_path_gives_a_usable_id_of_its_own(folder_id, path):
    folder = Spec(folder_id, file="/docs")
    name = member_spec(folder, path).id
    assert len(name) <= MAX_ID_LENGTH
    assert name.isprintable()
    assert name.startswith(id_prefix(folder_id))
    assert name != member_spec(folder, path + "a").id
