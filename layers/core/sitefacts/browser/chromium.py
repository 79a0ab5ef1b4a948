"""One Chromium process: how it is started, kept quiet and within its memory, and how a page runs in it."""

import asyncio
import os
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self

import psutil
from playwright.async_api import Browser, CDPSession, Error, Playwright

from sitefacts.browser.orders import Manners, Order, Rendered
from sitefacts.browser.proxy import MOST_BYTES
from sitefacts.browser.render import Render
from sitefacts.browser.tab import ScriptFailed, Tab
from sitefacts.browser.traffic import Paused, Traffic, refuse
from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.bodies import too_large
from sitefacts.fetch.deadlines import Deadline

MOST_MEMORY_BYTES = 400 * 2**20  # of any one of its processes, without what they share

_MEMORY_SECONDS = 0.2
_LOOKS_FOR_A_LISTING = 3  # asking for the processes costs far more than weighing them
_FEATURES_OFF = (
    # These call Google, or fetch what nobody asked for.
    "AimEnabled",
    "AutofillServerCommunication",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    "Prerender2",
    "Translate",
    "WebRtcHideLocalIpsWithMdns",
    # These change what is asked for, or how interception sees it. This list replaces Playwright's.
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "PaintHolding",
    "ThirdPartyStoragePartitioning",
    # These cost a process or a frame for each page.
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
)
FLAGS = (
    # Chromium can look nothing up, and all that is not a tab's own request goes to a proxy that is not there.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    # The headless shell and the whole browser each ignore the other's flag.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-client-side-phishing-detection",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--enable-features=NetworkServiceInProcess2",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    "--disable-3d-apis",
)
_UNSAFE_DEFAULTS = ("--disable-popup-blocking", "--disable-ipc-flooding-protection")
_INTERCEPTED = [{"requestStage": "Request"}, {"resourceType": "Document", "requestStage": "Response"}]


class Chromium:
    def __init__(self, browser: Browser, session: CDPSession) -> None:
        self.browser = browser
        self._session = session
        self._traffic: dict[str, Traffic] = {}  # by the id of the tab's main frame
        self._decisions: dict[Traffic | None, set[asyncio.Task[None]]] = {None: set()}

    @classmethod
    async def start(cls, playwright: Playwright, program: str | None) -> Self:
        browser = await playwright.chromium.launch(
            executable_path=program,
            args=FLAGS,
            ignore_default_args=_UNSAFE_DEFAULTS,
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),  # root cannot have it
            handle_sigint=False,
        )
        # The browser's own session also sees the requests of workers, popups and frames.
        session = await browser.new_browser_cdp_session()
        chromium = cls(browser, session)
        session.on("Fetch.requestPaused", chromium._intercept)
        browser.on("disconnected", lambda _: chromium.abandon())
        await session.send("Fetch.enable", {"patterns": _INTERCEPTED})
        chromium._spawn(None, chromium._watch_memory())
        return chromium

    async def render(self, tab: Tab, order: Order, manners: Manners, deadline: Deadline) -> Rendered:
        """Raises SourceFault, NotAPage and what `manners` raises. The page goes on running afterwards."""
        traffic = Traffic(tab, self._session, order.request, manners, deadline)

        def crashed(_: object) -> None:
            detail = f"The page crashed its tab, or took more than {MOST_MEMORY_BYTES >> 20} MiB of memory."
            traffic.end(SourceFault("render_failed", detail, transient=True))

        seconds = deadline.left()
        self._traffic[tab.frame], self._decisions[traffic] = traffic, set()
        tab.listeners = traffic.listeners() | {"crash": crashed}
        work = asyncio.create_task(Render(tab, traffic, order, seconds).carry_out())
        ends: list[asyncio.Future[Any]] = [work, traffic.ended]
        try:
            await asyncio.wait(ends, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if tab.proxy.received > MOST_BYTES:
                raise too_large(MOST_BYTES)
            if traffic.ended.done():
                return Rendered(traffic.ended.result(), is_rendered=False)
            if not work.done():
                raise _late(traffic, order.request.timeout_seconds)
            return work.result()
        except (Error, ScriptFailed) as error:
            raise SourceFault("render_failed", "The browser lost the page.", transient=True) from error
        finally:
            del self._traffic[tab.frame]
            tab.listeners = {}
            for task in (*ends, *self._decisions.pop(traffic)):
                if not task.cancel() and not task.cancelled():
                    task.exception()  # or asyncio would log it

    def _intercept(self, paused: Paused) -> None:
        traffic = self._traffic.get(paused["frameId"])
        self._spawn(traffic, traffic.decide(paused) if traffic else refuse(self._session, paused))

    def _spawn(self, owner: Traffic | None, work: Coroutine[None, None, None]) -> None:
        tasks, task = self._decisions[owner], asyncio.create_task(work)
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    def abandon(self) -> None:
        """End its renders, since it is gone or about to be."""
        for task in self._decisions[None]:
            task.cancel()
        for traffic in self._traffic.values():
            traffic.end(SourceFault("render_failed", "The browser crashed.", transient=True))

    async def _watch_memory(self) -> None:
        """End any process that has grown too large. A limit on the script heap would miss buffers."""
        with suppress(Error):
            while self.browser.is_connected():
                listing = await self._session.send("SystemInfo.getProcessInfo")
                for _ in range(_LOOKS_FOR_A_LISTING):
                    await asyncio.sleep(_MEMORY_SECONDS)
                    for each in listing["processInfo"]:
                        _end_if_too_large(each["id"])


def _end_if_too_large(pid: int) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        memory = process.memory_info()
        is_too_large = memory.rss - getattr(memory, "shared", 0) > MOST_MEMORY_BYTES
        # A Chromium in a container of its own gives ids that mean other processes here.
        if is_too_large and psutil.Process() in process.parents():
            process.kill()


def _late(traffic: Traffic, seconds: float) -> SourceFault:
    """Only a document that does not come is the host's fault."""
    if traffic.document is None:
        detail = f"The server gave no whole answer in {seconds:g} s."
        return SourceFault("timeout", detail, transient=True, blames_host=True)
    return SourceFault(
        "timeout", f"The page's scripts did not come to rest in {seconds:g} s.", transient=True
    )
