import pytest

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import content_hash
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.retention.sweep import sweep
from sitefacts.pipeline.worker.replay import Replay
from sitefacts.settings.dataset import Settings
from sitefacts.storage.store import evidence_key, run_blobs, source_blobs
from testkit.pages import product_page
from tests.harness import Killed
from tests.pipeline.shops import observe, reported_run, stock

OLD, NEW, DOUBTFUL = product_page("10.00"), product_page("12.00"), product_page("900.00")
ERROR = "<h1>Forbidden</h1>"


def key(page, source_id="a"):
    return evidence_key("default", source_id, content_hash(page.encode()))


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
    assert blobs(rig) == set(map(key, (OLD, DOUBTFUL, ERROR, NEW)))
    rig.clock.sleep(40 * DAY)
    assert sweep(rig.store, "default")
    assert (blobs(rig), rig.attempts("a"), len(rig.history("a"))) == ({key(OLD), key(NEW)}, [], 2)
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
    assert blobs(rig) == {key(OLD), key(DOUBTFUL), f"{prefix}answer-1", f"{prefix}ocr-1"}


def test_unnamed_evidence_is_kept_for_its_stated_time(local_rig, site):
    observe(local_rig, site, OLD)
    local_rig.store.blobs.put(key(NEW), b"")
    for days, kept in [(29, True), (2, False)]:
        age(local_rig, days)
        sweep(local_rig.store, "default")
        assert (key(NEW) in blobs(local_rig)) == kept


@pytest.mark.parametrize("killed", [False, True])
def test_a_page_that_a_worker_stores_again_during_the_sweep_survives(rig, site, monkeypatch, killed):
    with_a_rejected_page(rig, site)
    delete = rig.store.blobs.delete

    def overtaken(name):
        if name == key(DOUBTFUL):
            assert observe(rig, site, DOUBTFUL) == {"review": 1}
        delete(name)
        if name == key(DOUBTFUL) and killed:
            raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(rig.store.blobs, "delete", overtaken)
        if killed:
            with pytest.raises(Killed):
                sweep(rig.store, "default")
        else:
            sweep(rig.store, "default")
    if killed:
        sweep(rig.store, "default")
    assert rig.source("a").reason == "suspicious_change"
    assert key(DOUBTFUL) in blobs(rig)


def test_a_worker_that_has_stored_a_page_but_not_yet_named_it_keeps_it(local_rig, site, monkeypatch):
    with_a_rejected_page(local_rig, site)
    put = local_rig.store.blobs.put

    def then_swept(name, data):
        put(name, data)
        if name == key(DOUBTFUL):
            monkeypatch.undo()
            sweep(local_rig.store, "default")

    monkeypatch.setattr(local_rig.store.blobs, "put", then_swept)
    observe(local_rig, site, DOUBTFUL)
    assert key(DOUBTFUL) in blobs(local_rig)


def test_a_replay_that_began_before_a_deletion_cannot_commit_after_it(local_rig, site):
    with_a_rejected_page(local_rig, site)
    before = local_rig.store.sources("default").get("a")
    sweep(local_rig.store, "default")
    replay = Replay(local_rig.store, "default", Settings.model_validate({"dataset": {"ocr": "tesseract"}}))
    assert [each.outcome for each in replay.over([before])] == ["skipped"]
    assert [each.outcome for each in replay.over()] == ["unchanged"]


def test_a_sweep_resumes_after_each_deadline_and_then_rests_for_a_day(local_rig, site):
    rig, sources = local_rig, stock(site, 8)
    reported_run(rig, sources)
    kept = blobs(rig)
    for name in sources:
        rig.store.blobs.put(key(ERROR, name), b"")
    age(rig, 40)
    calls = next(count for count in range(1, 100) if sweep(rig.store, "default", deadline=0))
    assert (calls > 8, blobs(rig)) == (True, kept)
    rig.store.blobs.put(key(ERROR, "p0"), b"")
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
    delete = local_rig.store.blobs.delete

    def overtaken(name):
        if name == key(DOUBTFUL):
            monkeypatch.undo()
            remove(local_rig.store, "default", ["a"], purge=True)
        delete(name)

    monkeypatch.setattr(local_rig.store.blobs, "delete", overtaken)
    sweep(local_rig.store, "default")
    assert blobs(local_rig) == blobs(local_rig, "expiring/") == set()
