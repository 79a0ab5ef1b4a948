"""The real handlers in simulated time."""

import pytest

from sitefacts.domain.clock import MINUTE
from sitefacts.storage.parallel import in_parallel
from testkit.simulation.scenario import Scenario
from testkit.simulation.shops import Size
from testkit.simulation.stack import simulated_stack


def test_three_days_end_with_what_the_shops_said():
    size = Size(sources=24, large_hosts=2, small_hosts=4, lists=1, items=5, days=3, day_seconds=30 * MINUTE)
    with simulated_stack() as stack:
        scenario = Scenario(stack, size, {"retry": {"first_delay_seconds": 1}})
        assert scenario.play() == []
    assert scenario.runs[0].outcomes["gone"] == 1
    assert scenario.shops.first_fetches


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
