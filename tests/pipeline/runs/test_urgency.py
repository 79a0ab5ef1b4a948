"""Requests that may not wait."""

from sitefacts.domain.gates import Gate, Pace
from sitefacts.domain.sources import URGENT
from sitefacts.pipeline.core.throttle import PATIENCE, Turn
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
