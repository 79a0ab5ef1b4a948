from contextlib import suppress

import pytest

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import content_hash
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.export.history import records_as_of
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.retention.source_blobs import restore_interrupted
from sitefacts.pipeline.retention.sweep import sweep
from sitefacts.pipeline.worker.replay import Replay
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import run_blobs, source_blobs
from testkit.pages import product_page
from tests.harness import Killed
from tests.pipeline.shops import observe, reported_run, stock

OLD, NEW, DOUBTFUL = product_page("10.00"), product_page("12.00"), product_page("900.00")
ERROR = "<h1>Forbidden</h1>"


def key(name, source_id="a"):
    return source_blobs("default", source_id) + name


def readable(rig, site, *pages):
    found = set()
    for page in pages:
        with suppress(Missing):
            found.add(rig.pages("a").read(site.url("/a"), content_hash(page.encode())).decode())
    return found


def blobs(rig, prefix="evidence/"):
    return {blob.key for blob in rig.store.blobs.list(prefix)}


def age(rig, days):
    """Expire attempts by hand too, since moto does not."""
    rig.clock.sleep(days * DAY)
    attempts = rig.store.attempts("default", "a")
    for row in attempts.scan() if days > 90 else ():
        rig.store.table.commit([attempts.delete(row.name)])


def with_a_rejected_page(rig, site):
    for page in (OLD, DOUBTFUL, NEW):
        observe(rig, site, page)
    age(rig, 100)


def test_history_keeps_its_evidence_and_rejected_samples_go_with_their_attempts(local_rig, site):
    rig = local_rig
    for page, code in [(OLD, 200), (DOUBTFUL, 200), (ERROR, 403), (NEW, 200)]:
        observe(rig, site, page, code)
    rig.clock.sleep(60 * DAY)
    assert sweep(rig.store, "default")
    assert len(readable(rig, site, OLD, DOUBTFUL, ERROR, NEW)) == 4
    rig.clock.sleep(40 * DAY)
    assert sweep(rig.store, "default")
    assert readable(rig, site, OLD, DOUBTFUL, ERROR, NEW) == {OLD, NEW}
    assert rig.attempts("a") == []
    assert list(rig.pages("a").samples()) == []
    assert explain(rig.store, "default", "a")["audit"]["page_intact"]
    assert blobs(rig, "expiring/") == set()


def test_a_held_page_and_paid_answers_stay_and_drafts_and_old_proposals_go(rig, site):
    observe(rig, site, OLD)
    observe(rig, site, DOUBTFUL)
    prefix = source_blobs("default", "a")
    for name in ("answer-1", "ocr-1", "proposal-1", "document-1", "1.gz.abcd.part"):
        rig.store.blobs.put(prefix + name, b"{}")
    age(rig, 100)
    sweep(rig.store, "default")
    assert blobs(rig, prefix) == {f"{prefix}answer-1", f"{prefix}ocr-1"}
    assert readable(rig, site, OLD, DOUBTFUL) == {OLD, DOUBTFUL}


def test_a_rejected_page_stays_while_a_record_needs_it_as_a_base(local_rig, site):
    observe(local_rig, site, ERROR, 403)
    observe(local_rig, site, OLD)
    age(local_rig, 100)
    sweep(local_rig.store, "default")
    assert readable(local_rig, site, OLD) == {OLD}
    assert list(local_rig.pages("a").samples()) == []


def test_a_page_that_no_row_names_goes_within_a_round_of_sweeps(local_rig, site):
    observe(local_rig, site, OLD)
    kept = blobs(local_rig)
    local_rig.store.blobs.put(local_rig.page_blob("a").replace("-", "-00"), b"")
    age(local_rig, 30)
    for _ in range(16):
        age(local_rig, 1)
        sweep(local_rig.store, "default")
    assert blobs(local_rig) == kept


def test_unnamed_evidence_is_kept_for_its_stated_time(local_rig, site):
    observe(local_rig, site, OLD)
    local_rig.store.blobs.put(key("document-1"), b"")
    for days, kept in [(29, True), (2, False)]:
        age(local_rig, days)
        sweep(local_rig.store, "default")
        assert (key("document-1") in blobs(local_rig)) == kept


def test_a_sweep_reads_every_source_only_now_and_then_and_only_for_an_old_blob(local_rig, site, monkeypatch):
    store = local_rig.store
    observe(local_rig, site, OLD)
    scanned, scan = [], store.table.scan
    monkeypatch.setattr(store.table, "scan", lambda pk, **options: scanned.append(pk) or scan(pk, **options))

    def reads_sources_after(days):
        age(local_rig, days)
        scanned.clear()
        assert sweep(store, "default")
        return store.sources("default").pk in scanned

    assert not reads_sources_after(40)
    store.blobs.put(key("document-1", "no source"), b"")  # which no sweep deletes
    assert reads_sources_after(40)
    assert not reads_sources_after(2)
    assert reads_sources_after(6)


def test_a_page_that_a_worker_sees_again_during_the_sweep_survives(rig, site, monkeypatch):
    with_a_rejected_page(rig, site)
    commit = rig.store.table.commit

    def overtaken(writes):
        if any(write.key.pk.startswith("SAMPLE") for write in writes):
            monkeypatch.undo()
            assert observe(rig, site, DOUBTFUL) == {"review": 1}
        commit(writes)

    monkeypatch.setattr(rig.store.table, "commit", overtaken)
    sweep(rig.store, "default")
    assert rig.source("a").reason == "suspicious_change"
    assert readable(rig, site, DOUBTFUL) == {DOUBTFUL}


@pytest.mark.parametrize("killed", [False, True])
def test_a_document_is_put_back_if_its_source_moves_on_during_the_sweep(rig, site, monkeypatch, killed):
    observe(rig, site, OLD)
    rig.store.blobs.put(key("document-1"), b"{}")
    age(rig, 100)
    delete = rig.store.blobs.delete

    def overtaken(name):
        if is_ours := name == key("document-1"):
            monkeypatch.undo()
            observe(rig, site, NEW)
        delete(name)
        if is_ours and killed:
            raise Killed

    monkeypatch.setattr(rig.store.blobs, "delete", overtaken)
    with suppress(Killed):
        sweep(rig.store, "default")
    restore_interrupted(rig.store, "default")
    assert key("document-1") in blobs(rig)


def test_the_past_reads_the_same_after_its_attempts_have_expired(rig, site):
    moments = []
    for page, code in [(OLD, 200), (DOUBTFUL, 200), (ERROR, 403), (ERROR, 403), (NEW, 200), (ERROR, 500)]:
        observe(rig, site, page, code)
        moments.append((rig.clock.now(), rig.record("a")))
    age(rig, 100)
    sweep(rig.store, "default")
    for moment, then in moments:
        assert list(records_as_of(rig.store, "default", moment)) == [then]


def test_a_replay_that_began_before_a_deletion_cannot_commit_after_it(local_rig, site):
    with_a_rejected_page(local_rig, site)
    before = local_rig.store.sources("default").get("a")
    sweep(local_rig.store, "default")
    local_rig.configure(dataset={"ocr": "tesseract"})
    replay = Replay(local_rig.store, "default", saved_settings(local_rig.store, "default"))
    assert [each.outcome for each in replay.over([before])] == ["skipped"]
    assert [each.outcome for each in replay.over()] == ["unchanged"]


def test_a_sweep_resumes_after_each_deadline_and_then_rests_for_a_day(local_rig, site):
    rig, sources = local_rig, stock(site, 8)
    reported_run(rig, sources)
    kept = blobs(rig)
    for name in sources:
        rig.store.blobs.put(key("document-1", name), b"")
    age(rig, 40)
    calls = next(count for count in range(1, 100) if sweep(rig.store, "default", deadline=0))
    assert (calls > 8, blobs(rig)) == (True, kept)
    rig.store.blobs.put(key("document-1", "p0"), b"")
    sweep(rig.store, "default")
    assert blobs(rig) != kept


def test_an_open_run_keeps_its_members_and_attempts_however_long_it_lasts(local_rig, site):
    rig, sources = local_rig, stock(site, 3)
    run_id = rig.start(sources)
    rig.work(max(rig.dispatch(), key=lambda ticket: ticket.source_id))
    for _ in range(3):
        rig.clock.sleep(80 * DAY)
        sweep(rig.store, "default")
    assert len(rig.attempts("p2")) == 1
    rig.drain()
    assert rig.outcomes(run_id) == {"changed": 3}


def test_a_runs_input_goes_after_a_day_and_the_run_after_a_year_unless_status_shows_it(local_rig, site):
    rig, sources = local_rig, stock(site, 3)
    old, real, skipped = (reported_run(rig, sources, refresh=refresh) for refresh in (False, True, False))
    age(rig, 2)
    sweep(rig.store, "default")
    assert sorted(name.rpartition("/")[2][:6] for name in blobs(rig, run_blobs("default", old))) == [
        "funnel",
        "report",
    ]
    age(rig, 400)
    sweep(rig.store, "default")
    assert {row.name for row in rig.store.runs("default").scan()} == {real, skipped}
    assert blobs(rig, run_blobs("default", old)) == set()
    assert status(rig.store, "default").report.funnel.accepted == 3


def test_a_purge_during_the_sweep_is_not_undone(local_rig, site, monkeypatch):
    with_a_rejected_page(local_rig, site)
    local_rig.store.blobs.put(key("document-1"), b"{}")
    delete = local_rig.store.blobs.delete

    def overtaken(name):
        if name == key("document-1"):
            monkeypatch.undo()
            remove(local_rig.store, "default", ["a"], purge=True)
        delete(name)

    monkeypatch.setattr(local_rig.store.blobs, "delete", overtaken)
    sweep(local_rig.store, "default")
    assert blobs(local_rig) == blobs(local_rig, "expiring/") == set()
