"""Requests that may not wait."""

from msgspec.structs import replace

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.gates import Gate, Pace
from sitefacts.domain.sources import URGENT
from sitefacts.pipeline.core.throttle import PATIENCE, Turn
from sitefacts.pipeline.runs.advance import finish_open_runs
from sitefacts.pipeline.runs.windows import BATCH
from testkit.pages import product_page


def test_an_urgent_source_waits_out_the_turns_that_bulk_work_has_taken(local_rig, site):
    rig = local_rig
    site.serve("*", product_page())
    rig.start({"urgent": site.url("/urgent")}, urgent=True)
    [ticket] = rig.dispatch()
    rig.store.gates().update(ticket.host, lambda _: Gate(last_start=rig.clock.now() + PATIENCE))
    assert rig.work(ticket).outcome == "changed"


def test_an_urgent_source_keeps_its_place_at_a_busy_gate(local_rig, site):
    rig = local_rig
    site.serve("*", product_page())
    rig.configure(fetch={"connections_per_host": 1})
    rig.start({f"bulk{n}": site.url(f"/{n}") for n in range(200)})
    rig.start({"urgent": site.url("/urgent")}, urgent=True)
    ticket = next(each for each in rig.dispatch() if each.source_id == "urgent")
    with Turn(rig.store, ticket.host, Pace(0, 1, 0), "another worker").taken(60):
        assert rig.work(ticket) is None
    assert rig.source("urgent").due_at == URGENT
    assert rig.work(*rig.dispatch()[:1]).final_url == site.url("/urgent")


def failing_once_behind_bulk_work(rig, site, urgent):
    """Some urgent sources that wait for their retry, while their host has hours of other work."""
    site.serve("*", product_page())
    site.serve("/urgent", "", 500)
    rig.start({f"bulk{n}": site.url(f"/{n}") for n in range(500)})
    run_id = rig.start(dict.fromkeys(urgent, site.url("/urgent")), urgent=True)
    for ticket in rig.dispatch():
        if ticket.source_id in urgent:
            rig.work(ticket)
    site.serve("/urgent", product_page())
    return run_id


def test_an_urgent_retry_waits_for_its_time_and_then_goes_first(rig, site):
    run_id = failing_once_behind_bulk_work(rig, site, ["urgent"])
    due_at = rig.source("urgent").due_at
    assert due_at > rig.clock.now()
    assert "urgent" not in [ticket.source_id for ticket in rig.dispatch()]

    rig.clock.sleep(due_at - rig.clock.now())
    assert rig.work(rig.dispatch()[0]).outcome == "changed"
    assert rig.outcomes(run_id) == {"changed": 1}


def test_urgent_retries_that_wait_hold_no_other_work_up(local_rig, site):
    rig = local_rig
    rig.configure(retry={"first_delay_seconds": 1800})
    urgent = [f"urgent{n}" for n in range(BATCH + 5)]
    failing_once_behind_bulk_work(rig, site, urgent)
    rig.clock.sleep(3 * MINUTE)
    assert min(rig.source(name).due_at for name in urgent) > rig.clock.now()

    tickets = rig.dispatch()

    assert tickets
    assert all(ticket.source_id.startswith("bulk") for ticket in tickets)


def test_the_host_of_an_urgent_retry_goes_to_the_front_of_the_line(local_rig, site):
    rig = local_rig
    failing_once_behind_bulk_work(rig, site, ["urgent"])
    plans, source = rig.store.host_plans(rig.name), rig.source("urgent")
    plans.update(source.host, lambda plan: replace(plan, due_at=rig.clock.now()))
    finish_open_runs(rig.store, rig.name)
    assert plans.value(source.host).due_at != URGENT

    before = plans.value(source.host)

    rig.clock.sleep(source.due_at - rig.clock.now())
    finish_open_runs(rig.store, rig.name)

    # A later `woken_at` would have a paused host's sources marked stale all over again.
    assert plans.value(source.host) == replace(before, due_at=URGENT)
