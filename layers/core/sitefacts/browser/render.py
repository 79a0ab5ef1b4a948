"""One render: open the page, wait until it is ready, and take down what it shows."""

import asyncio
import re
import time
from contextlib import suppress
from decimal import Decimal
from typing import Any, cast

import msgspec
from msgspec.structs import replace
from playwright.async_api import Error
from playwright.async_api import Request as PageRequest

from sitefacts.browser.ledger import PATIENCE_SECONDS, Weight
from sitefacts.browser.orders import Lack, Order, Rendered
from sitefacts.browser.tab import ScriptFailed, Tab
from sitefacts.browser.traffic import Traffic
from sitefacts.domain.retrieval import MAX_PAGE_BYTES, SourceFault
from sitefacts.fetch.bodies import too_large
from sitefacts.html.forms import place_of_form
from sitefacts.html.page import Page
from sitefacts.values.money import find_amounts

MOST_EXPANSIONS = 100

_POLL_SECONDS = 0.06
_AS_HTML = "text/html; charset=utf-8"
_WAITING_SHARE = 0.85  # of the time limit. The rest is for taking the page down
_AT_REST = {"ticks": 2, "longestTimerMs": 3000, "mostMs": 1000}
# A page that shows no price, or a list that has not grown, may be about to.
_SURELY_AT_REST = {"ticks": 8, "longestTimerMs": 5000, "mostMs": 1500}
_LINKS_THAT_MAY_GO = 5  # such as those of a pager; if more do, the list drops its cards as it scrolls
_MOST_HURRIED = 30  # timers
_MOST_ANSWERS = 30  # that are searched for the price
_NUMBER = re.compile(r"\d{1,12}(?:[.,]\d{1,6})?")


class _Snapshot(msgspec.Struct):
    is_live: bool
    html: str | None  # None if it is too large
    lead: str

    @property
    def price(self) -> Decimal | None:
        """The first amount that shows under the main heading."""
        return next((amount.value for amount in find_amounts(self.lead) if amount.sign), None)


class Render:
    def __init__(self, tab: Tab, traffic: Traffic, order: Order, seconds: float) -> None:
        self._tab, self._traffic, self._order = tab, traffic, order
        self._wait_until = time.monotonic() + seconds * _WAITING_SHARE
        self._hurried: list[int] = []  # for each timer that was run early, the number of its document

    async def carry_out(self) -> Rendered:
        """Has no time limit of its own, and does not end when the traffic does."""
        order, context = self._order, self._tab.page.context
        if order.cookies:
            await context.add_cookies(cast(Any, list(order.cookies)))
        if "#" in order.request.url:
            await self._tab.blank()  # or it could be a move within the last page
        await self._tab.session.send("Page.navigate", {"url": order.request.url})
        snapshot, lack = await self._ready()
        if order.form:
            await self._send_form()
            snapshot, lack = await self._ready()
        is_cut = False
        if order.expand and lack is None:
            is_cut = await self._expand()
            snapshot = await self._snapshot()
        if snapshot.html is None:
            raise too_large(MAX_PAGE_BYTES)
        assert self._traffic.document is not None
        response = replace(
            self._traffic.document,
            url=self._final_url(),
            body=f"<!DOCTYPE html>{snapshot.html}".encode(errors="replace"),
            content_type=_AS_HTML,
        )
        cookies = await context.cookies() if order.cookies or order.form else []
        return Rendered(response, lack=lack, is_cut=is_cut, cookies=tuple(map(dict, cookies)))

    async def _send_form(self) -> None:
        order = self._order
        markups: list[str] = await self._tab.call("forms")
        forms = [Page(each.encode(errors="replace"), order.request.url, _AS_HTML) for each in markups]
        if missing := await self._tab.call("sendForm", order.form, place_of_form(forms, order.form)):
            raise SourceFault("render_failed", f"The page has no field named {str(missing)[:100]!r}.")

    def _final_url(self) -> str:
        """The document's. Unless it was redirected, that is the order's, to the letter."""
        traffic = self._traffic
        assert traffic.document is not None
        return traffic.document.url if traffic.documents > 1 else self._order.request.url

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._wait_until

    async def _ready(self) -> tuple[_Snapshot, Lack | None]:
        """The page once it has all that it asked for, or else with what it lacks."""
        stillness = _AT_REST
        while True:
            with suppress(ScriptFailed):  # a script may send the tab to another document
                news = await self._settle(stillness)
                if self._news() == news and await self._hurry():
                    continue
                snapshot, ledger = await self._snapshot(), self._traffic.ledger
                if self._news() != news and not self._is_late:
                    continue
                if snapshot.price is None and stillness is _AT_REST and not self._is_late:
                    stillness = _SURELY_AT_REST
                    continue
                if lack := ledger.lack(Weight.ESSENTIAL):
                    return snapshot, lack
                awaited = self._awaited()
                lack = awaited or ledger.lack(Weight.UNKNOWN)
                if lack is None or (not awaited and await self._came_as_data(snapshot.price)):
                    self._tab.long_polls |= ledger.long_polls()
                    return snapshot, None
                is_hopeful = self._awaited if awaited else ledger.has_hope
                if self._is_late or not (awaited or ledger.has_hope()):
                    return snapshot, lack
                while self._news() == news and is_hopeful() and not self._is_late:
                    await asyncio.sleep(_POLL_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    def _awaited(self) -> Lack | None:
        return self._traffic.ledger.awaited(self._tab.long_polls)

    async def _hurry(self) -> bool:
        """Run the next timer now, since it may replace the price. Gives whether there was one.

        Not while a request is awaited, which the timer may be there to abort. And only in one document, or a
        page that reloads itself would never end.
        """
        traffic, hurried = self._traffic, self._hurried
        if self._is_late or self._awaited() or len(hurried) == _MOST_HURRIED:
            return False
        document = traffic.documents
        if (hurried and hurried[0] != document) or not await self._tab.call("hurry", PATIENCE_SECONDS * 1000):
            return False
        hurried.append(document)
        return True

    async def _settle(self, stillness: dict[str, int]) -> object:
        """Wait until no request is to be waited for and the page is at rest. Gives the news up to then."""
        traffic, restless_until = self._traffic, time.monotonic() + PATIENCE_SECONDS
        while True:
            while traffic.is_navigating or (traffic.ledger.is_busy() and not self._is_late):
                await asyncio.sleep(_POLL_SECONDS)
            news = self._news()
            if self._is_late:
                return news
            is_still = await self._tab.call("rest", stillness)
            if self._news() == news and (is_still or time.monotonic() > restless_until):
                return news

    def _news(self) -> object:
        traffic = self._traffic
        return traffic.documents, traffic.is_navigating, traffic.ledger.news

    async def _snapshot(self) -> _Snapshot:
        try:
            snapshot = msgspec.convert(await self._tab.call("snapshot", MAX_PAGE_BYTES), _Snapshot)
        except msgspec.ValidationError as error:
            raise ScriptFailed from error
        if not snapshot.is_live:
            raise ScriptFailed  # the tab still has its last document
        return snapshot

    async def _came_as_data(self, price: Decimal | None) -> bool:
        """Whether an answer to one of the page's requests holds the price, so that it is no placeholder."""
        if price is None:
            return False
        texts = list(self._traffic.messages)
        for request in self._traffic.ledger.answers()[:_MOST_ANSWERS]:
            with suppress(Error):
                if isinstance(request, PageRequest) and (response := await request.response()):
                    texts.append((await response.body())[:MAX_PAGE_BYTES].decode(errors="replace"))
        numbers = (Decimal(found[0].replace(",", ".")) for text in texts for found in _NUMBER.finditer(text))
        return any(number in (price, price * 100) for number in numbers)

    async def _expand(self) -> bool:
        """Ask for more until nothing comes. Gives whether the list has more than it now shows."""
        tab, ledger = self._tab, self._traffic.ledger
        self._traffic.stays = True
        extent, has_grown = await tab.call("extent"), True
        for _ in range(MOST_EXPANSIONS):
            ledger.start_afresh()
            has_pressed = await tab.call("askForMore", has_grown)
            before, extent = extent, await self._grown(extent)
            has_grown = extent["size"] > before["size"]
            if self._is_late or extent["lost"] > _LINKS_THAT_MAY_GO:
                return True
            if not has_grown and (ledger.lack(Weight.ESSENTIAL) or ledger.lack(Weight.UNKNOWN)):
                return True
            if not has_grown and not has_pressed:
                return self._traffic.was_kept or bool(extent["offers"])
        return True

    async def _grown(self, before: dict[str, int]) -> dict[str, int]:
        """The list's extent, once it has grown or surely will not."""
        stillness = _AT_REST
        while True:
            await self._settle(stillness)
            extent: dict[str, int] = await self._tab.call("extent")
            is_sure = stillness is _SURELY_AT_REST and not self._traffic.ledger.has_hope()
            if extent["size"] > before["size"] or is_sure or self._is_late:
                return extent
            stillness = _SURELY_AT_REST
