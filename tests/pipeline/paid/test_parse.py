import pytest

from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import SourceFault
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import Paused
from sitefacts.pipeline.paid.parse import context_dev_ocr
from sitefacts.pipeline.worker.claim import claim

SCAN = b"%PDF-1.7 a scan"


@pytest.fixture
def job_for(paid):
    paid.service.documents[SCAN], paid.service.scans = ["one", "two", "three", "four"], {SCAN}
    paid.configure(budget=5)
    paid.rig.start(paid.shop(2))
    jobs = {}
    for ticket in paid.rig.dispatch():
        source, settings = claim(paid.store, ticket)[0], saved_settings(paid.store, "default")
        jobs[ticket.source_id] = Job(
            paid.store, "default", settings, source, Attempt(0), paid.rig.secrets.get
        )
    return jobs


def test_no_page_of_a_file_is_paid_for_twice_whichever_source_names_it(paid, job_for):
    assert context_dev_ocr(job_for["p0"])(SCAN, [2]) == {2: "two"}
    assert context_dev_ocr(job_for["p1"])(SCAN, [1, 2, 3, 4]) == {1: "one", 2: "two", 3: "three", 4: "four"}
    ranges = [(call.query["pdf[start]"], call.query["pdf[end]"]) for call in paid.calls("/parse")]
    assert ranges == [("2", "2"), ("1", "1"), ("3", "4")]
    assert sum(job.attempt.credits for job in job_for.values()) == paid.service.spent == 7


def test_the_budget_stops_ocr_and_what_was_read_stays_free(paid, job_for):
    read = context_dev_ocr(job_for["p0"])
    read(SCAN, [1, 2, 3, 4])
    with pytest.raises(Paused):
        read(SCAN + b" another", [1])
    assert read(SCAN, [4]) == {4: "four"}


@pytest.mark.parametrize("damage", [b"", b'{"1": "\xff"}'])
def test_damaged_text_is_bought_again(paid, job_for, damage):
    read = context_dev_ocr(job_for["p0"])
    read(SCAN, [1])
    (blob,) = paid.store.blobs.list("recognised/")
    paid.store.blobs.put(blob.key, damage)
    assert read(SCAN, [1]) == {1: "one"}


def test_a_dry_run_pays_for_nothing(paid, job_for):
    job_for["p0"].dry_run = True
    with pytest.raises(SourceFault, match="ocr_required"):
        context_dev_ocr(job_for["p0"])(SCAN, [1])
    assert not paid.service.requests
