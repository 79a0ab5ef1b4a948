"""Records as they stood at an earlier time."""

from sitefacts.pipeline.export.history import records_as_of
from sitefacts.storage.store import attempt_name
from tests.pipeline.review.doubtful import accept, mismatch, serve


def test_a_reading_that_format_1_accepted_in_review_was_fresh_from_then_on(rig, site):
    rig.run(serve(site, a=mismatch()))
    held_at = rig.clock.now()
    rig.clock.sleep(60)
    accept(rig, "a")
    then, accepted_at = rig.record("a"), rig.clock.now()
    # The migration gives states only to the attempts that were not accepted.
    rig.store.table.commit([rig.store.states(rig.name, "a").delete(attempt_name(rig.source("a").settled))])
    rig.clock.sleep(60)
    rig.run(serve(site, a=mismatch("75.00")), refresh=True)

    assert list(records_as_of(rig.store, rig.name, accepted_at)) == [then]
    assert next(records_as_of(rig.store, rig.name, held_at))["reason"] == "evidence_mismatch"
