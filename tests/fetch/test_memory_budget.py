import gzip
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.bodies import decode
from sitefacts.fetch.memory_budget import HUGE_BYTES, OWN_BYTES, SHARED_BYTES, MemoryBudget


def test_threads_that_keep_asking_for_more_stay_bounded_and_all_end():
    room, held, totals, piece = MemoryBudget(), {}, [], SHARED_BYTES // 4

    def work(number):
        with room.stay():
            for count in range(1, 7):
                room.take(piece)
                held[number] = count * piece
                totals.append(sum(list(held.values())))
                threading.Event().wait(0.001)
            del held[number]

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(work, range(32), timeout=30))
    assert max(totals) <= SHARED_BYTES + 6 * piece


def test_a_small_body_never_waits_and_a_huge_one_holds_the_lock_until_it_is_done():
    room = MemoryBudget()
    room.huge = lock = threading.Lock()

    def small():
        with room.stay():
            room.take(OWN_BYTES)

    with ThreadPoolExecutor(1) as threads, room.stay():
        room.take(SHARED_BYTES)
        assert not lock.locked()
        room.take(HUGE_BYTES)
        threads.submit(small).result(30)
        assert lock.locked()
    assert not lock.locked()


@pytest.mark.parametrize("size", [OWN_BYTES - 1, OWN_BYTES, OWN_BYTES + 1, 2 * OWN_BYTES, 3_000_000])
def test_a_body_is_decoded_whole_however_it_falls_on_the_steps(size):
    content = (random.Random(size).randbytes(5000) + b" " * 5000) * 300
    content = content[:size]
    packed = gzip.compress(content, 1)
    assert decode(packed * 2, "gzip", 2 * size) == content * 2
    with pytest.raises(SourceFault, match="too_large"):
        decode(packed, "gzip", size - 1)
    with pytest.raises(SourceFault, match="truncated_body"):
        decode(packed[:-1], "gzip", size)
