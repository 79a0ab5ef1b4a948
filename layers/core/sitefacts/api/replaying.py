"""Replay in child processes: it uses every core, and a page that hangs or crashes costs only itself."""

from __future__ import annotations

import pickle
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from queue import LifoQueue
from threading import Lock
from typing import TYPE_CHECKING

from sitefacts.domain.errors import SitefactsError
from sitefacts.laptop.children import start_child, usable_cores
from sitefacts.storage.counts.reading import SourceCounts

if TYPE_CHECKING:  # a process can then start while this one loads the extractor
    from sitefacts.domain.sources import Source
    from sitefacts.pipeline.core.deployment import Deployment, Progress
    from sitefacts.pipeline.worker.replay import Replay, Replayed
    from sitefacts.settings.dataset import Settings
    from sitefacts.storage.rows import Stored
    from sitefacts.storage.store import Store

_MOST_PROCESSES = 8  # a container may see far more cores than it has memory for
_SOURCES_A_PROCESS = 50  # fewer are read sooner than another process starts
_AHEAD = 128  # so that one slow page leaves no process idle


class _Child:
    """Started when it is first needed, and again after it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._setup = b""  # the last that it was sent

    def start(self) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = start_child("sitefacts.api.replay_process")

    def replay(self, setup: bytes, stored: Stored[Source]) -> Replayed | None:
        """None if the process died of it."""
        self.start()
        if self._setup != setup and self._ask(setup) is None:
            raise SitefactsError("A process for the replay could not start.")
        self._setup = setup
        answer = self._ask(pickle.dumps(stored))
        if answer is None:
            self.stop()
        return answer

    def _ask(self, message: bytes) -> Replayed | None:
        process = self._process
        assert process and process.stdin and process.stdout  # noqa: PT018
        try:
            process.stdin.write(message)
            process.stdin.flush()
            answer: Replayed | SitefactsError = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        if isinstance(answer, SitefactsError):
            raise answer
        return answer

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> None:
        process, self._process, self._setup = self._process, None, b""
        if process:
            with suppress(OSError), process:
                process.kill()


class Processes:
    """Between two replays one process stays ready, until `close`. Threads may share it."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._ready: _Child | None = None
        self._lock = Lock()

    def start(self) -> None:
        """Begin to start a process, so that the next replay need not wait for it."""
        child = self._take()
        child.start()
        self._keep(child)

    def close(self) -> None:
        self._take().stop()

    def over(self, replay: Replay, rows: Iterable[Stored[Source]]) -> Iterator[Replayed]:
        """As `replay.over(rows)`, in the same order."""
        setup = pickle.dumps((self._deployment.address, type(replay), replay.portable()))
        most = min(len(usable_cores()), _MOST_PROCESSES)
        children: list[_Child] = []
        idle: LifoQueue[_Child] = LifoQueue()
        is_ending = False

        def read(stored: Stored[Source]) -> Replayed | None:
            child = idle.get()
            try:
                answers = (child.replay(setup, stored) for _ in range(replay.tries) if not is_ending)
                return next(filter(None, answers), None)
            finally:
                idle.put(child)

        def result(stored: Stored[Source], answer: Future[Replayed | None] | None) -> Replayed:
            return replay.skipped(stored) if answer is None else answer.result() or replay.lost(stored)

        threads, due = ThreadPoolExecutor(most), 0
        pending: deque[tuple[Stored[Source], Future[Replayed | None] | None]] = deque()
        try:
            for stored in rows:
                if is_due := replay.is_due(stored.value):
                    if len(children) < most and due % _SOURCES_A_PROCESS == 0:
                        children.append(self._take())
                        idle.put(children[-1])
                    due += 1
                pending.append((stored, threads.submit(read, stored) if is_due else None))
                if len(pending) > _AHEAD:
                    yield result(*pending.popleft())
            while pending:
                yield result(*pending.popleft())
            if children:
                self._keep(children.pop(0))
        finally:
            is_ending = True
            threads.shutdown(wait=False, cancel_futures=True)
            for child in children:
                child.kill()
            threads.shutdown()
            for child in children:
                child.stop()

    def _take(self) -> _Child:
        with self._lock:
            child, self._ready = self._ready, None
        return child or _Child()

    def _keep(self, child: _Child) -> None:
        with self._lock:
            other, self._ready = self._ready, child
        if other:
            other.stop()


def replay_all(
    deployment: Deployment, store: Store, dataset: str, settings: Settings, dry_run: bool, progress: Progress
) -> list[Replayed]:
    """Gives the sources that were read anew."""
    with closing(Processes(deployment)) as processes:
        processes.start()
        from sitefacts.pipeline.core.datasets import save_settings
        from sitefacts.pipeline.worker.replay import Replay

        if not dry_run:
            save_settings(store, dataset, settings)
        total, replayed = SourceCounts(store, dataset).total, []
        replay, rows = Replay(store, dataset, settings, dry_run), store.sources(dataset).scan()
        for done, each in enumerate(processes.over(replay, rows), 1):
            progress("Replay", done, total)
            if each.outcome != "skipped":
                replayed.append(each)
        return replayed
