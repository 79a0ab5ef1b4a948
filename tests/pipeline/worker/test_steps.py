"""The worker's steps: reading and checking write nothing."""

from dataclasses import replace

from sitefacts.domain.discoveries import FOUND_BY
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import Response
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.check import check
from sitefacts.pipeline.reading.read import Inputs, read
from sitefacts.pipeline.worker.receive import receive
from testkit.pages import product_page


class ReadOnly:
    def __init__(self, part):
        self._part = part

    def __getattr__(self, name):
        assert name not in ("commit", "put", "delete"), f"{name} was called"
        return getattr(self._part, name)


def test_reading_and_checking_only_describe_their_writes(local):
    local.configure({"schema": "product"})
    store, url = local.store, "https://shop.example/valve"
    source = Source(Spec("a", url, labels={FOUND_BY: "sitemap"}), "shop.example", "")
    job = Job(store, "default", saved_settings(store, "default"), source, Attempt(0))
    response = Response(url, 200, product_page().encode(), content_type="text/html")
    inputs = Inputs(*receive(job, Delivery(response, 0)))

    job.store = replace(store, table=ReadOnly(store.table), blobs=ReadOnly(store.blobs))
    result = check(job, read(job, inputs))

    assert result.record.data["price"] == "89.00"
    assert list(result.blobs) == [result.record.document]
    assert len(result.writes) == 2  # its claim to the canonical URL, and the place of its price
