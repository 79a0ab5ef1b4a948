"""A run that is too large for one tick."""

from collections import Counter

import pytest

from sitefacts.aws.storage.queues import SqsQueue
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.runs.inputs import manifest_input
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.pipeline.runs.summary import find_run
from testkit.aws import take_messages
from tests.stack.emulator import eventually

pytestmark = pytest.mark.stack

SOURCES, PACE = 2000, 10


def test_waiting_spends_no_receives(stack, site, manifest, config):
    """That no chain of invocations can grow is shown of the template, in tests/aws/test_template.py."""
    take_messages(stack.resources.dead_letter_queue)
    names = [f"p{number:04}" for number in range(SOURCES)]
    store, dataset = stack.store, stack.dataset("large", config(pace=PACE))
    entries = manifest_input(manifest(dict.fromkeys(names, "10.00")).read_bytes(), "sources.csv", str)
    save_settings(store, "large", dataset.settings())
    start_run(store, "large", "large", trigger="test", entries=entries)
    planned, waiting = set(), set()
    while (run := find_run(store, "large", "large")).state == "planning":
        planned.add(run.planned)
        assert stack.invoke("DispatchFunction", {"dataset": "large", "seconds": 1}) == []

    def watch(task, done, total):
        waiting.add(sum(row.value.phase == "waiting" for row in store.sources("large").scan()))

    summary = dataset.carry_out("large", watch)

    assert (summary.finished, summary.outcomes["changed"]) == (True, SOURCES)
    assert len(planned) >= 2, "One tick planned it all."
    assert len(waiting) >= 3, "Too few ticks sent its tickets."
    assert Counter(request.path for request in site.requests) == Counter(
        f"/{name}" for name in [*names, "robots.txt"]
    )
    assert site.requests[-1].time - site.requests[0].time > 0.98 * SOURCES / PACE

    def deliveries():
        lines = [line for line in stack.log("large") if "receives" in line]
        return lines if sum(line["message"] == "Attempt" for line in lines) == SOURCES else None

    assert {line["receives"] for line in eventually(deliveries)} == {1}
    assert SqsQueue(stack.parts["UndeliveredQueue"]).backlog() == 0
    assert take_messages(stack.resources.dead_letter_queue) == []
