"""What people and ticks do again and again reads the same number of rows in a dataset of any size."""

from contextlib import closing
from dataclasses import replace as with_fields
from itertools import islice

import pytest
from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.domain.funnel import Stage
from sitefacts.domain.gates import Gate
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Accepted, Source, StoredPage
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core import unsettled
from sitefacts.pipeline.core.datasets import revoke_outdated_work
from sitefacts.pipeline.core.members import members_write
from sitefacts.pipeline.reporting import drift, figures
from sitefacts.pipeline.reporting import status as status_module
from sitefacts.pipeline.reporting.catalogue import Query, likely_sources
from sitefacts.pipeline.reporting.early_drift import weigh_open_runs
from sitefacts.pipeline.reporting.listing import Filter, Listing
from sitefacts.pipeline.reporting.reports import report_finished_runs, stored_report
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.review import queue
from sitefacts.pipeline.runs import outages, reconcile, summary, wind_up
from sitefacts.pipeline.runs.advance import finish_open_runs
from sitefacts.pipeline.runs.recovery import hosts_ahead, take_back
from sitefacts.pipeline.runs.stalls import stalled_runs
from sitefacts.storage.counts import reading
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.counts.ledger import Ledger
from sitefacts.storage.local import open_local
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import MAX_WRITES
from sitefacts.storage.store import attempt_name, run_name
from testkit.pages import product_page
from tests.harness import Rig
from tests.pipeline.recovery.stores import lose, row_of

D = "default"


class Metered:
    """A table that counts the rows which it reads. Each can take time on the clock."""

    def __init__(self, table, clock, seconds_a_row=0):
        self._table, self._clock, self._seconds, self.rows = table, clock, seconds_a_row, 0
        self.commit = table.commit

    def _read(self, rows):
        for row in rows:
            self.rows += 1
            self._clock.sleep(self._seconds)
            yield row

    def get(self, key):
        return self.get_many([key])[0]

    def get_many(self, keys):
        return list(self._read(self._table.get_many(keys)))

    def due(self, lane, **options):
        return list(self._read(self._table.due(lane, **options)))

    def dump(self, pk=None):
        return self._read(self._table.dump(pk))

    def scan(self, pk, *, tagged=None, **options):
        if tagged:  # a filter passes over every row
            list(self.dump(pk))
        return self._read(self._table.scan(pk, tagged=tagged, **options))


def metered(rig, seconds_a_row=0):
    return with_fields(rig.store, table=Metered(rig.store.table, rig.clock, seconds_a_row))


def answered_run(rig, count, hosts, *, missing=(), folded=True):
    """A run whose members are all answered, and none counted. Of each ten sources on a host, one is held."""
    store, now, writes = rig.store, rig.clock.now(), []
    run = Run("whole", "test", now, "sealed", refresh=True, planned=count)
    for number in range(count):
        name, host = f"s{number:05}", f"h{number % hosts}.example"
        page = StoredPage(f"page {number // 2}", f"https://{host}/{name}", now, stage=Stage.ACCEPTED)
        source = Source(
            Spec(name, page.url), host, "", wanted=1, serving=1, settled=1, outcome="unchanged", page=page,
            accepted=Accepted(1, now), last_attempt_at=now,
        )  # fmt: skip
        if number in missing:
            source = replace(source, outcome="gone", reason="not_found", gone_since=now - 2 * DAY)
        elif number // hosts % 10 == 0:
            source = replace(source, outcome="review", reason="evidence_mismatch", in_review=True)
        attempt = Attempt(now, now, outcome=source.outcome, reason=source.reason, host=host)
        writes += [
            store.sources(D).replace(name, None, source),
            members_write(store, D, run.id, number + 1, {name: 1}),
            store.attempts(D, name).put(attempt_name(1), attempt),
        ]
    writes += [store.runs(D).put(run.id, run)]
    writes += [rows.put(run_name(run), run.id) for rows in (store.run_order(D), store.open_runs(D))]
    for some in batches(writes, MAX_WRITES):
        store.table.commit(some)
    if folded:
        fold_counts(store, D)


def look_at_a_group(store):
    group = queue.find_group(store, D, queue.group_id("h1.example", "evidence_mismatch"))
    assert len(list(islice(queue.items(store, D, group), 1))) == 1


def tick(store):
    fold_counts(store, D)
    finish_open_runs(store, D)
    report_finished_runs(store, D)
    stalled_runs(store, D)


PATHS = {
    "status": lambda store: status(store, D),
    "review list": lambda store: queue.waiting(store, D, 3),
    "a host's groups": lambda store: queue.waiting(store, D, 3, "h1.example"),
    "a group": look_at_a_group,
    "counts": lambda store: Listing(store, D, Filter(host="h1.example")).known_total(),
    "drift": lambda store: drift.current_drift(store, D),
    "summary": lambda store: summary.summarize(store, D, next(summary.latest_runs(store, D)), exact=False),
    "the console's first answer": lambda store: list(likely_sources(store, D, Query(), 5)),
    "a tick": tick,
    "the hourly look at hosts": lambda store: hosts_ahead(store, D),
}


def rows_read(folder, count, hosts):
    """By each path: after a run, and while the next is open."""
    store, found = open_local(folder, create=True), {}
    with closing(store.table):
        rig = Rig(store)
        answered_run(rig, count, hosts)
        tick(rig.store)
        for moment in ("at rest", "in a run"):
            for name, path in PATHS.items():
                path(counting := metered(rig))
                found[name, moment] = counting.table.rows
            rig.start(refresh=True)
            rig.clock.sleep(10 * MINUTE)
    return found


@pytest.mark.parametrize("larger", [(900, 20), (900, 90)], ids=["more sources", "more hosts"])
def test_nothing_reads_more_rows_in_a_larger_dataset(tmp_path, monkeypatch, larger):
    for module, bound in [
        (status_module, "_MOST_LISTED"),
        (summary, "_MOST_MEMBERS_READ"),
        (unsettled, "_MOST_HOSTS"),
        (unsettled, "_MOST_SOURCES"),
        (outages, "_FEW"),
    ]:
        monkeypatch.setattr(module, bound, 5)
    small, large = rows_read(tmp_path / "small", 200, 20), rows_read(tmp_path / "large", *larger)
    # The hosts that are looked at for two reasons may be the same, or not.
    assert {path: (small[path], rows) for path, rows in large.items() if rows > small[path] + 15} == {}


@pytest.mark.parametrize("hosts", [2, 900])
def test_counts_that_are_far_behind_are_not_read_and_claim_nothing(local_rig, monkeypatch, hosts):
    monkeypatch.setattr(reading, "_MOST_UNFOLDED", 5)
    monkeypatch.setattr(summary, "_MOST_MEMBERS_READ", 5)
    answered_run(local_rig, 900, hosts, folded=False)
    store = metered(local_rig)

    found, waiting = status(store, D), queue.waiting(store, D)

    assert store.table.rows < 120
    assert found.coverage.sources == (165 if hosts == 2 else 0)  # five rows of 33, or too many hosts in one
    assert (found.counts_behind, found.coverage.complete, waiting.is_behind) == (True, False, True)
    assert reading.SourceCounts(store, D).total == 900
    finish_open_runs(store, D)
    assert not list(Ledger(store, D).outbox.scan())
    found, waiting = status(store, D), queue.waiting(store, D)
    assert (found.counts_behind, found.coverage.sources, waiting.is_behind) == (False, 900, False)


def test_an_open_run_is_read_for_drift_again_only_once_a_host_is_done(local_rig):
    answered_run(local_rig, 300, 3)
    tick(local_rig.store)
    local_rig.start(refresh=True)

    def rows_read_an_hour_later():
        local_rig.clock.sleep(HOUR)
        weigh_open_runs(store := metered(local_rig), D)
        return store.table.rows

    assert rows_read_an_hour_later() > 300
    assert rows_read_an_hour_later() < 20
    rows = local_rig.store.sources(D)
    for row in [row for row in rows.scan() if row.value.host == "h1.example"]:
        rows.update(row.name, lambda source: sources.settle(replace(source, serving=source.wanted), 0))
    assert rows_read_an_hour_later() > 300


def test_a_change_of_settings_between_runs_reads_no_source(local_rig):
    answered_run(local_rig, 200, 2)
    tick(local_rig.store)
    revoke_outdated_work(store := metered(local_rig), D)
    assert store.table.rows == 0


def test_status_says_how_many_hosts_it_leaves_out(local_rig, monkeypatch):
    monkeypatch.setattr(status_module, "_MOST_LISTED", 3)
    monkeypatch.setattr(figures, "_IN_BRIEF", 2)
    answered_run(local_rig, 100, 10, missing={17})
    monkeypatch.setattr(wind_up, "confirm_removals", lambda *_: True)
    tick(local_rig.store)
    brief, whole = status(local_rig.store, D), status(local_rig.store, D, whole=True)

    assert (len(brief.hosts), brief.more_hosts, brief.hosts[0].host) == (3, 7, "h7.example")
    assert (brief.host_totals.hosts, brief.host_totals.in_review) == (10, 10)
    assert len(brief.report.breakdowns["host"]) + brief.report.more_parts["host"] == 10
    assert "h7.example" in brief.report.breakdowns["host"]
    assert (len(whole.hosts), whole.more_hosts, len(whole.report.breakdowns["host"])) == (10, 0, 10)


def test_a_large_run_shows_how_far_it_is_known_to_have_come(local_rig, monkeypatch):
    monkeypatch.setattr(summary, "_MOST_MEMBERS_READ", 5)
    monkeypatch.setattr(unsettled, "_MOST_SOURCES", 5)
    answered_run(local_rig, 100, 2)
    tick(local_rig.store)
    run_id = local_rig.start(refresh=True)
    assert status(local_rig.store, D).coverage.queued == 100
    unsettled.note_pending(local_rig.store, D, run_id, 70)
    found = status(local_rig.store, D)
    assert (found.done, found.coverage.queued, found.coverage.sources) == (30, 70, 100)
    assert found.hosts[0].queued is None


def in_short_steps(rig, step, is_done):
    """Each has the time to read 200 rows. Gives the most that one read."""
    most = 0
    for _ in range(200):
        store = metered(rig, 0.01)
        step(store, D, deadline=rig.clock.now() + 2)
        most = max(most, store.table.rows)
        if is_done():
            return most
    raise AssertionError("It never ended.")


@pytest.mark.parametrize("missing", [{700}, set(range(500, 1500, 7))], ids=["one", "many"])
def test_a_lasting_404_does_not_keep_a_large_run_open(local_rig, missing):
    answered_run(local_rig, 1500, 10, missing=missing)
    store = local_rig.store

    most = in_short_steps(local_rig, finish_open_runs, lambda: not list(store.open_runs(D).scan()))

    assert most < 800
    assert local_rig.outcomes("whole")["removed"] == len(missing)
    assert "gone" not in local_rig.outcomes("whole")


def test_a_small_run_does_not_wait_until_a_large_one_has_been_counted(local_rig, site):
    answered_run(local_rig, 1500, 10)
    local_rig.clock.sleep(1)
    site.serve("/a", product_page())
    small = local_rig.start({"a": site.url("/a")}, urgent=True)
    local_rig.work(*local_rig.dispatch())

    finish_open_runs(metered(local_rig, 0.01), D, deadline=local_rig.clock.now() + 2)

    assert [local_rig.summary(run_id).finished for run_id in (small, "whole")] == [True, False]


def test_work_is_revoked_and_taken_back_without_reading_the_sources_that_have_none(local_rig, site):
    answered_run(local_rig, 1500, 10)
    tick(local_rig.store)
    local_rig.start({"a": site.url("/a")})
    [ticket] = local_rig.dispatch()

    revoke_outdated_work(store := metered(local_rig), D)
    take_back(store, (ticket.token,))

    assert local_rig.source("a").phase == "waiting"
    assert store.table.rows < 30


def test_work_whose_run_has_lost_it_is_still_taken_back(local_rig, site):
    run_id = local_rig.start({"a": site.url("/a")})
    [ticket] = local_rig.dispatch()
    lose(local_rig.store, row_of(local_rig.store.members(D, run_id)))
    take_back(local_rig.store, (ticket.token,))
    assert local_rig.source("a").phase == "waiting"


def test_a_report_is_made_in_short_steps_from_a_funnel_in_parts(local_rig, monkeypatch):
    monkeypatch.setattr(reconcile, "_CELLS_A_BLOB", 50)
    answered_run(local_rig, 2000, 400)
    store = local_rig.store
    in_short_steps(local_rig, finish_open_runs, lambda: not list(store.open_runs(D).scan()))
    assert len(summary.find_run(store, D, "whole").earlier_funnels) > 1

    def has_duplicates():
        return (report := stored_report(store, D, "whole")) and report.funnel.duplicates is not None

    assert in_short_steps(local_rig, report_finished_runs, has_duplicates) < 400
    funnel = stored_report(store, D, "whole").funnel
    assert (funnel.submitted, funnel.accepted, funnel.duplicates) == (2000, 1600, 2000)
    assert len(list(drift._watches(store, D).scan())) == 400


def stalls_within(rig, seconds, meanwhile=lambda: None):
    for _ in range(round(seconds / (10 * MINUTE))):
        rig.clock.sleep(10 * MINUTE)
        meanwhile()
        if stalled := stalled_runs(rig.store, D):
            return stalled
    return []


def test_a_run_whose_wind_up_never_ends_is_stalled(local_rig, monkeypatch):
    monkeypatch.setattr(wind_up, "confirm_removals", lambda *_: False)
    answered_run(local_rig, 20, 1, missing={5})
    assert stalls_within(local_rig, HOUR, lambda: finish_open_runs(local_rig.store, D)) == []
    assert stalls_within(local_rig, HOUR, lambda: finish_open_runs(local_rig.store, D)) == ["whole"]


def test_a_run_whose_tickets_are_always_lost_is_stalled(local_rig):
    run_id = local_rig.start({"a": "https://shop.example/a"})
    assert stalls_within(local_rig, 2 * HOUR, local_rig.dispatch) == [run_id]


@pytest.mark.parametrize("wait", ["retry", "cool-down", "turn"])
def test_a_run_that_waits_for_something_known_is_not_stalled(local_rig, wait):
    store, clock = local_rig.store, local_rig.clock
    local_rig.start({"a": "https://shop.example/a"})
    until = clock.now() + 3 * HOUR

    def go_on():
        if wait == "retry":
            store.sources(D).update("a", lambda source: sources.wait(source, until))
        else:
            gate = (
                {"open_until": until, "opened_at": 1} if wait == "cool-down" else {"last_start": clock.now()}
            )
            store.gates().update("shop.example", lambda _: Gate(**gate))

    assert stalls_within(local_rig, 2.5 * HOUR, go_on) == []
