"""What keeps a dataset's sources waiting: a paused host or provider, a long crawl delay, a spent budget."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from msgspec.structs import replace

from sitefacts.domain import gates
from sitefacts.domain.clock import LONGEST_WAIT, timestamp
from sitefacts.domain.gates import Gate, Pace
from sitefacts.domain.sources import Source
from sitefacts.domain.urls import host_of
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.throttle import change_gate, provider_gate, read_gate, read_gates
from sitefacts.pipeline.core.unsettled import Glance, due_hosts, glance, has_work
from sitefacts.pipeline.discovery.shops import scopes_of
from sitefacts.pipeline.paid.budget import Budget
from sitefacts.pipeline.runs.answers import uncounted_members
from sitefacts.settings.dataset import Settings
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.store import Store

_NAMED = 3
_FEW = 100


def try_hosts_again(store: Store, dataset: str) -> None:
    """A person who starts a run may know that a site is back or has dropped its delay, so each is tried."""
    now = store.clock.now()
    for host, gate in read_gates(store, SourceCounts(store, dataset).neediest_hosts()).items():
        if gates.try_again(gate, now) != gate:
            change_gate(store, host, partial(gates.try_again, now=now))
    plans = store.host_plans(dataset)
    runs = store.unfinished_runs(dataset)
    members = (each for run in runs for _, each in islice(uncounted_members(store, dataset, run), _FEW))
    for row in plans.get_many(sorted({each.host for each in members if isinstance(each, Source)})).values():
        if row.value.due_at > now:
            plans.update(row.name, lambda plan: plan and replace(plan, due_at=now, woken_at=now))


def only_slow_hosts_have_work(store: Store, dataset: str) -> bool:
    """Whether there is work, and all of it waits for hosts that are paused or ask for a long delay."""
    now, found = store.clock.now(), False
    for host in due_hosts(store, dataset):
        if has_work(store, dataset, host):
            gate = read_gate(store, host)
            if not gate.refusal(now) and gate.crawl_delay <= LONGEST_WAIT:
                return False
            found = True
    return found


def glance_at_work(store: Store, dataset: str, counts: SourceCounts | None = None) -> Glance:
    """Among very many hosts it looks also at those with the most problems, which a paused one soon has."""

    def neediest() -> Iterator[str]:
        yield from (counts or SourceCounts(store, dataset, may_lag=True)).neediest_hosts(_FEW)

    return glance(store, dataset, neediest())


def describe_outages(
    store: Store, dataset: str, *, discovering: bool, waiting: Iterable[Source] | None = None
) -> str | None:
    """A pause is told until the host or provider has answered again, and not only until it expires.

    `waiting` are the unsettled sources, or some of them, if the caller has read those.
    """
    settings = saved_settings(store, dataset)
    unsettled = list(glance_at_work(store, dataset).sources if waiting is None else waiting)
    hosts = {source.host for source in unsettled}
    if discovering:
        hosts.update(host_of(scope.url) for scope in scopes_of(store, dataset))
    sentences = [
        *_about_providers(store, settings, unsettled),
        Budget(store, dataset, settings).used_up(),
        *_about_hosts(store, dataset, settings, hosts),
    ]
    return " ".join(filter(None, sentences)) or None


def _about_providers(store: Store, settings: Settings, unsettled: list[Source]) -> Iterator[str]:
    for name in sorted(settings.providers_in_use):
        gate = read_gate(store, provider_gate(name))
        is_awaited = gate.opened_at is not None and any(
            each.reason == gate.reason or name in settings.site(each.host).providers for each in unsettled
        )
        if is_awaited or gate.open_until > store.clock.now():
            yield gate.message or name


def _about_hosts(store: Store, dataset: str, settings: Settings, hosts: set[str]) -> list[str]:
    plans, now = store.host_plans(dataset).get_many(sorted(hosts)).values(), store.clock.now()
    redirected_to = {row.value.waits_for for row in plans if row.value.waits_for}
    sentences = [
        f"{host} {why}."
        for host, gate in read_gates(store, hosts | redirected_to).items()
        if (why := _why_it_waits(gate, settings.site(host).pace, now))
    ]
    if len(sentences) > _NAMED:
        sentences[_NAMED:] = [f"{len(sentences) - _NAMED:,} more hosts are paused."]
    return sentences


def _why_it_waits(gate: Gate, pace: Pace, now: float) -> str | None:
    reason = f" ({gate.reason})" if gate.reason else ""
    if gate.open_until > now:
        asked = gate.asked_until >= gate.open_until
        why = "has asked for a pause" if asked else "keeps failing, and is left alone"
        return f"{why} until {timestamp(gate.open_until)[:19]}Z{reason}"
    if gate.opened_at is not None:
        return f"has given no page since {timestamp(gate.opened_at)[:19]}Z{reason}, and is to be tried again"
    if (interval := gate.interval(pace)) <= LONGEST_WAIT:
        return None
    cause = "the Crawl-delay in its robots.txt" if interval == gate.crawl_delay else "its requests_per_second"
    return f"is asked for one page in {interval:,.10g} seconds, by {cause}"
