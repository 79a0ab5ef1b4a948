"""The memory for bodies that a process's threads share, so that many large ones cannot add up."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field

OWN_BYTES = 256 * 2**10  # what any thread may hold without asking
SHARED_BYTES = 12 * 2**20
HUGE_BYTES = 20 * 2**20


@dataclass
class _Stay:
    held: int = 0
    shared: int = 0  # the part of it that counts against SHARED_BYTES
    locks: ExitStack = field(default_factory=ExitStack)


class MemoryBudget:
    """One thread at a time may go past the shared bytes. It never waits, so none waits for ever."""

    def __init__(self) -> None:
        # Held by whoever has more than HUGE_BYTES. Processes on one machine put a file lock here.
        self.huge: AbstractContextManager[object] = nullcontext()
        self._changed = threading.Condition()
        self._used = 0
        self._overdrawn: int | None = None  # the thread
        self._stay: ContextVar[_Stay | None] = ContextVar("stay", default=None)

    @contextmanager
    def stay(self) -> Iterator[None]:
        """What is taken inside is given back at the end. Outside any stay, nothing is counted."""
        stay, thread = _Stay(), threading.get_ident()
        was_overdrawn, token = self._overdrawn == thread, self._stay.set(stay)
        try:
            with stay.locks:
                yield
        finally:
            self._stay.reset(token)
            if stay.held > OWN_BYTES:
                with self._changed:
                    self._used -= stay.shared
                    if self._overdrawn == thread and not was_overdrawn:
                        self._overdrawn = None
                    self._changed.notify_all()

    def take(self, size: int) -> None:
        """Wait until this many more bytes may be held."""
        stay, thread = self._stay.get(), threading.get_ident()
        if stay is None:
            return
        stay.held += size
        if stay.held <= OWN_BYTES:
            return
        with self._changed:
            self._changed.wait_for(
                lambda: self._used + size <= SHARED_BYTES or self._overdrawn in (None, thread)
            )
            if self._used + size <= SHARED_BYTES:
                self._used += size
                stay.shared += size
            else:
                self._overdrawn = thread
        if stay.held - size <= HUGE_BYTES < stay.held:
            stay.locks.enter_context(self.huge)


MEMORY = MemoryBudget()
