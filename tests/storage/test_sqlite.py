import threading
from concurrent.futures import ThreadPoolExecutor

from sitefacts.domain.errors import StoreError
from sitefacts.storage.local import open_local


def test_closing_the_table_under_a_busy_thread_gives_that_thread_an_error(tmp_path):
    def write_for_ever(store, has_written):
        while True:
            store.versions().update("count", lambda count: (count or 0) + 1)
            has_written.set()

    with ThreadPoolExecutor(1) as threads:
        for number in range(10):
            store, has_written = open_local(tmp_path / str(number), create=True), threading.Event()
            writing = threads.submit(write_for_ever, store, has_written)
            has_written.wait()
            store.table.close()
            assert isinstance(writing.exception(), StoreError)
