"""Worker processes, one for each core. One that dies costs only the page that it was parsing."""

import os
import random
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

import msgspec

from sitefacts.domain.errors import SitefactsError, suppress_closed_pipe
from sitefacts.domain.sources import Ticket
from sitefacts.laptop.children import start_child, usable_cores
from sitefacts.pipeline.runs.recovery import take_back
from sitefacts.storage.store import Store

THREADS = 64  # in each process; most of them wait for a server
RENDERS = "--renders"  # given to the first process alone, so that a run has one browser

_MOST_PROCESSES = 4  # enough to outrun any polite pace, in under 500 MB


class Report(msgspec.Struct, omit_defaults=True):
    token: str  # empty in the first, which says that the process is up
    settled: int = 0
    error: str | None = None
    needs_browser: bool = False  # its host has pages for the process that has the browser


class _Process:
    def __init__(
        self,
        folder: Path,
        mark: Path,
        core: int | None,
        inbox: "SimpleQueue[tuple[_Process, Report | None]]",
        *,
        renders: bool,
    ) -> None:
        self.mark = mark
        self.core = core
        self.renders = renders
        self.tickets: dict[str, Ticket] = {}
        self.started = False
        self._child = start_child("sitefacts.laptop.process", folder, mark, *([RENDERS] if renders else []))
        if core is not None and sys.platform == "linux":
            # Its threads take turns anyway, and handing over on one core is far cheaper than waking another.
            with suppress(OSError):
                os.sched_setaffinity(self._child.pid, {core})
        self._reader = threading.Thread(target=self._read, args=(inbox,), daemon=True)
        self._reader.start()

    def _read(self, inbox: "SimpleQueue[tuple[_Process, Report | None]]") -> None:
        assert self._child.stdout is not None
        with self._child.stdout as lines:
            for line in lines:
                inbox.put((self, msgspec.json.decode(line, type=Report)))
        inbox.put((self, None))

    def send(self, tickets: list[Ticket]) -> None:
        assert self._child.stdin is not None
        with suppress_closed_pipe():  # its death is on the way through the inbox
            self._child.stdin.write(msgspec.json.Encoder().encode_lines(tickets))
            self._child.stdin.flush()

    def stop(self) -> None:
        assert self._child.stdin is not None
        self._child.kill()
        self._child.wait()
        with suppress_closed_pipe():
            self._child.stdin.close()
        self._reader.join()


class Pool:
    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        self._inbox: SimpleQueue[tuple[_Process, Report | None]] = SimpleQueue()
        self._processes: list[_Process] = []
        self._rendered_hosts: set[str] = set()
        cores = usable_cores()
        self._cores = random.sample(cores, len(cores))  # so that two runs seldom choose the same

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.stop()

    def start(self, sources: int) -> None:
        """Have as many processes up as this many sources are worth."""
        wanted = min(len(self._cores), _MOST_PROCESSES, 1 + sources // 50)
        while len(self._processes) < wanted:
            number = len(self._processes)
            mark = self._folder / "owners" / f"{self._store.owner}.{number}"
            core = self._cores[number] if wanted > 1 else None
            self._processes.append(_Process(self._folder, mark, core, self._inbox, renders=number == 0))

    @property
    def room(self) -> int:
        return sum(max(THREADS - len(process.tickets), 0) for process in self._processes)

    def send(self, tickets: list[Ticket]) -> None:
        shares: dict[_Process, list[Ticket]] = {}
        for ticket in tickets:
            able = self._processes[:1] if ticket.host in self._rendered_hosts else self._processes
            process = min(able, key=lambda each: len(each.tickets))
            process.tickets[ticket.token] = ticket
            shares.setdefault(process, []).append(ticket)
        for process, share in shares.items():
            process.send(share)

    def wait(self, seconds: float) -> list[tuple[Ticket, int]]:
        """The tickets that are done, each with how many sources it has settled."""
        done: list[tuple[Ticket, int]] = []
        with suppress(Empty):
            process, report = self._inbox.get(timeout=max(seconds, 0))
            while True:
                done += self._replace(process) if report is None else self._hear(process, report)
                process, report = self._inbox.get_nowait()
        return done

    def _hear(self, process: _Process, report: Report) -> list[tuple[Ticket, int]]:
        if report.error:
            raise SitefactsError(report.error)
        process.started = True
        if report.needs_browser:
            self._rendered_hosts.add(process.tickets[report.token].host)
        return [(process.tickets.pop(report.token), report.settled)] if report.token else []

    def _replace(self, process: _Process) -> list[tuple[Ticket, int]]:
        process.stop()
        if not process.started:
            raise SitefactsError("A worker process could not start.")
        tokens = tuple(process.tickets)
        # With no page marked, any of them may be the cause, and retries must stay bounded.
        take_back(self._store, tokens, to_blame=process.mark.read_text().split() or tokens)
        self._processes[self._processes.index(process)] = _Process(
            self._folder, process.mark, process.core, self._inbox, renders=process.renders
        )
        return [(ticket, 0) for ticket in process.tickets.values()]
