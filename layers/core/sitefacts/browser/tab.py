"""A tab with a browser context and a proxy of its own. It serves one site of one dataset."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.resources import files
from typing import Any, NamedTuple, Self, cast

from playwright.async_api import Browser, CDPSession, Error, Page

from sitefacts.browser.proxy import CheckingProxy
from sitefacts.fetch.connections import Connections, Origin
from sitefacts.fetch.direct import USER_AGENT
from sitefacts.html import load_more
from sitefacts.html.visibility import HIDING_CLASS

_SCRIPTS = ("watch.js", "snapshot.js", "actions.js")
_OFFERED = "rest, hurry, end, snapshot, extent, askForMore, forms, sendForm"
_EVENTS = ("request", "response", "requestfinished", "requestfailed", "websocket", "crash")
_STORAGE = "indexeddb,cache_storage,file_systems,service_workers"


class Purpose(NamedTuple):
    """Only pages of the same purpose follow one another in a tab, and so share its cache."""

    dataset: str
    origin: Origin
    connections: Connections  # with the guard that its requests pass
    headers: str  # a digest of the site's own


class ScriptFailed(Exception):
    """The document went away during a call, or has broken what our script relies on."""


class Tab:
    def __init__(self, purpose: Purpose, proxy: CheckingProxy, page: Page, session: CDPSession, frame: str):
        self.purpose = purpose
        self.proxy = proxy
        self.page = page
        self.session = session
        self.frame = frame  # the id of its main frame
        self.origin = ""  # of the last document that has run in it
        self.is_spent = False  # it holds what `clear` cannot reach: a worker, or the storage of two origins
        self.long_polls: set[str] = set()  # the questions that its accepted pages have left open
        self.opened_at = 0.0  # by its user's clock
        page.on("worker", lambda _: setattr(self, "is_spent", True))
        self.listeners: dict[str, Callable[[Any], None]] = {}  # of the render that it serves, by event
        for event in _EVENTS:
            page.on(cast(Any, event), partial(self._pass_on, event))

    @classmethod
    async def open(cls, browser: Browser, purpose: Purpose) -> Self:
        proxy = CheckingProxy(purpose.connections)
        try:
            context = await browser.new_context(
                proxy={"server": proxy.url, "bypass": "<-loopback>"},  # loopback is no exception
                user_agent=f"{USER_AGENT} HeadlessChrome/{browser.version}",
                viewport={"width": 1280, "height": 1024},
                device_scale_factor=0.25,  # nobody looks at the pixels
                reduced_motion="reduce",
                accept_downloads=False,
                service_workers="block",
            )
            await context.add_init_script(_script())
            page = await context.new_page()
            context.on("page", _close_popup)
            session = await context.new_cdp_session(page)
            tree = await session.send("Page.getFrameTree")
        except BaseException:
            proxy.close()
            raise
        return cls(purpose, proxy, page, session, tree["frameTree"]["frame"]["id"])

    async def call(self, function: str, *arguments: object) -> Any:
        """Call a function of our scripts in the page. It has no time limit of its own."""
        expression = f"__sitefacts.{function}(...{json.dumps(arguments)})"
        try:
            answer = await self.session.send(
                "Runtime.evaluate", {"expression": expression, "awaitPromise": True, "returnByValue": True}
            )
        except Error as error:
            raise ScriptFailed from error
        if "exceptionDetails" in answer:
            raise ScriptFailed
        return answer["result"].get("value")

    async def clear(self) -> None:
        """End the page, and drop all that it stored, so that the next one is read as by a new visitor."""
        # A blank page would cost nearly as much as another render, so the page is only emptied and stopped.
        has_databases = await self.call("end")
        origins = [self.origin] if has_databases else []
        await asyncio.gather(
            self._allow_scripts(False),
            self.session.send("Network.clearBrowserCookies"),
            *(
                self.session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": _STORAGE})
                for origin in origins
            ),
        )
        self.proxy.reset()

    async def start_document(self, url: str) -> None:
        """Call it just before a document gets to the page."""
        origin = "/".join(url.split("/")[:3])
        self.is_spent |= self.origin not in ("", origin)
        self.origin = origin
        await self._allow_scripts(True)

    async def blank(self) -> None:
        await self.session.send("Page.navigate", {"url": "about:blank"})

    async def _allow_scripts(self, allowed: bool) -> None:
        await self.session.send("Emulation.setScriptExecutionDisabled", {"value": not allowed})

    def _pass_on(self, event: str, subject: object) -> None:
        if listener := self.listeners.get(event):
            listener(subject)

    async def close(self) -> None:
        self.proxy.close()
        await self.page.context.close()


async def _close_popup(popup: Page) -> None:
    with suppress(Error):
        await popup.close()


@cache
def _script() -> str:
    """Our scripts in one scope, after the constants that they share with Python."""
    shared = {name: value for name, value in vars(load_more).items() if name.isupper() and name[0] != "_"}
    shared["HIDING_CLASS"] = re.compile(f"^(?:{HIDING_CLASS.pattern})$")
    lines = [
        *(f"const {name} = {_literal(value)};" for name, value in shared.items()),
        *(files(__package__).joinpath(name).read_text("utf-8") for name in _SCRIPTS),
        f'Object.defineProperty(window, "__sitefacts", {{ value: Object.freeze({{ {_OFFERED} }}) }});',
    ]
    return "(() => {\n" + "\n".join(lines) + "\n})();"


def _literal(value: object) -> str:
    if isinstance(value, re.Pattern):
        return f"/{value.pattern}/{'i' if value.flags & re.IGNORECASE else ''}"
    return json.dumps(value)
