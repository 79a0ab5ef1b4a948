"""The counts against a recount, through random work, folds that are killed, and races."""

import random
from collections import Counter, deque
from contextlib import suppress
from dataclasses import replace as with_fields

import pytest
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.sources import Accepted, Source
from sitefacts.domain.specs import Spec
from sitefacts.domain.standings import standing_of
from sitefacts.pipeline.recovery.check_counts import check_counts
from sitefacts.storage.counts import folding, reading
from sitefacts.storage.counts.folding import discard_counts, fold_counts
from sitefacts.storage.counts.ledger import Ledger
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.keys import partition_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import MAX_WRITES
from sitefacts.storage.read_only import read_only
from testkit.pages import product_page
from tests.harness import Killed

D = "default"
WAYS = [
    {},
    {"accepted": Accepted(1, 1), "outcome": "changed"},
    {"accepted": Accepted(1, 1), "outcome": "unchanged"},
    {"accepted": Accepted(1, 1), "outcome": "failed", "reason": "timeout", "in_review": True},
    {"outcome": "failed", "reason": "timeout", "in_review": True},
    {"outcome": "review", "reason": "evidence_mismatch", "in_review": True},
    {"outcome": "gone", "reason": "not_found", "gone_since": 1, "last_attempt_at": 2 * DAY},
    {"outcome": "removed", "reason": "not_found", "removed": True},
]


def change(store, chance, size, *, sources=150, hosts=60):
    rows, writes = store.sources(D), []
    for number in chance.sample(range(sources), size):
        name, host = f"s {number}", f"h{chance.randrange(chance.choice((2, hosts)))}.example"
        source = Source(Spec(name, f"https://{host}/"), host, "", **chance.choice(WAYS))
        writes.append(rows.replace(name, rows.get(name), source))
    store.table.commit(writes)


class Interrupted:
    """A table on which something else happens before each request."""

    def __init__(self, table, meanwhile):
        self._table, self._meanwhile = table, meanwhile

    def __getattr__(self, name):
        self._meanwhile()
        return getattr(self._table, name)


def assert_exact(store):
    counts, sources = SourceCounts(read_only(store), D), [row.value for row in store.sources(D).scan()]
    hosts = {host: Counter() for host in {source.host for source in sources}}
    for source in sources:
        hosts[source.host][standing_of(source)] += 1
    groups = Counter((source.host, source.reason) for source in sources if source.in_review)
    problems = Counter(source.host for source in sources if standing_of(source).has_problem)

    assert counts.standings == Counter(map(standing_of, sources))
    assert (counts.hosts, counts.ailing_hosts, counts.groups) == (len(hosts), len(problems), len(groups))
    assert counts.neediest_hosts() == hosts
    assert [problems[host] for host in counts.neediest_hosts(3)] == sorted(
        (problems[host] for host in hosts), reverse=True
    )[:3]
    assert {(each.host, each.reason): each.size for each in counts.largest_groups()} == groups
    assert [each.size for each in counts.largest_groups(3)] == [size for _, size in groups.most_common(3)]
    assert sorted(row.name for _, row in counts.sources(lambda standing: True)) == [
        source.spec.id for source in sources if standing_of(source).is_unusual
    ]
    assert [row.name for row in counts.sources_of("h1.example", lambda each: each.in_review, "s 2")] == [
        each.spec.id
        for each in sources
        if each.host == "h1.example" and each.in_review and each.spec.id > "s 2"
    ]
    assert check_counts(store, D) == []


@pytest.mark.parametrize("seed", range(5))
def test_counts_equal_a_recount_after_random_work_kills_and_races(local_rig, monkeypatch, seed):
    store, chance = local_rig.store, random.Random(seed)
    monkeypatch.setattr(folding, "_SOURCES_A_STEP", 40)

    def meanwhile():
        luck = chance.random()
        if luck < 0.02:
            raise Killed
        if luck < 0.12:
            change(store, chance, 1)
        elif luck < 0.13:
            fold_counts(store, D)

    for _ in range(14):
        for _ in range(chance.randrange(4)):
            change(store, chance, chance.choice((1, 1, 5, MAX_WRITES)))
        if chance.random() < 0.25:
            discard_counts(store, D)
        with suppress(Killed):
            fold_counts(with_fields(store, table=Interrupted(store.table, meanwhile)), D)
        assert_exact(store)
    assert fold_counts(store, D)
    assert list(Ledger(store, D).outbox.scan()) == []
    assert_exact(store)


def test_a_full_commit_is_counted_before_and_after_its_fold(rig):
    change(rig.store, random.Random(1), MAX_WRITES)
    assert len(list(Ledger(rig.store, D).outbox.scan())) == 1
    assert_exact(rig.store)
    assert fold_counts(rig.store, D)
    assert_exact(rig.store)


def test_a_plan_over_many_hosts_is_folded_with_about_one_write_for_each(local_rig):
    store, rows, written = local_rig.store, local_rig.store.sources(D), []
    for first in range(0, 1500, 30):
        hosts = {f"s {number}": f"h{number % 100}.example" for number in range(first, first + 30)}
        store.table.commit([rows.replace(name, None, Source(Spec(name), hosts[name], "")) for name in hosts])

    class Watched(Interrupted):
        def commit(self, writes):
            written.extend(partition_of(write.key.pk) for write in writes)
            store.table.commit(writes)

    assert fold_counts(with_fields(store, table=Watched(store.table, lambda: None)), D)
    assert 100 <= written.count(Partition.HOST_COUNTS) < 150
    assert_exact(store)


def test_a_reader_counts_no_shift_twice_while_its_row_is_split(local_rig, monkeypatch):
    store, ledger = local_rig.store, Ledger(local_rig.store, D)
    change(store, random.Random(3), MAX_WRITES)
    scan, mixed = store.table.scan, deque(ledger.outbox.scan())

    def split_midway(pk, **options):
        for row in scan(pk, **options):
            yield row
            if pk == ledger.outbox.pk and mixed:
                folding._unmix(ledger, ledger.parts(), mixed)
                yield from scan(pk, after=row.sk)

    monkeypatch.setattr(store.table, "scan", split_midway)
    assert SourceCounts(store, D).total == MAX_WRITES


def test_a_reader_who_may_lag_does_not_race_a_long_fold(local_rig, monkeypatch):
    store, chance = local_rig.store, random.Random(2)
    monkeypatch.setattr(reading, "_MOST_UNFOLDED", 2)
    local_rig.start({"a": "https://shop.example/a"})
    change(store, chance, 20, hosts=1)
    fold_counts(store, D)
    folded, parts, readings = SourceCounts(store, D).standings, Ledger.parts, []
    for _ in range(5):
        change(store, chance, 20, hosts=1)

    def always_rewritten(ledger):
        readings.append(ledger)
        store.table.commit([ledger.totals.put("0", ledger.totals.value("0"))])
        return parts(ledger)

    monkeypatch.setattr(Ledger, "parts", always_rewritten)
    counts = SourceCounts(store, D, may_lag=True)
    assert (counts.is_behind, counts.standings, len(readings)) == (True, folded, 2)


def test_an_unchanged_refresh_writes_no_count(local_rig, site):
    site.serve("/a", product_page())
    local_rig.run({"a": site.url("/a")})
    fold_counts(local_rig.store, D)

    def counts():
        kinds = (Partition.TOTALS, Partition.HOST_COUNTS, Partition.SHIFT_OUTBOX)
        return [row for row in local_rig.store.table.dump() if partition_of(row.key.pk) in kinds]

    before = counts()
    assert local_rig.run(refresh=True) == {"unchanged": 1}
    fold_counts(local_rig.store, D)
    assert counts() == before


def test_work_that_goes_on_is_no_miscount(local_rig):
    store, chance = local_rig.store, random.Random(2)

    def meanwhile():
        change(store, chance, 1)
        if chance.random() < 0.3:
            fold_counts(store, D)

    change(store, chance, 60)
    for _ in range(15):
        assert check_counts(with_fields(store, table=Interrupted(store.table, meanwhile)), D) == []


@pytest.mark.parametrize("part", ["totals", "hosts", "groups", "unusual", "sources"])
def test_a_miscount_is_found_and_mended(local_rig, part):
    store, ledger = local_rig.store, Ledger(local_rig.store, D)
    change(store, random.Random(3), 60)
    fold_counts(store, D)
    rows = getattr(ledger, part)
    first = next(rows.scan())
    wrong = replace(first.value, hosts=999) if part == "totals" else None
    store.table.commit([rows.put(first.name, wrong) if wrong else rows.delete(first.name)])

    (finding,) = check_counts(store, D)
    finding.mend()

    assert_exact(store)
