"""The schedule on a laptop: a loop that gives each dataset its turn, one after another."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock, Timeout

from sitefacts.domain.clock import DAY, MINUTE, timestamp
from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.domain.gates import is_ahead
from sitefacts.laptop.deployment import Laptop
from sitefacts.pipeline.core.alert_queue import stuck_alerts
from sitefacts.pipeline.core.datasets import check_secrets, chosen_settings, save_settings, saved_settings
from sitefacts.pipeline.core.deployment import silent
from sitefacts.pipeline.runs.schedule import refresh_due, start_refresh
from sitefacts.pipeline.runs.summary import RunSummary, find_run, summarize
from sitefacts.settings.load import DEFAULT_PATH, read_settings_file
from sitefacts.storage.folder import disk_errors

_LOOK_SECONDS = 2  # a longer sleep would not count the time for which the machine itself slept
_RESUME_SECONDS = 5 * MINUTE  # between two tries at a run that has to wait
_FAULT_SECONDS = MINUTE
_CENTURY = 36_500 * DAY  # a later time may have no date

Kind = Literal["schedule", "run", "problem", "standby"]


class Notice(msgspec.Struct, frozen=True):
    dataset: str
    kind: Kind
    at: str
    next_refresh: str | None = None
    summary: RunSummary | None = None
    message: str | None = None


@dataclass
class _Watched:
    lock: FileLock
    file: object = None  # the settings file's state when it was last read
    due: float | None = math.nan  # as last told
    resume_at: float = 0
    paused_until: float = 0  # after a fault
    problems: frozenset[str] = frozenset()  # as last told
    bad_settings: str | None = None
    is_standby: bool = False


class Watch:
    def __init__(
        self, laptop: Laptop, config: Path | None, only: str | None, tell: Callable[[Notice], None]
    ) -> None:
        self._laptop, self._store = laptop, laptop.open()
        self._config, self._only, self._tell = config, only, tell
        self._watched: dict[str, _Watched] = {}

    def run(self) -> None:
        """Until it is interrupted."""
        if self._config or DEFAULT_PATH.exists():
            read_settings_file(self._config or DEFAULT_PATH)  # later, a fault in it is only reported
        try:
            while True:
                self._store.clock.sleep(self.look())
        finally:
            self.close()

    def close(self) -> None:
        for watched in self._watched.values():
            watched.lock.release()

    def look(self) -> float:
        """Give each dataset one turn. Returns the seconds until the next."""
        for name in [self._only] if self._only else [row.name for row in self._store.datasets().scan()]:
            if watched := self._claim(name):
                self._turn(name, watched)
        now = self._store.clock.now()
        return min(
            [
                _LOOK_SECONDS,
                *(each.due - now for each in self._watched.values() if each.due and each.due > now),
            ]
        )

    def _claim(self, name: str) -> _Watched | None:
        """A dataset has one watch. A second takes over when the first ends."""
        folder = self._laptop.folder
        if name not in self._watched:
            self._watched[name] = _Watched(FileLock(folder / "commands" / f"{name}.watch", timeout=0))
        watched = self._watched[name]
        if not watched.lock.is_locked:
            with disk_errors(folder), suppress(Timeout):
                watched.lock.acquire()
        if not (watched.lock.is_locked or watched.is_standby):
            self._notice(name, "standby", message="Another watch has it. This one takes over when that ends.")
        watched.is_standby = not watched.lock.is_locked
        return None if watched.is_standby else watched

    def _turn(self, name: str, watched: _Watched) -> None:
        store, file = self._store, self._file_state()
        if file == watched.file and not self._has_come(watched.paused_until):
            return
        try:
            due = None if file != watched.file else refresh_due(store, name, store.clock.now())
            # Before a refresh too, since a schema's file may have changed.
            if file != watched.file or (due and due <= store.clock.now()):
                self._take_settings(name, watched, file)
            self._refresh(name, watched)
            self._laptop.send_alerts(name)
            problems = {f"{each.alert} is stuck: {each.error}" for each in stuck_alerts(store, name)}
        except Exception as error:
            cause = str(error) if isinstance(error, SitefactsError) else repr(error)
            problems = {f"{cause} It is tried again each minute."}
            watched.paused_until, watched.resume_at = store.clock.now() + _FAULT_SECONDS, 0
        problems |= {watched.bad_settings} if watched.bad_settings else set()
        for problem in sorted(problems - watched.problems):
            self._notice(name, "problem", message=problem)
        watched.problems = frozenset(problems)

    def _file_state(self) -> object:
        with suppress(OSError):
            status = (self._config or DEFAULT_PATH).stat()
            return status.st_mtime_ns, status.st_size
        return ()

    def _take_settings(self, name: str, watched: _Watched, file: object) -> None:
        """A dataset that the file does not name may have been made with another, and keeps its settings."""
        watched.file, watched.bad_settings = file, None
        if not (file or self._config):
            return
        try:
            named = read_settings_file(self._config or DEFAULT_PATH).datasets
            if name in (*named, self._only) or (name == "default" and not named):
                save_settings(self._store, name, chosen_settings(self._store, name, self._config))
        except BadInput as error:
            watched.bad_settings = f"{error} The saved settings stand."

    def _refresh(self, name: str, watched: _Watched) -> None:
        """Start the run that is due, or go on with those that are open."""
        store, now = self._store, self._store.clock.now()
        check_secrets(saved_settings(store, name), self._laptop.secret)
        started = start_refresh(store, name, now)
        run_ids = [row.value for row in store.open_runs(name).scan()]
        if run_ids and (started or self._has_come(watched.resume_at)):
            self._laptop.carry_out(name, run_ids[-1], silent)
            runs = [find_run(store, name, run_id) for run_id in run_ids]
            is_waiting = any(run.finished_at is None for run in runs)
            watched.resume_at = store.clock.now() + _RESUME_SECONDS if is_waiting else 0
            for run in runs:
                if run.finished_at or run.id == started:
                    self._tell_schedule(name, watched, summarize(store, name, run))
        self._tell_schedule(name, watched)

    def _tell_schedule(self, name: str, watched: _Watched, summary: RunSummary | None = None) -> None:
        due = refresh_due(self._store, name, now := self._store.clock.now())
        if summary or (due != watched.due and (due is None or due > now)):
            next_refresh = None if due is None else timestamp(min(due, now + _CENTURY))
            self._notice(name, "run" if summary else "schedule", next_refresh=next_refresh, summary=summary)
        watched.due = due

    def _has_come(self, time: float) -> bool:
        now = self._store.clock.now()
        return time <= now or is_ahead(time, now, _RESUME_SECONDS)

    def _notice(self, name: str, kind: Kind, **details: Any) -> None:
        self._tell(Notice(name, kind, timestamp(self._store.clock.now()), **details))
