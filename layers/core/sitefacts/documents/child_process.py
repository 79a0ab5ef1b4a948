"""Readers that run in a process of their own, because a damaged file can hang or crash them.

Pipes carry the file and the answer, since Lambda has no shared memory for `multiprocessing`.
"""

import faulthandler
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple, TypeVar

import msgspec

from sitefacts.domain.errors import MissingExtra
from sitefacts.domain.retrieval import SourceFault

# What a worker's lease leaves after the longest fetch. It is enough for some 20,000 pages of a PDF.
TIME_LIMIT_SECONDS = 50.0

_REFUSED = 3  # the child's exit status when it answers with a reason and a detail
_MAX_MEMORY = 4 * 2**30

_Answer = TypeVar("_Answer")


class Reader(NamedTuple):
    module: str  # the program, which calls `serve`
    library: str  # that it needs
    crashed: str  # the reason codes
    timed_out: str
    advice: str  # for a file that takes too long

    def ask(self, body: bytes, answer: type[_Answer], arguments: Iterable[str | int]) -> _Answer:
        """Raises SourceFault."""
        if find_spec(self.library) is None:
            raise MissingExtra("documents")
        # The child reads files from strangers, so it gets none of this process's keys.
        needed = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")
        environment = {name: os.environ[name] for name in needed if name in os.environ}
        try:
            child = subprocess.run(
                [sys.executable, "-P", "-m", self.module, *map(str, arguments)],
                input=body,
                capture_output=True,
                timeout=TIME_LIMIT_SECONDS,
                env=environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C must not look like a file that crashed the reader
            )
        except subprocess.TimeoutExpired as error:
            detail = f"reading took more than {TIME_LIMIT_SECONDS:g} seconds; {self.advice}"
            raise SourceFault(self.timed_out, detail) from error
        if child.returncode == _REFUSED:
            raise SourceFault(*msgspec.msgpack.decode(child.stdout, type=tuple[str, str]))
        if child.returncode:
            raise SourceFault(self.crashed, f"the reader stopped on this file (status {child.returncode})")
        return msgspec.msgpack.decode(child.stdout, type=answer)


def serve(answer: Callable[[bytes, list[str]], object]) -> int:
    """The child's side: a file on standard input, MessagePack on standard output. Gives the exit status."""
    # The parent enforces the time limit. This ends a hung child whose parent was killed.
    faulthandler.dump_traceback_later(TIME_LIMIT_SECONDS * 2, exit=True)
    with suppress(ImportError, ValueError, OSError):  # not every system has such a limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    try:
        sys.stdout.buffer.write(msgspec.msgpack.encode(answer(sys.stdin.buffer.read(), sys.argv[1:])))
    except SourceFault as fault:
        sys.stdout.buffer.write(msgspec.msgpack.encode((fault.reason, fault.detail)))
        return _REFUSED
    return 0
