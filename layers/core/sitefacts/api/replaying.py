"""Replay in child processes: it uses every core, and a page that hangs or crashes costs only itself."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue

from sitefacts.domain.errors import SitefactsError
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.deployment import Deployment
from sitefacts.pipeline.worker.replay import Replay, Replayed
from sitefacts.storage.rows import Stored

_MOST_PROCESSES = 4
_SOURCES_A_PROCESS = 50  # fewer are read sooner than another process starts
_AHEAD = 16


class _Child:
    """Started when it is first needed, and again after it has died."""

    def __init__(self, setup: bytes) -> None:
        self._setup = setup
        self._process: subprocess.Popen[bytes] | None = None

    def replay(self, stored: Stored[Source]) -> Replayed:
        if self._process is None:
            command = [sys.executable, "-P", "-m", "sitefacts.api.replay_process"]
            # In a session of its own, since Ctrl-C is the command's to handle.
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
            if self._ask(self._setup) is None:
                raise SitefactsError("A process for the replay could not start.")
        answer = self._ask(pickle.dumps(stored))
        if isinstance(answer, Replayed):
            return answer
        self.stop()
        detail = "The page hung or crashed the process that read it."
        return Replayed(stored.name, "failed", "worker_lost", detail, stored.value.reason)

    def _ask(self, message: bytes) -> object:
        """None if the process has died."""
        process = self._process
        assert process and process.stdin and process.stdout  # noqa: PT018
        try:
            process.stdin.write(message)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        if isinstance(answer, SitefactsError):
            raise answer
        return answer

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def in_processes(
    deployment: Deployment, replay: Replay, rows: Iterable[Stored[Source]]
) -> Iterator[Replayed]:
    """As `replay.over(rows)`, in the same order."""
    setup = pickle.dumps((deployment.address, replay.portable()))
    children = [_Child(setup) for _ in range(min(os.cpu_count() or 1, _MOST_PROCESSES))]
    idle: LifoQueue[_Child] = LifoQueue()

    def read(stored: Stored[Source]) -> Replayed:
        child = idle.get()
        try:
            return child.replay(stored)
        finally:
            idle.put(child)

    threads, spare, due = ThreadPoolExecutor(len(children)), list(children), 0
    pending: deque[Future[Replayed] | Replayed] = deque()
    try:
        for stored in rows:
            if replay.is_due(stored.value):
                if spare and due % _SOURCES_A_PROCESS == 0:
                    idle.put(spare.pop())
                pending.append(threads.submit(read, stored))
                due += 1
            else:
                pending.append(Replayed(stored.name, "skipped"))
            if len(pending) > _AHEAD:
                yield _result(pending.popleft())
        yield from map(_result, pending)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.kill()
        threads.shutdown()
        for child in children:
            child.stop()


def _result(answer: Future[Replayed] | Replayed) -> Replayed:
    return answer if isinstance(answer, Replayed) else answer.result()
