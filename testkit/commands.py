"""Running a whole command, and what it took."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SITEFACTS = Path(sys.executable).with_name("sitefacts")

UNPACED = """\
[fetch]
allow_networks = ["127.0.0.0/8"]
requests_per_second = 1_000_000
connections_per_host = 3
"""


class Timed(NamedTuple):
    wall: float
    cpu: float  # of the command and its child processes
    megabytes: float  # the peak of their resident memory, added up
    output: str

    @property
    def summary(self) -> dict:
        return json.loads(self.output.splitlines()[-1])


def timed(command: list, folder: Path, *, statuses: tuple[int, ...] = (0, 3)) -> Timed:
    peak, ended = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.1):
            peak = max(peak, _resident_bytes(process.pid))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        os.sync()  # or this command would wait for what the last one left unwritten
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        threading.Thread(target=watch).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{errors.read()[-2000:]}")
        return Timed(wall, usage.ru_utime + usage.ru_stime, peak / 2**20, output.read())


def _resident_bytes(pid: int) -> int:
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(_resident_bytes(int(child)) for child in children)
    return 0


def sitefacts(folder: Path, *arguments: str) -> Timed:
    return timed([SITEFACTS, *arguments], folder)


def prepare(folder: Path, urls: Iterable[str], settings: str = UNPACED) -> Path:
    """A working folder with sitefacts.toml and sources.csv, whose ids are the rows' numbers."""
    folder.mkdir(exist_ok=True)
    (folder / "sitefacts.toml").write_text(settings)
    (folder / "sources.csv").write_text("id,url\n" + "".join(f'{n},"{url}"\n' for n, url in enumerate(urls)))
    return folder


def descendants(pid: int) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text().split())
    return found + [each for child in found for each in descendants(child)]
