"""From format 1. The release made this store over three runs, with a failure, a redirect and a purge."""

import gzip
import itertools
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import content_hash
from sitefacts.domain.sources import Source, claim, request
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core import records
from sitefacts.pipeline.core.evidence import NewPage, SourcePages
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.export.history import all_observations, records_as_of
from sitefacts.pipeline.migration import migrate
from sitefacts.pipeline.retention.sweep import sweep
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.storage.local import open_local
from sitefacts.storage.store import format_1_page, source_blobs
from testkit.pages import product_page
from tests.harness import Killed, Rig
from tests.releases.copying import copy_store
from tests.releases.test_stored_data import known_part

RELEASED = Path(__file__).parents[1] / "releases" / "format-1-history.zip"


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path / "released")
    return tmp_path / "released" / "sitefacts-data"


@pytest.fixture
def old(store, released):
    """The released store, on each back end."""
    copy_store(released, store)
    store.check_format()
    return store


def assert_reads_as_it_did(store, released):
    then = json.loads((released.parent / "readings.json").read_text())
    assert known_part(list(records.records(store, "default")), then["export"]) == then["export"]
    observations = list(all_observations(store, "default", None))
    assert known_part(observations, then["export --observations"]) == then["export --observations"]
    for line in (line for line in then if "--as-of" in line):
        now = list(records_as_of(store, "default", read_time(line.split()[-1])))
        assert known_part(now, then[line]) == then[line], line
    for row in observations:
        page = row["provenance"]
        assert SourcePages(store, "default", row["id"]).read(page["requested_url"], page["content_hash"])


def files(store):
    return [blob.key for blob in store.blobs.list("evidence/")]


def test_it_reads_the_same_before_and_after_and_takes_fewer_files(old, released):
    assert old.versions().value("format") == 2
    assert_reads_as_it_did(old, released)
    assert migrate(old, "default")
    assert_reads_as_it_did(old, released)
    assert old.migrations().get("default") is None
    assert all("/pages/" in key for key in files(old))
    assert len(files(old)) == 5  # one for each address that has answered, the purged one apart


def test_the_past_outlives_its_attempts(released):
    rig = Rig(open_local(released))
    for _ in range(2):  # the first ends the sweep that the release had begun
        rig.clock.sleep(100 * DAY)
        assert sweep(rig.store, "default")
    assert rig.attempts("flaky") == []
    assert_reads_as_it_did(rig.store, released)


def test_a_purge_holds_from_the_first_run_on_and_a_removal_does_not(old):
    rig = Rig(old)
    run = rig.start({name: old.sources("default").value(name).spec.url for name in ("purged", "removed")})
    assert rig.summary(run).purged == 1
    assert rig.summary(run).returned == 1
    final_url = rig.source("moved").page.url
    assert [row.name for row in old.aliases("default", final_url).scan()] == ["moved"]


def test_a_kill_at_any_write_loses_nothing(released, tmp_path, monkeypatch):
    for allowed in itertools.count():
        store = open_local(shutil.copytree(released, tmp_path / str(allowed)))
        writes = itertools.count()

        def failing(write, writes=writes, allowed=allowed):
            def call(*arguments):
                if next(writes) == allowed:
                    raise Killed
                return write(*arguments)

            return call

        finished = False
        with monkeypatch.context() as patch, suppress(Killed):
            for part, name in ((store.table, "commit"), (store.blobs, "put"), (store.blobs, "delete")):
                patch.setattr(part, name, failing(getattr(part, name)))
            finished = migrate(store, "default")
        assert_reads_as_it_did(store, released)
        assert migrate(store, "default")
        assert_reads_as_it_did(store, released)
        store.table.close()
        if finished:
            break
    assert allowed > 40


def test_a_run_that_the_release_left_half_planned_counts_each_source_once(local_rig, site):
    rig, store, names = local_rig, local_rig.store, ["0000000002", "b", "c"]
    site.serve("*", product_page())
    rig.run({name: site.url(f"/{name}") for name in names})
    run = start_run(store, "default", "open", trigger="test", refresh=True)
    store.sources("default").update(names[0], lambda source: request(source, rig.clock.now()))
    store.table.commit(
        [
            store.members("default", run.id).put(names[0], 2),
            store.runs("default").put(run.id, replace(run, planned=1, planned_through=names[0])),
        ]
    )

    rig.drain()

    assert rig.outcomes("open") == {"unchanged": 3}
    assert [len(rig.history(name)) for name in names] == [2, 2, 2]


def test_a_damaged_page_is_left_as_it_is(released):
    damaged = next(released.glob(source_blobs("default", "moved") + "*.gz"))
    damaged.write_bytes(b"half")
    assert migrate(open_local(released), "default")
    assert damaged.read_bytes() == b"half"


def test_the_store_becomes_private(released):
    open_local(released)
    assert [each.name for each in (released, *released.iterdir()) if each.stat().st_mode & 0o077] == []


def test_an_accepted_page_that_is_turned_down_before_its_migration_never_expires(released):
    rig = Rig(open_local(released))
    source = rig.source("moved")
    address, first = source.spec.address, rig.history("moved")[0]["provenance"]["content_hash"]
    page = NewPage(first, rig.pages("moved").read(address, first))
    moved_on = replace(source, page=replace(source.page, content_hash="sha256:" + "0" * 64))
    seen_again = rig.pages("moved").keep(address, page, after=None, sample_of=source.settled + 1)
    rig.store.table.commit([*seen_again, rig.store.sources("default").put("moved", moved_on)])
    assert migrate(rig.store, "default")
    for _ in range(2):
        rig.clock.sleep(100 * DAY)
        assert sweep(rig.store, "default")
    assert rig.pages("moved").read(address, first) == page.body


def test_a_page_that_a_worker_of_the_release_has_yet_to_name_stays(released):
    store = open_local(released)
    store.sources("default").update(
        "moved", lambda source: claim(source, "release.1", store.clock.now() + 60)
    )
    key = format_1_page("default", "moved", content_hash(b"new"))
    store.blobs.put(key, gzip.compress(b"new"))
    assert migrate(store, "default")
    assert key in files(store)


def test_a_host_gets_the_name_that_it_is_fetched_by(old):
    url = "https://straße.example/p"
    source = Source(Spec("sharp", url), "strasse.example", "")
    former = old.aliases("default", "https://strasse.example/p")
    old.table.commit([old.sources("default").put("sharp", source), former.put("sharp", True)])
    migrate(old, "default")
    assert old.sources("default").value("sharp").host == "xn--strae-oqa.example"
    assert old.aliases("default", url).value("sharp")
    assert former.value("sharp") is None
