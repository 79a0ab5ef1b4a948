"""A browser for all the threads of a process: a few tabs, which are kept between pages, on one event loop."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from playwright.async_api import Error, Playwright, async_playwright

from sitefacts.browser.chromium import Chromium
from sitefacts.browser.orders import Manners, Order, Rendered
from sitefacts.browser.tab import Purpose, Tab
from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.deadlines import Deadline, time_allowed

TABS = 6

T = TypeVar("T")

_OPENING_SECONDS = 60
_CLOSING_SECONDS = 5
_TAB_SECONDS = 300  # for which its cache may answer, and its leaks add up
_WAITING_THREADS = 64  # they wait for robots.txt and hosts' turns


class NoTab(Exception):
    """Every tab stayed in use."""


class Renderer:
    """Safe to share between threads. Chromium starts with the first page, and again after a crash.

    Playwright's driver ends it when this process ends, however that comes about.
    """

    def __init__(self, program: str | None, cores: set[int] | None = None) -> None:
        """`cores` are those that the browser may use, where this process is held to fewer."""
        self._program = program
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._idle: list[Tab] = []  # the one unused for longest comes first
        self._tabs = 0  # idle or not
        self._room = asyncio.Semaphore(TABS)
        self._starting = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_WAITING_THREADS))
        self._thread = threading.Thread(target=self._run_loop, args=(cores,), daemon=True)
        self._thread.start()

    @contextmanager
    def tab(
        self, purpose: Purpose, *, now: float, since: float, patience: float
    ) -> Iterator[Callable[[Order, Manners], Rendered]]:
        """Hold a tab, and give the function that renders one page in it. Raises NoTab and SourceFault.

        The tab, and so all in its cache, is from the time `since` or later.
        """
        since = max(since, now - _TAB_SECONDS)
        chromium, tab = self._wait_for(self._take(purpose, since, time_allowed(patience)))
        tab.opened_at, is_sound = min(tab.opened_at or now, now), False
        was_used = False

        def render(order: Order, manners: Manners) -> Rendered:
            nonlocal is_sound, was_used
            was_used, deadline = True, Deadline(order.request.timeout_seconds)
            rendered = self._wait_for(chromium.render(tab, order, manners, deadline))
            is_sound = rendered.is_rendered and not tab.is_spent
            return rendered

        try:
            yield render
        finally:
            self._wait_for(self._give_back(chromium, tab, was_used=was_used, is_sound=is_sound))

    def close(self) -> None:
        self._wait_for(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run_loop(self, cores: set[int] | None) -> None:
        if cores and hasattr(os, "sched_setaffinity"):
            with suppress(OSError):
                os.sched_setaffinity(0, cores)  # of this thread, and so of the processes that it starts
        self._loop.run_forever()

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _take(self, purpose: Purpose, since: float, patience: float) -> tuple[Chromium, Tab]:
        try:
            await asyncio.wait_for(self._room.acquire(), max(patience, 0.01))
        except TimeoutError:
            raise NoTab from None
        try:
            async with asyncio.timeout(_OPENING_SECONDS):
                chromium = await self._running()
                return chromium, self._reuse(purpose, since) or await self._open(chromium, purpose)
        except BaseException as error:
            self._room.release()
            if isinstance(error, SourceFault) or not isinstance(error, Exception):
                raise
            await self._stop()
            raise SourceFault("render_failed", "The browser opened no tab.", transient=True) from error

    def _reuse(self, purpose: Purpose, since: float) -> Tab | None:
        for tab in reversed(self._idle):
            if tab.purpose == purpose and tab.opened_at >= since:
                self._idle.remove(tab)
                return tab
        return None

    async def _open(self, chromium: Chromium, purpose: Purpose) -> Tab:
        """It takes the place of an outdated one of its purpose, or else of the least used if all are open."""
        outdated = [tab for tab in self._idle if tab.purpose == purpose]
        spare = outdated or (self._idle if self._tabs >= TABS else [])
        self._tabs += 1
        try:
            if spare:
                self._idle.remove(old := spare[0])
                await self._close(chromium, old)
            return await Tab.open(chromium.browser, purpose)
        except BaseException:
            self._tabs -= 1
            raise

    async def _give_back(self, chromium: Chromium, tab: Tab, *, was_used: bool, is_sound: bool) -> None:
        try:
            is_clear = not was_used or (is_sound and await _succeeds(tab.clear()))
            if is_clear and chromium is self._chromium:
                self._idle.append(tab)
            else:
                await self._close(chromium, tab)
        finally:
            self._room.release()

    async def _close(self, chromium: Chromium, tab: Tab) -> None:
        self._tabs -= 1
        if not await _succeeds(tab.close()) and chromium is self._chromium:
            await self._stop()

    async def _running(self) -> Chromium:
        async with self._starting:
            if self._chromium is None or not self._chromium.browser.is_connected():
                await self._stop()
                self._playwright = await async_playwright().start()
                try:
                    self._chromium = await Chromium.start(self._playwright, self._program)
                except Error as error:
                    raise SourceFault("needs_javascript", _why_not_started(error)) from error
            return self._chromium

    async def _stop(self) -> None:
        """The driver ends its browser as it stops, and deletes the profile."""
        playwright, chromium, idle = self._playwright, self._chromium, self._idle
        self._playwright, self._chromium, self._idle = None, None, []
        self._tabs -= len(idle)
        for tab in idle:
            tab.proxy.close()
        if chromium:
            chromium.abandon()
        if playwright:
            await _succeeds(playwright.stop())


async def _succeeds(step: Coroutine[Any, Any, None]) -> bool:
    try:
        await asyncio.wait_for(step, _CLOSING_SECONDS)
    except Exception:  # Playwright raises a bare one when its driver has died
        return False
    return True


def _why_not_started(error: Error) -> str:
    if "sandbox" in error.message.lower().replace("--no-sandbox", ""):
        return "Chromium cannot set up its sandbox here, and is not run without it. See docs/access.md."
    return f"Chromium did not start: {error.message.splitlines()[0][:200]}"
