"""The hosts of a dataset whose circuit breaker is open."""

from sitefacts.domain import gates
from sitefacts.domain.clock import timestamp
from sitefacts.domain.gates import Gate
from sitefacts.storage.store import Store

_NAMED = 3


def _resting(store: Store, dataset: str, *, with_work: bool) -> dict[str, Gate]:
    hosts = {each.host for each in store.tag_counts(dataset) if not with_work or each.activity == "waiting"}
    found, now = store.gates().get_many(sorted(hosts)), store.clock.now()
    return {host: row.value for host, row in found.items() if row.value.open_until > now}


def try_hosts_again(store: Store, dataset: str) -> None:
    """A person who starts a run may know that a site is back, so each gets one probe at once."""
    for host in _resting(store, dataset, with_work=False):
        store.gates().update(host, lambda gate: gate and gates.end_cool_down(gate))


def describe_outages(store: Store, dataset: str) -> str | None:
    resting = _resting(store, dataset, with_work=True)
    sentences = [_describe(host, gate) for host, gate in list(resting.items())[:_NAMED]]
    if len(resting) > _NAMED:
        sentences.append(f"{len(resting) - _NAMED:,} more hosts are paused.")
    return " ".join(sentences) or None


def _describe(host: str, gate: Gate) -> str:
    why = (
        "has asked for a pause" if gate.asked_until >= gate.open_until else "keeps failing, and is left alone"
    )
    return f"{host} {why} until {timestamp(gate.open_until)[:19]}Z."
