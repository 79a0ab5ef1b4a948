"""A blob that can be made again costs only that work when it is lost."""

import pytest

from sitefacts.pipeline.reporting.reports import run_report
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.worker.work import Worker
from tests.pipeline.shops import reported_run, stock

pytestmark = pytest.mark.parametrize("damage", [None, b"", b'{"run": "\xff'], ids=["lost", "empty", "cut"])


def spoil(store, prefix, damage, part=""):
    keys = [blob.key for blob in store.blobs.list(prefix) if part in blob.key]
    assert keys
    for key in keys:
        store.blobs.delete(key) if damage is None else store.blobs.put(key, damage)


def test_robots_txt_is_fetched_again(rig, site, damage):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /p/\n")
    run = rig.start(stock(site, 2))
    first, second = rig.dispatch()
    rig.work(first)
    spoil(rig.store, "robots/", damage)
    rig.worker = Worker(rig.store)  # another process
    rig.work(second)
    assert rig.outcomes(run) == {"failed": 2}
    assert [request.path for request in site.requests] == ["/robots.txt"] * 2


def test_a_report_is_drawn_again(rig, site, damage):
    run = reported_run(rig, stock(site, 2))
    spoil(rig.store, "runs/", damage, "report")
    assert status(rig.store, rig.name).report.funnel.accepted == 2
    assert run_report(rig.store, rig.name, run).funnel.accepted == 2


def test_the_sources_of_a_batch_are_fetched_one_by_one(paid_anywhere, damage):
    paid = paid_anywhere
    paid.configure(batch_from=3)
    paid.service.finish_after_polls = 1
    run = paid.rig.start(paid.shop(3))
    spoil(paid.store, "batches/", damage)
    paid.rig.drain(patience=600)
    assert paid.rig.outcomes(run) == {"changed": 3}
    assert not list(paid.store.blobs.list("batches/"))


def test_a_delivered_page_is_fetched_again(paid, damage):
    paid.configure(batch_from=3)
    run = paid.rig.start(paid.shop(3))
    paid.service.finish_batch(*paid.service.batches)
    paid.tick()
    spoil(paid.store, "evidence/", damage, "delivery")
    paid.rig.drain(patience=600)
    assert paid.rig.outcomes(run) == {"changed": 3}
