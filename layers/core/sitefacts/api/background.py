"""Work that goes on while the caller does something else."""

import threading
from collections.abc import Callable
from typing import Literal

# Pieces of one kind take turns. The kinds do not wait for each other, since a run can last hours.
Kind = Literal["run", "review"]


class Task:
    """One piece of work. Its thread never keeps a program from ending: the store says what is left to do."""

    def __init__(self, work: Callable[[], object], turn: threading.Lock) -> None:
        self.error: Exception | None = None
        self._done = threading.Event()
        threading.Thread(target=self._do, args=(work, turn), daemon=True).start()

    @property
    def working(self) -> bool:
        return not self._done.is_set()

    def wait(self, timeout: float | None = None) -> None:
        self._done.wait(timeout)

    def _do(self, work: Callable[[], object], turn: threading.Lock) -> None:
        try:
            with turn:
                work()
        except Exception as error:
            self.error = error
        finally:
            self._done.set()


class Background:
    """All that one `Dataset` was asked to do without waiting."""

    def __init__(self) -> None:
        self._turns = {"run": threading.Lock(), "review": threading.Lock()}
        self._tasks: list[Task] = []
        self._changing = threading.Lock()

    def start(self, kind: Kind, work: Callable[[], object]) -> Task:
        with self._changing:
            task = Task(work, self._turns[kind])
            self._tasks = [*(each for each in self._tasks if each.working), task]
        return task

    @property
    def working(self) -> bool:
        return any(task.working for task in self._tasks)

    @property
    def error(self) -> Exception | None:
        """What stopped a piece of work, until another is started."""
        return next((task.error for task in self._tasks if task.error), None)

    def wait(self) -> None:
        """Return once all of it has ended. Raises `error`, if there is one."""
        for task in self._tasks:
            task.wait()
        if error := self.error:
            raise error
