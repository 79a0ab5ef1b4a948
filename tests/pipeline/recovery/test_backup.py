"""A backup is whole whatever goes on in its store, and restores on either back end."""

import hashlib
import itertools
import re
import shutil
import stat
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import pytest

from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.domain.runs import Entry
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import changes, last_cursor
from sitefacts.pipeline.core.decision_log import decisions
from sitefacts.pipeline.core.evidence import copies
from sitefacts.pipeline.migration import migrate
from sitefacts.pipeline.monitors.polling import Watch, watches
from sitefacts.pipeline.paid.hooks import Hook, hooks
from sitefacts.pipeline.recovery.archive import Archive
from sitefacts.pipeline.recovery.backup import back_up
from sitefacts.pipeline.recovery.restore import restore
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.pipeline.worker.claim import claim
from sitefacts.storage.counts import ledger
from sitefacts.storage.keys import partition_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.local import open_local, open_unchanged
from testkit.aws import moto_store
from testkit.pages import product_page
from tests.harness import Killed, Rig
from tests.pipeline.recovery.races import Hooked, changing, upheaval
from tests.pipeline.recovery.stores import RigDeployment, garble, readings, repaired, row_of
from tests.pipeline.search.library import RETURNS, TORQUE
from tests.pipeline.test_migration import RELEASED, assert_reads_as_it_did

D = "default"


class Target(RigDeployment):
    """An empty store, whose rig saves no settings of its own."""

    def __init__(self, store, clock, kind="store"):
        self.kind, self.store = kind, replace(store, clock=clock)
        self.rig = type("Rig", (Rig,), {"configure": lambda _: None})(self.store)

    def exists(self):
        return True

    def open_unchanged(self, create=False):
        return self.store


@pytest.fixture
def empty(tmp_path):
    """Makes an empty store, on a laptop unless a stack is asked for."""
    with ExitStack() as stack:
        numbers = itertools.count()

        def make(clock, kind="store"):
            if kind == "stack":
                return Target(stack.enter_context(moto_store()), clock, kind)
            store = open_local(tmp_path / f"target-{next(numbers)}", create=True)
            stack.enter_context(closing(store.table))
            return Target(store, clock)

        yield make


def copied(store, folder, target, origin="store"):
    back_up(store, folder, origin)
    target.restored = restore(folder, target)
    return target


def rows_of(store):
    return {row.key: row for row in store.table.dump()}


def contents(store):
    rows = {key: row.value for key, row in rows_of(store).items()}
    return rows, {blob.key: store.blobs.get(blob.key) for blob in store.blobs.list("evidence/")}


def test_a_store_goes_to_a_stack_and_back_with_every_dataset(local_shop, site, empty, tmp_path):
    Rig(local_shop.store, "other").run({"id#*": site.url("/a")})
    stack = copied(local_shop.store, tmp_path / "there", empty(local_shop.clock, "stack"))
    laptop = copied(stack.store, tmp_path / "back", empty(local_shop.clock), "stack")
    for store, dataset in itertools.product((stack.store, laptop.store), (D, "other")):
        assert readings(store, dataset) == readings(local_shop.store, dataset)
    assert verify(stack.store) == verify(laptop.store) == verify(local_shop.store)
    assert stack.store.rows(Partition.ANNOUNCED, str).value(D) == last_cursor(local_shop.store, D)


def test_rows_keep_their_tags_lanes_due_times_and_expiry(shop, empty, tmp_path):
    shop.start(refresh=True)
    before = rows_of(shop.store)
    after = rows_of(copied(shop.store, tmp_path / "backup", empty(shop.clock)).store)
    assert rows_of(shop.store) == before
    before, after = (
        {key: row for key, row in rows.items() if partition_of(key.pk) not in ledger.PARTITIONS}  # made anew
        for rows in (before, after)
    )
    assert before.keys() - after.keys() == {shop.store.rows(Partition.PURGE_OUTBOX, dict, D).key("purged")}
    for key, row in after.items():
        for name in ("value", "tag", "lane", "due_at", "expires_at"):
            assert getattr(row, name) == getattr(before[key], name), key
    assert all(any(getattr(row, name) for row in after.values()) for name in ("tag", "lane", "expires_at"))


def test_an_open_run_goes_on_at_once_though_its_workers_are_gone(shop, site, empty, tmp_path):
    run_id = shop.start(refresh=True)
    claim(shop.store, shop.dispatch()[0])
    shop.store.gates().update(
        "127.0.0.1",
        lambda gate: msgspec.structs.replace(
            gate, slots={f"dead.{n}": shop.clock.now() + 600 for n in range(50)}
        ),
    )
    start_run(
        shop.store,
        D,
        "unplanned",
        trigger="test",
        entries=freeze([Entry("new", Spec("new", site.url("/a")))]),
    )
    target = copied(shop.store, tmp_path / "backup", empty(shop.clock))
    assert "unfinished run" in target.restored.notes[0]
    target.rig.drain(patience=60)
    assert target.rig.outcomes(run_id) == {"unchanged": 4, "review": 1, "failed": 1}
    assert target.rig.outcomes("unplanned") == {"changed": 1}


def assert_goes_on_soundly(target):
    assert verify(target.store).problems == []
    target.rig.drain(patience=3600)
    assert next(target.store.open_runs(D).scan(), None) is None
    assert verify(target.store).problems == []
    told = [line.change_id for line in changes(target.store, D)]
    assert len(told) == len(set(told))
    pages = {row.name: row.value for row in copies(target.store, D).scan()}
    assert all(page.whole == pages[page.base].own_blob for page in pages.values())
    logged = [row.value for row in decisions(target.store, D).scan()]
    decided = {each["decision"] for each in target.rig.history("held")} - {None}
    assert decided == {each.decision for each in logged}
    for line in changes(target.store, D):
        assert line.generation <= target.rig.source(line.id).settled
        assert line.field is None or not target.rig.source(line.id).purged


@pytest.mark.parametrize("first_seed", [0, 4, 8])
def test_it_is_whole_when_taken_during_runs_purges_and_a_sweep(local_shop, site, empty, tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 4):
        with changing(local_shop.store, partial(upheaval, local_shop, site, seed), seed) as store:
            back_up(store, tmp_path / f"backup-{seed}", "store")
        target = empty(local_shop.clock)
        restore(tmp_path / f"backup-{seed}", target)
        assert_goes_on_soundly(target)


@pytest.mark.parametrize("seed", range(4))
def test_it_is_whole_when_taken_during_a_migration(empty, local_rig, tmp_path, seed):
    shutil.unpack_archive(RELEASED, tmp_path / "released")
    old = open_local(tmp_path / "released" / "sitefacts-data")
    with closing(old.table), changing(old, partial(migrate, dataset=D), seed, head_start=10) as store:
        back_up(store, tmp_path / "backup", "store")
    target = empty(local_rig.clock)
    restore(tmp_path / "backup", target)
    assert verify(target.store).problems == []
    assert migrate(target.store, D)
    assert_reads_as_it_did(target.store, tmp_path / "released" / "sitefacts-data")


def test_a_batch_that_is_paid_for_is_collected_after_a_restore(paid, empty, tmp_path):
    paid.configure(batch_from=2)
    run_id = paid.rig.start(paid.shop(3))
    assert {row.value.phase for row in paid.store.sources(D).scan()} == {"queued"}
    target = copied(paid.store, tmp_path / "backup", empty(paid.clock))
    target.rig.secrets.update(paid.rig.secrets)
    target.rig.drain()
    assert target.rig.outcomes(run_id) == {"changed": 3}
    assert paid.calls() == []


@pytest.mark.extras
def test_search_works_after_a_restore_in_both_directions(local, empty, tmp_path):
    from sitefacts.pipeline.search.queries import search

    local.add({"fit": TORQUE, "back": RETURNS})
    local.model.texts.clear()
    stack = copied(local.store, tmp_path / "there", empty(local.rig.clock, "stack"))
    laptop = copied(stack.store, tmp_path / "back", empty(local.rig.clock), "stack")
    assert not [text for text in local.model.texts if "refund" in text or "torque" in text]
    for target in (stack, laptop):
        assert not [blob for blob in target.store.blobs.list("index/") if "saved-vectors" in blob.key]
        assert search(target.store, D, "refund") == local.search("refund")
        assert verify(target.store).problems == []


@pytest.mark.extras
@pytest.mark.parametrize("mishap", ["changed text", "other model", "damaged vectors"])
def test_a_restore_embeds_anew_what_the_index_did_not_have_rightly(local, empty, tmp_path, mishap):
    from sitefacts.pipeline.search.queries import search

    local.add({"fit": TORQUE, "back": RETURNS})
    if mishap == "changed text":
        local.fetch({"back": RETURNS.replace("30", "14")})
    elif mishap == "other model":
        local.configure(embedding=local.model.settings("other-256"))
    else:
        [vectors] = local.store.blobs.root.glob("index/*/*/vectors")
        vectors.write_bytes(bytes(vectors.stat().st_size))
    local.model.texts.clear()
    target = copied(local.store, tmp_path / "backup", empty(local.rig.clock))
    assert any("refund" in text for text in local.model.texts)
    assert search(target.store, D, "refund")[0].source_id == "back"


@pytest.mark.extras
def test_a_backup_has_no_vector_of_a_purged_document(local, tmp_path):
    from sitefacts.search.saved_vectors import SavedVectors

    local.add({"fit": TORQUE, "back": RETURNS})
    remove(local.store, D, ["back"], purge=True)
    back_up(local.store, tmp_path / "backup", "store")
    blob = Archive(tmp_path / "backup").blobs.get(f"index/{D}/saved-vectors")
    saved = msgspec.msgpack.decode(blob, type=SavedVectors)
    assert len(saved.rows) == saved.identity.row_type.itemsize


def test_it_is_private_and_holds_no_secret_of_a_webhook(local_shop, empty, tmp_path):
    store = local_shop.store
    watch = Watch("https://shop.example/", 0, 60, "https://hooks.example/webhooks/id")
    store.table.commit(
        [hooks(store).put("id", Hook(D, "monitor", "m", "whsec_1")), watches(store, D).put("id", watch)]
    )
    target = copied(store, tmp_path / "backup", empty(local_shop.clock))
    assert not any(b"whsec_1" in row.value for row in Archive(tmp_path / "backup").rows())
    assert watches(target.store, D).value("id").webhook_url is None
    assert "monitors sync" in target.restored.notes[0]
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "backup").glob("**/*")}
    assert modes | {stat.S_IMODE((tmp_path / "backup").stat().st_mode)} == {0o600, 0o700}


def test_files_that_are_elsewhere_are_told_of_and_their_copies_kept(local_rig, empty, tmp_path):
    (tmp_path / "page.html").write_text(product_page())
    local_rig.run([Spec("a", file=str(tmp_path / "page.html"))])
    stack = copied(local_rig.store, tmp_path / "backup", empty(local_rig.clock, "stack"))
    assert "run their manifest again" in stack.restored.notes[0]
    assert readings(stack.store)["pages"] == [product_page().encode()]


def test_a_damaged_store_can_be_backed_up_before_it_is_repaired(local_shop, empty, tmp_path):
    store = local_shop.store
    for rows in (store.records(D), store.sources(D), store.runs(D), store.gates()):
        garble(store, row_of(rows))
    target = copied(store, tmp_path / "backup", empty(local_shop.clock))
    assert verify(target.store).problems == verify(store).problems
    assert repaired(target.rig).problems == []


def test_a_restore_that_is_killed_at_any_write_is_not_taken_for_whole_and_ends_the_same(
    local_shop, empty, tmp_path
):
    undisturbed = contents(copied(local_shop.store, tmp_path / "backup", empty(local_shop.clock)).store)
    for fatal in itertools.count(1):
        target, writes = empty(local_shop.clock), itertools.count()
        whole = target.store

        def die(fatal=fatal, writes=writes):
            if next(writes) >= fatal:
                raise Killed

        target.store = replace(
            whole, table=Hooked(whole.table, {"commit"}, die), blobs=Hooked(whole.blobs, {"put"}, die)
        )
        with suppress(Killed):
            restore(tmp_path / "backup", target)
            break
        with suppress(StoreError):
            whole.check_format()
            assert readings(whole) == readings(local_shop.store)
        target.store = whole
        restore(tmp_path / "backup", target)
        assert contents(whole) == undisturbed
    assert fatal > 10


def test_a_store_that_is_not_empty_is_left_as_it_is(shop, tmp_path):
    back_up(shop.store, tmp_path / "backup", "store")
    before = rows_of(shop.store)
    with pytest.raises(BadInput, match="not empty"):
        restore(tmp_path / "backup", Target(shop.store, shop.clock))
    assert rows_of(shop.store) == before


def test_damage_to_any_file_is_named_and_nothing_is_restored(local_shop, empty, tmp_path):
    back_up(local_shop.store, tmp_path / "backup", "store")
    target = empty(local_shop.clock)
    for file in filter(Path.is_file, list((tmp_path / "backup").rglob("*"))):
        whole = file.read_bytes()
        flipped = bytes([whole[0] ^ 1]) + whole[1:] if whole else b"x"
        for damaged in {None, b"", whole[: whole.rfind(b"\n", 0, -1) + 1], flipped} - {whole}:
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with pytest.raises(
                BadInput, match="damaged" if damaged is flipped else f"damaged: .*{re.escape(file.name)}"
            ):
                restore(tmp_path / "backup", target)
        file.write_bytes(whole)
    assert contents(target.store) == ({}, {})


def test_no_name_in_a_backup_leads_out_of_the_store(local_shop, empty, tmp_path):
    back_up(local_shop.store, tmp_path / "backup", "store")
    (tmp_path / "backup" / "x").write_bytes(b"")
    lines = (tmp_path / "backup" / "SHA256SUMS").read_text().splitlines(keepends=True)
    lines[-1] = f"{hashlib.sha256().hexdigest()}  blobs/evidence/../../x\n"
    (tmp_path / "backup" / "SHA256SUMS").write_text("".join(lines))
    with pytest.raises(BadInput, match="SHA256SUMS has no checksum and name"):
        restore(tmp_path / "backup", empty(local_shop.clock))


def test_a_backup_from_before_an_upgrade_is_a_way_back_to_the_earlier_release(desk):
    shutil.unpack_archive(RELEASED, desk.folder)
    desk.type("backup before")
    assert "format 1" in desk.type("restore before --store back").output
    with closing((restored := open_unchanged(desk.folder / "back")).table):
        assert restored.versions().value("format") == 1
        assert list(restored.migrations().scan()) == []

    assert desk.json("export --store back") == desk.json("export")
    assert desk.json("verify --store back")[0]["problems"] == []
