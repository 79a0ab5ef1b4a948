"""Verification, backups and retention know lists."""

from sitefacts.domain.clock import DAY
from sitefacts.pipeline.core.evidence import copies
from sitefacts.pipeline.recovery.backup import back_up
from sitefacts.pipeline.recovery.restore import restore
from sitefacts.pipeline.recovery.snapshot import Snapshot
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.retention.sweep import sweep
from sitefacts.storage.local import open_local
from tests.pipeline.lists.supplier import Supplier, priced
from tests.pipeline.recovery.stores import parts, repaired
from tests.pipeline.recovery.test_backup import Target


def test_a_lost_page_is_found_and_fetched_again(acme):
    acme.run(priced(2))
    store = acme.rig.store
    assert verify(store).problems == []
    store.blobs.delete(acme.rig.page_blob("acme"))
    assert parts(verify(store).problems) == {"page"}
    repaired(acme.rig)
    assert verify(store).problems == []


def test_a_store_with_removed_and_purged_lists_is_sound(acme):
    store, name = acme.rig.store, acme.rig.name
    acme.run(priced(3))
    remove(store, name, ["acme/A0"], purge=True)
    remove(store, name, ["acme"])
    assert verify(store).problems == []
    remove(store, name, ["acme"], purge=True)
    acme.rig.clock.sleep(DAY)
    acme.rig.drain()
    assert verify(store).problems == []


def test_a_backup_that_a_reading_overtakes_restores_whole(acme_anywhere, tmp_path, monkeypatch):
    acme = acme_anywhere
    acme.run(priced(3))
    changed_sources = Snapshot._changed_sources

    def overtaken(snapshot, dataset):
        acme.run(priced(4) | {"A0": "11.00"})
        return changed_sources(snapshot, dataset)

    monkeypatch.setattr(Snapshot, "_changed_sources", overtaken)
    back_up(acme.rig.store, tmp_path / "backup", "test")
    target = Target(open_local(tmp_path / "restored", create=True), acme.rig.clock)
    restore(tmp_path / "backup", target)
    assert verify(target.store).problems == []
    restored = Supplier.__new__(Supplier)
    restored.rig, restored.site = target.rig, acme.site
    assert restored.prices() == acme.prices()
    assert restored.run(priced(3) | {"A0": "11.00"}) == {"unchanged": 3, "gone": 1}
    target.store.table.close()


def test_retention_deletes_a_lists_error_pages_and_none_that_an_item_names(acme):
    store, name = acme.rig.store, acme.rig.name
    acme.configure(lists={"acme": {"columns": {"price": "Dealer"}}})
    assert "changed" not in acme.run(priced(2))
    acme.configure()
    acme.run()
    acme.break_page(1, 403)
    acme.run()
    acme.run(priced(2) | {"A0": "11.00"})
    acme.rig.clock.sleep(400 * DAY)
    acme.run()
    for _ in range(2):
        acme.rig.clock.sleep(2 * DAY)
        sweep(store, name)
    assert len(list(copies(store, name).scan())) == 2
    assert explain(store, name, "acme/A1")["audit"]["page_intact"]
    assert verify(store).problems == []
