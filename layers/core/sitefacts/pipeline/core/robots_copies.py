"""The store's copies of robots.txt files. One worker fetches each, and the others wait for it."""

from collections.abc import Callable
from contextlib import suppress

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.gates import RobotsCopy, is_ahead
from sitefacts.fetch.robots import Robots
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Conflict, Missing
from sitefacts.storage.store import Store

_PATIENCE = 3.0  # with one worker's fetch, after which another takes over
_LONGEST_WAIT = 10.0  # in all. At a silent host, others could take over for as long as tickets arrive.
_POLL_SECONDS = 0.02
_MOST_PARSED = 5000


class RobotsCopies:
    def __init__(self, store: Store, parsed: dict[str, tuple[float, Robots]]) -> None:
        """`parsed` is the process's own cache, with the time of each copy."""
        self._store = store
        self._parsed = parsed

    def get(self, name: str, since: float, fetch: Callable[[], str]) -> Robots:
        """The rules of a copy that was made since that time, or else of the text that `fetch` gives."""
        copy = self._parsed.get(name)
        if copy is None or not self._is_current(copy[0], since):
            if len(self._parsed) >= _MOST_PARSED:
                self._parsed.clear()
            copy = self._parsed[name] = self._stored(digest(name), since) or self._renew(digest(name), fetch)
        return copy[1]

    def _is_current(self, made_at: float, since: float) -> bool:
        return made_at >= since and not is_ahead(made_at, self._store.clock.now())

    def _stored(self, key: str, since: float) -> tuple[float, Robots] | None:
        """The store's copy, or None once this caller is the one to fetch it."""
        copies, clock = self._store.robots(), self._store.clock
        waits_until = clock.now() + _LONGEST_WAIT
        while True:
            row, now = copies.get(key), clock.now()
            if row and row.value.stored and self._is_current(row.value.at, since):
                text = self._text(key)
                if text is not None and content_hash(text) == row.value.content_hash:
                    return row.value.at, Robots(text.decode())
            if now >= waits_until:
                return None
            if row and not row.value.stored and abs(now - row.value.at) < _PATIENCE:
                clock.sleep(max(_POLL_SECONDS, (now - row.value.at) / 4))  # each look is billed
                continue
            with suppress(Conflict):
                self._store.table.commit([copies.replace(key, row, RobotsCopy(now, stored=False))])
                return None

    def _renew(self, key: str, fetch: Callable[[], str]) -> tuple[float, Robots]:
        store = self._store
        try:
            text = fetch()
        except Exception:
            store.table.commit([store.robots().delete(key)])
            raise
        copy = RobotsCopy(store.clock.now(), stored=True, content_hash=content_hash(text.encode()))
        if self._text(key) != text.encode():  # S3 bills a write as twelve reads
            store.blobs.put(_blob(key), text.encode())
        store.table.commit([store.robots().put(key, copy)])
        return copy.at, Robots(text)

    def _text(self, key: str) -> bytes | None:
        with suppress(Missing):
            return self._store.blobs.get(_blob(key))
        return None


def _blob(key: str) -> str:
    return f"{Folder.ROBOTS}/{key}.txt"
