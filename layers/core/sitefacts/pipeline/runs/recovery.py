"""Taking work back from workers that are known to have stopped, without waiting for their leases."""

from collections.abc import Collection

from msgspec.structs import replace

from sitefacts.domain import gates, sources
from sitefacts.domain.sources import Source
from sitefacts.storage.store import Store


def take_back(store: Store, prefixes: tuple[str, ...], *, to_blame: Collection[str] = ()) -> None:
    """Free what tokens with these prefixes hold. Only those in `to_blame` lose the attempt."""
    now, blamed = store.clock.now(), tuple(to_blame)

    def release(source: Source | None) -> Source | None:
        if source is None or not (source.token or "").startswith(prefixes):
            return None
        if source.phase == "running" and (source.token or "").startswith(blamed):
            return replace(source, due_at=now)  # an expired lease, which the dispatcher knows how to treat
        return sources.defer(source, now)

    for gate in store.gates().scan():
        if gates.evict(gate.value, prefixes) != gate.value:
            store.gates().update(gate.name, lambda old: old and gates.evict(old, prefixes))
    for dataset in store.datasets().scan():
        hosts = set()
        for stored in store.sources_where(dataset.name, lambda tag: tag.activity == "busy"):
            if release(stored.value) and store.sources(dataset.name).update(stored.name, release):
                hosts.add(stored.value.host)
        for host in hosts:
            store.host_plans(dataset.name).update(host, lambda plan: plan and replace(plan, planned_until=0))
