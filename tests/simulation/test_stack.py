"""The real handlers in simulated time."""

import pytest

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.records import Change
from sitefacts.pipeline.changes import outbox_name
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.settings.dataset import Settings
from sitefacts.storage.parallel import batches, in_parallel
from testkit.simulation.clients import LATENCY
from testkit.simulation.dynamodb import WRITE_UNITS_A_KEY
from testkit.simulation.scenario import Scenario
from testkit.simulation.shops import Size
from testkit.simulation.stack import START, simulated_stack


def test_three_days_end_with_what_the_shops_said():
    size = Size(sources=24, large_hosts=2, small_hosts=4, lists=1, items=5, days=3, day_seconds=30 * MINUTE)
    with simulated_stack() as stack:
        scenario = Scenario(stack, size, {"retry": {"first_delay_seconds": 1}})
        assert scenario.play() == []
    assert scenario.runs[0].outcomes["gone"] == 1
    assert scenario.shops.first_fetches


def test_a_backlog_of_changes_is_announced_side_by_side_and_leaves_room_in_its_outbox():
    changes = [Change(f"source-{number}", 1, START, "added") for number in range(1500)]
    with simulated_stack() as stack:

        def fill_outbox():
            store = stack.outputs.store()
            save_settings(store, "shop", Settings())
            for batch in batches(changes, 50):
                store.table.commit(
                    [store.change_outbox("shop").put(outbox_name(each), each) for each in batch]
                )
                store.clock.sleep(1)

        stack.do(fill_outbox)
        stack.run(START + 5 * MINUTE)
    assert stack.events.sent == {"Change": 1500}
    assert stack.events.rate.peak > 1 / LATENCY["PutEvents"][0]
    assert stack.table.write_rate.hottest[0] < 0.8 * WRITE_UNITS_A_KEY


def test_the_waits_of_threads_overlap_and_their_cpu_adds_up():
    with simulated_stack() as stack:
        timeline = stack.timeline

        def seconds_for_eight(work):
            started = timeline.now()
            list(in_parallel(work, range(8)))
            return timeline.now() - started

        assert stack.do(lambda: seconds_for_eight(lambda _: timeline.wait(5))) == pytest.approx(5, abs=1)
        assert stack.do(lambda: seconds_for_eight(lambda _: timeline.wait(0, 5))) == pytest.approx(40, abs=1)


def test_an_invocation_that_passes_its_timeout_is_a_problem():
    with simulated_stack() as stack:
        stack.functions["DispatchFunction"].timeout = 0
        stack.run(stack.timeline.time + 1.5 * MINUTE)
    assert list(stack.log.problems) == ["DispatchFunction passed its timeout of 0 s."]
