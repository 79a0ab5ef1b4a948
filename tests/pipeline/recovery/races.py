"""Work that goes on in a store, a few writes at a time, between the reads of whoever looks at it."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from sitefacts.domain.clock import DAY
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.retention.sweep import sweep
from testkit.pages import product_page
from tests.harness import Rig
from tests.pipeline.recovery.stores import RigDeployment
from tests.pipeline.review.doubtful import accept, undo
from tests.pipeline.shops import FAST


def upheaval(shop, site, seed, store):
    """New sources, new prices, a decision and its undoing, a purge of a shared page, and a sweep."""
    rig, new = Rig(replace(store, clock=shop.clock)), [f"{letter}{seed}" for letter in "bnz"]
    retention = {"attempts_days": 3, "evidence_days": 1, "runs_days": 30}
    rig.configure(fetch=FAST, retry={"attempts": 1, "first_delay_seconds": seed + 1}, retention=retention)
    site.serve("/failing", f"<h1>Down for {seed} nights</h1>", 500)
    site.serve("/a", product_page(f"{13 + seed}.00", sku="a"))
    rig.run(
        dict.fromkeys([*new, "a", "twin"], site.url("/a")) | {"failing": site.url("/failing")}, refresh=True
    )
    site.serve("/a", product_page(f"{13 + seed}.50", sku="a"))
    RigDeployment(rig).publish(rig.name)
    rig.run(refresh=True)
    RigDeployment(rig).publish(rig.name)
    accept(rig, "held")
    rig.start({"held": site.url("/held")}, refresh=True)
    undo(rig)
    rig.drain()
    remove(rig.store, rig.name, new, purge=True)
    rig.clock.sleep(40 * DAY)
    sweep(rig.store, rig.name)


class Hooked:
    """Calls back before each of the named methods, and between the items of what they yield."""

    def __init__(self, inner, names, hook):
        self._inner, self._names, self._hook = inner, names, hook

    def __getattr__(self, name):
        method = getattr(self._inner, name)

        def call(*arguments, **options):
            self._hook()
            answer = method(*arguments, **options)
            return self._each(answer) if name in ("scan", "dump", "list") else answer

        return call if name in self._names else method

    def _each(self, items):
        for item in items:
            yield item
            self._hook()


class _UnorderedDump(Hooked):
    """As DynamoDB's: each partition at a time of its own."""

    def dump(self, pk=None):
        keys = [pk] if pk else sorted({row.key.pk for row in self._inner.dump()}, key=hash)
        for each in keys:
            self._hook()
            yield from self._each(self._inner.dump(each))


@contextmanager
def changing(store, work, seed, head_start=160):
    """The store, on which `work` does some writes whenever the block reads, and the rest after it."""
    dice, turns, waiting, reader = (
        random.Random(seed),
        threading.Semaphore(0),
        threading.Semaphore(0),
        threading.Lock(),
    )
    state = {"free": False}
    share = dice.choice([0.2, 0.35, 0.5])  # so that the work lasts about as long as a backup

    def wait_for_turn():
        if not state["free"]:
            waiting.release()
            turns.acquire()

    def write():
        try:
            table, blobs = (
                Hooked(store.table, {"commit"}, wait_for_turn),
                Hooked(store.blobs, {"put", "delete"}, wait_for_turn),
            )
            work(replace(store, table=table, blobs=blobs))
        finally:
            state["free"] = True
            waiting.release()

    def give_turns(count=0):
        with reader:
            while not state["free"] and ((count := count - 1) >= 0 or dice.random() < share):
                turns.release()
                waiting.acquire()

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        waiting.acquire()
        try:
            give_turns(dice.randrange(head_start))
            table = _UnorderedDump(store.table, {"get", "get_many", "scan"}, give_turns)
            yield replace(store, table=table, blobs=Hooked(store.blobs, {"get", "size", "list"}, give_turns))
        finally:
            state["free"] = True
            turns.release()
        writer.result()
