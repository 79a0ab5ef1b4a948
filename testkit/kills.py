"""Stopping a command at some moment, typing it again, and comparing with an undisturbed one."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sitefacts import open_dataset
from testkit.commands import SITEFACTS, UNPACED, descendants, prepare, sitefacts, timed
from testkit.embeddings import Embeddings
from testkit.pages import product_page
from testkit.web import Reply, Site

JOBS = ("run", "refresh", "replay", "review", "indexing", "undo", "backup", "migration")
FORMAT_1 = "34ef574"  # the commit whose release wrote it
KILLS = ("process", "tree", "worker")
_WORDS = {
    "run": ["run", "sources.csv"],
    "refresh": ["run", "--refresh"],
    "replay": ["replay"],
    "indexing": ["run"],
    "undo": ["review", "undo"],
    "backup": ["backup", "copy"],
    "migration": ["run"],
}


class Shop(Site):
    """Every third page is doubtful, one is missing, and every other price rises with `week`."""

    week = 0

    def answer(self, request):
        if not request.path.startswith("/p/") or (number := int(request.path[3:])) == 1:
            return Reply("Not found", 404)
        time.sleep(0.02)
        price = f"{100 + number + self.week * (number % 2)}.00"
        about = (
            f"<h2>Model {number}</h2><p>This brass valve suits pipes of {number} mm in week {self.week}.</p>"
        )
        page = product_page(price, name=f"Valve {number}", sku=f"V-{number}", extra=about)
        return Reply(page if number % 3 else page.replace(f">EUR {price}<", ">EUR 79.00<"))


class Trial(NamedTuple):
    landed: bool  # False if the command had done its job first
    faults: list[str]
    seconds: float = 0  # that the repeated command took


class Job:
    """One command, the folder that it starts from, and what it leaves when nothing disturbs it."""

    def __init__(self, name: str, folder: Path, shop: Shop, embeddings: Embeddings, pages: int) -> None:
        self.name, self._shop, self._start = name, shop, folder / name
        self._searches = name in ("refresh", "review", "indexing", "undo", "backup")
        settings = UNPACED + f'[embedding]\nbase_url = "{embeddings.base_url}"\nmodel = "words-64"\n'
        settings += f"[datasets.default]\nsearch = {str(self._searches).lower()}\n"
        prepare(self._start, (shop.url(f"/p/{n}") for n in range(pages)), settings)
        shop.week = 0
        if name == "migration":
            self._run_the_release(folder / "release")
        elif name != "run":
            sitefacts(self._start, "run", "sources.csv")
        self.words = self._set_up(settings)
        folder = self._copy()
        self.seconds = sitefacts(folder, *self.words).wall
        self._expected = self._result(folder)
        if name in ("refresh", "replay", "review", "undo"):
            assert self._expected != self._result(self._start)

    def _run_the_release(self, release: Path) -> None:
        """Three weeks of history, in a store of format 1."""
        archive = subprocess.check_output(
            ["git", "archive", FORMAT_1, "layers/core"], cwd=Path(__file__).parents[1]
        )
        release.mkdir()
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        for self._shop.week in range(3):
            command = [
                "env",
                f"PYTHONPATH={release}/layers/core",
                SITEFACTS,
                "run",
                "sources.csv",
                "--refresh",
            ]
            timed(command, self._start)

    def _set_up(self, settings: str) -> list[str]:
        file = self._start / "sitefacts.toml"
        if self.name == "replay":
            file.write_text(settings + 'fields = { name = "h2" }\n')
        elif self.name == "indexing":
            file.write_text(settings.replace("words-64", "words-128"))
        elif self.name == "review":
            group = sitefacts(self._start, "review", "list", "--json").summary["group"]
            return ["review", "accept", group, "--from", "text"]
        elif self.name == "undo":
            sitefacts(self._start, "review", "accept", "0")
            sitefacts(self._start, "review", "accept", "3", "--from", "text", "--remember")
        return _WORDS[self.name]

    def _copy(self) -> Path:
        self._shop.week = int(self.name == "refresh")
        folder = Path(tempfile.mkdtemp(dir=self._start.parent))
        return shutil.copytree(self._start, folder, dirs_exist_ok=True)

    def _result(self, folder: Path) -> dict:
        store = folder / ("restored" if self.name == "backup" else "sitefacts-data")
        if self.name == "backup":
            sitefacts(folder, "restore", "copy", "--store", str(store))
        dataset = open_dataset(store=store)
        records = list(dataset.records())
        hits = dataset.search("brass valve", limit=1000) if self._searches else []
        assert hits or not self._searches
        result = {
            "records": _timeless(records),
            "files of format 1": len(list(store.glob("evidence/default/??/*.gz"))),
            "history": [_timeless(dataset.history(row["id"])) for row in records],
            "changes": sorted(map(repr, _timeless(list(dataset.changes())))),
            "hits": sorted((hit.chunk_id, hit.text, hit.stale) for hit in hits),
            "attempts": [
                [attempt["number"] for attempt in dataset.explain(row["id"])["attempts"]] for row in records
            ],
        }
        dataset.store.table.close()
        timed([SITEFACTS, "verify", "--store", store], folder, statuses=(0,))
        return result

    def disturb(self, way: str, fraction: float) -> Trial:
        folder = self._copy()
        with subprocess.Popen(
            [SITEFACTS, *self.words],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as command:
            with suppress(subprocess.TimeoutExpired):
                command.wait(self.seconds * fraction)
            landed = command.poll() is None and _stop(command.pid, way)
            printed, errors = command.communicate(timeout=60)
        # A command that has told its result is over, and another refresh or undo is a new one.
        over = printed.startswith("Run ") or "Took back" in printed
        if not landed or (over and way != "worker"):
            return Trial(False, [])
        # No program can handle Ctrl-C while the interpreter itself starts.
        traceback = "Traceback" in errors and (way != "interrupt" or ", in main\n" in errors)
        faults, seconds = [f"traceback: {errors[-600:]}"] if traceback else [], 0.0
        if not over:
            began = time.perf_counter()
            again = subprocess.run([SITEFACTS, *self.words], cwd=folder, capture_output=True, timeout=120)
            seconds = time.perf_counter() - began
            # A group that is wholly decided no longer exists, and a complete backup is not overwritten.
            if again.returncode not in ((0, 2) if self.name in ("review", "backup") else (0, 3)):
                faults.append(f"status {again.returncode}: {again.stderr[-600:]}")
        if seconds > 3 * self.seconds + 10:
            faults.append(f"{seconds:.0f} s")
        result = self._result(folder)
        if way == "worker":
            del result["attempts"]  # a worker's death may be its page's doing, so it costs an attempt
        faults += [name for name in result if result[name] != self._expected[name]]
        shutil.rmtree(folder)
        return Trial(True, faults, seconds)


def _stop(pid: int, way: str) -> bool:
    children = descendants(pid)
    if way == "interrupt":
        os.killpg(pid, signal.SIGINT)  # as a terminal does
        return True
    targets = {"process": [pid], "tree": [pid, *children], "worker": children[-1:]}[way]
    for target in targets:
        with suppress(ProcessLookupError):
            os.kill(target, signal.SIGKILL)
    return bool(targets)


def _timeless(value):
    if isinstance(value, dict):
        varies = ("at", "cursor", "change_id")
        return {k: _timeless(v) for k, v in value.items() if k not in varies and not k.endswith("_at")}
    return list(map(_timeless, value)) if isinstance(value, list) else value
