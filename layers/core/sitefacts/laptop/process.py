"""A worker process: tickets come in on standard input, and a line goes out for each that is done."""

import gc
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from sitefacts.domain.errors import SitefactsError
from sitefacts.domain.sources import Ticket
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.laptop.memory_lock import HugeTurn
from sitefacts.laptop.pool import RENDERS, THREADS, Report
from sitefacts.laptop.watchdog import Watchdog
from sitefacts.pipeline.core.polite_fetch import FetchSession
from sitefacts.pipeline.worker.work import Worker
from sitefacts.storage.local import open_local


def main(folder: Path, mark: Path, *, renders: bool = True) -> None:
    # Reports get a descriptor of their own, so that nothing a library prints is taken for one.
    reports = os.dup(1)
    os.dup2(2, 1)

    def send(report: Report) -> None:
        try:
            os.write(reports, msgspec.json.encode(report) + b"\n")
        except OSError:
            os._exit(1)  # the run has gone

    def work(ticket: Ticket) -> None:
        try:
            attempts = worker.work(ticket)
            settled = sum(attempt.outcome != "retry" for attempt in attempts)
            send(Report(ticket.token, settled, needs_browser=ticket.host in worker.session.passed_on))
        except SitefactsError as error:
            send(Report(ticket.token, error=str(error)))
        except BaseException:
            send(Report(ticket.token, error=traceback.format_exc()))

    try:
        MEMORY.huge = HugeTurn(folder)
        watchdog = Watchdog(mark)
        # This process may be held to one core, and its browser is not to be.
        cores = os.sched_getaffinity(os.getppid()) if sys.platform == "linux" else None
        session = FetchSession(renders=renders, cores=cores)
        worker = Worker(open_local(folder), session, parsing=lambda ticket: watchdog.parsing(ticket.token))
    except (SitefactsError, OSError) as error:
        return send(Report("", error=str(error)))
    gc.freeze()  # what was imported never becomes garbage, so no collection need look at it
    send(Report(""))
    threads = ThreadPoolExecutor(THREADS)
    for line in sys.stdin.buffer:
        if line.endswith(b"\n"):
            threads.submit(work, msgspec.json.decode(line, type=Ticket))
    os._exit(0)  # whatever is under way is the next run's to take over


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), renders=RENDERS in sys.argv)
