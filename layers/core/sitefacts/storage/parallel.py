"""Working through a long stream in threads, with only a little of it in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import Protocol, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")

_THREADS = 8  # they wait for the disk or the network, or unpack and hash outside the interpreter's lock


class Mapper(Protocol):
    """`map`, or `in_parallel`."""

    def __call__(self, work: Callable[[_T], _R], items: Iterable[_T], /) -> Iterator[_R]: ...


def in_parallel(work: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
    """As `map`, in the same order. A time limit that the caller is under holds in the threads too."""
    pool, begun = ThreadPoolExecutor(_THREADS), deque[Future[_R]]()
    try:
        for item in items:
            begun.append(pool.submit(copy_context().run, work, item))
            if len(begun) > 2 * _THREADS:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def batches(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
