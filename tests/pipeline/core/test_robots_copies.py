from sitefacts.domain.clock import MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import RobotsCopy
from sitefacts.pipeline.core.robots_copies import RobotsCopies

ADDRESS = "https://shop.example/robots.txt"


def test_a_worker_stops_waiting_while_others_keep_taking_over_the_fetch(local_rig, monkeypatch):
    store, clock = local_rig.store, local_rig.clock
    started = clock.now()

    def another_takes_over(seconds):
        clock.time += seconds
        if clock.now() - started < 5 * MINUTE:
            store.robots().update(digest(ADDRESS), lambda _: RobotsCopy(clock.now(), stored=False))

    another_takes_over(0)
    monkeypatch.setattr(clock, "sleep", another_takes_over)

    rules = RobotsCopies(store, {}).get(ADDRESS, started, lambda: "User-agent: *\nDisallow: /basket")

    assert not rules.allows("https://shop.example/basket")
    assert clock.now() - started < 11
