"""The requests of one render. Each is held until it is admitted, and each document is read before it runs."""

import asyncio
import base64
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

import httpx
from msgspec.structs import replace
from playwright.async_api import CDPSession, Error, WebSocket
from playwright.async_api import Request as PageRequest
from playwright.async_api import Response as PageResponse

from sitefacts.browser.ledger import DATA_KINDS, GRACE_SECONDS, Ledger
from sitefacts.browser.orders import Lack, Manners, NotAPage
from sitefacts.browser.tab import Tab
from sitefacts.domain.retrieval import MAX_PAGE_BYTES, Request, Response, SourceFault
from sitefacts.fetch.bodies import too_large
from sitefacts.fetch.deadlines import Deadline, retry_after_seconds
from sitefacts.fetch.direct import MAX_REDIRECTS, REDIRECTS, age_seconds, may_have_headers
from sitefacts.fetch.guard import endpoint_of
from sitefacts.fetch.statuses import status_fault

MOST_REQUESTS = 2000

Paused = dict[str, Any]  # the event Fetch.requestPaused

_CODE = ("Script", "Stylesheet")  # loaded at once. Images, media, fonts, beacons and frames are not loaded
_DATA = ("XHR", "Fetch", "EventSource", "Preflight", "Other")  # the last is such as a worker's script
_HTML = ("text/html", "application/xhtml+xml")
# The body is decoded by now, and speculation rules would be followed without interception.
_NOT_PASSED_ON = ("content-encoding", "content-length", "transfer-encoding", "speculation-rules")
_PIECE = 2**20
_MESSAGE_CHARS = 10_000


class Traffic:
    def __init__(
        self, tab: Tab, interception: CDPSession, request: Request, manners: Manners, deadline: Deadline
    ) -> None:
        self.ledger = Ledger(request.url)
        self.document: Response | None = None  # the one that runs, without its body
        self.documents = 0  # asked for so far, with redirects
        self.is_navigating = True
        self.stays = False  # set to keep the page from leaving its document
        self.was_kept = False  # it has tried to since
        self.messages: list[str] = []  # from WebSockets
        # Set by what ends the render: a fault, or a document that is given as it came.
        self.ended: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
        self._tab, self._interception = tab, interception
        self._request, self._manners, self._deadline = request, manners, deadline
        self._guard = tab.purpose.connections.guard
        self._start = self._guard.check_url(request.url)
        self._requests = 0
        self._refusals: dict[str, Lack] = {}  # by URL
        self._queues: dict[tuple[str, bool], asyncio.Lock] = defaultdict(asyncio.Lock)

    def end(self, outcome: Response | Exception) -> None:
        if self.ended.done():
            return
        if isinstance(outcome, Exception):
            self.ended.set_exception(outcome)
        else:
            self.ended.set_result(outcome)

    def listeners(self) -> dict[str, Callable[[Any], None]]:
        """By the events of Playwright's page."""
        return {
            "request": self._began,
            "response": self._answered,
            "requestfinished": self._finished,
            "requestfailed": self._failed,
            "websocket": self._socket_opened,
        }

    async def decide(self, paused: Paused) -> None:
        """Let a request of the tab's main frame go on, or refuse it."""
        is_document = paused["resourceType"] == "Document"
        try:
            if "responseStatusCode" in paused or "responseErrorReason" in paused:
                await self._receive_document(paused)
            else:
                await (self._send_document(paused) if is_document else self._send(paused))
        except Error:
            # The page has withdrawn the request, or the browser is gone, which ends the render otherwise.
            self.is_navigating &= not is_document
        except Exception as error:
            if is_document or not isinstance(error, SourceFault):
                self.end(error)
            else:
                self._refusals[paused["request"]["url"]] = Lack(error.detail, error.transient)
            await refuse(self._interception, paused)

    async def _send_document(self, paused: Paused) -> None:
        if self.stays:
            self.was_kept = True
            await refuse(self._interception, paused)
            return
        self.is_navigating = True
        self.documents += 1
        if self.documents > MAX_REDIRECTS + 1:
            raise SourceFault("redirect_loop", f"the redirects go round, or past {MAX_REDIRECTS} hops")
        url = paused["request"]["url"]
        target = self._guard.check_url(url)
        if self.documents > 1:
            await asyncio.to_thread(self._manners.admit, url, is_document=True, patience=self._patience())
        await self._let_go(paused, target)

    async def _send(self, paused: Paused) -> None:
        kind, url = paused["resourceType"], paused["request"]["url"]
        self._requests += 1
        if kind not in _CODE + _DATA or url.endswith("/favicon.ico"):
            await refuse(self._interception, paused)
            return
        if self._requests > MOST_REQUESTS:
            raise SourceFault("render_failed", f"a page may make at most {MOST_REQUESTS:,} requests")
        target = self._guard.check_url(url)
        if kind in _DATA:
            body = paused["request"].get("postData", "")
            if self.ledger.is_needless(url, body):
                return  # it is left waiting, since a refusal could upset the page
            await self._admit(url, target, body)
        await self._let_go(paused, target)

    async def _admit(self, url: str, target: httpx.URL, body: str) -> None:
        """One at a time for each host. Of those that can wait, only one stands in that queue."""
        ledger, can_wait = self.ledger, self.ledger.can_wait(url, body)
        async with AsyncExitStack() as queues:
            for is_aside in (True, False) if can_wait else (False,):
                await queues.enter_async_context(self._queues[target.host, is_aside])
            patience = GRACE_SECONDS if can_wait else self._patience()
            await asyncio.to_thread(self._manners.admit, url, is_document=False, patience=patience)
        ledger.sent_at[url] = time.monotonic()

    def _patience(self) -> float:
        try:
            return self._deadline.left()
        except TimeoutError:
            return 0

    async def _let_go(self, paused: Paused, target: httpx.URL) -> None:
        self._tab.proxy.expect(endpoint_of(target))
        changes: dict[str, Any] = {"requestId": paused["requestId"]}
        if self._request.headers and may_have_headers(self._start, target):
            # They hold for this hop alone.
            fields = {name.lower(): text for name, text in paused["request"]["headers"].items()}
            own = {name.lower(): text for name, text in self._request.headers.items()}
            if "cookie" in own and "cookie" in fields:
                own["cookie"] += f"; {fields['cookie']}"
            changes["headers"] = [{"name": name, "value": text} for name, text in (fields | own).items()]
        await self._interception.send("Fetch.continueRequest", changes)

    async def _receive_document(self, paused: Paused) -> None:
        url, status = paused["request"]["url"], paused.get("responseStatusCode", 0)
        if "responseErrorReason" in paused:
            # `_failed` then hears the true error. A refusal has no word for some, such as a certificate's.
            await self._interception.send("Fetch.continueRequest", {"requestId": paused["requestId"]})
            return
        fields = {each["name"].lower(): each["value"] for each in paused["responseHeaders"]}
        if status in REDIRECTS and fields.get("location"):
            await self._interception.send("Fetch.continueRequest", {"requestId": paused["requestId"]})
            return
        is_file = fields.get("content-disposition", "").lower().startswith("attachment")
        is_html = fields.get("content-type", "text/html").lower().startswith(_HTML) and not is_file
        if status < 300 and (status in (204, 205) or not is_html):
            if self.document is None:
                raise NotAPage
            self.is_navigating = False  # a download, which leaves the page as it is
            await refuse(self._interception, paused)
            return
        has_headers = may_have_headers(self._start, httpx.URL(url))
        document = Response(
            url,
            status,
            await self._body(paused),
            content_type=fields.get("content-type"),
            retry_after=retry_after_seconds(fields.get("retry-after")),
            age=age_seconds(fields.get("age")),
            without_headers=bool(self._request.headers) and not has_headers,
        )
        if status >= 300 or not await asyncio.to_thread(self._manners.may_run, document):
            self.end(document)
            await refuse(self._interception, paused)
            return
        await self._run(paused, document)

    async def _body(self, paused: Paused) -> bytes:
        """Decoded, and within the size limit."""
        send, body = self._interception.send, bytearray()
        stream = await send("Fetch.takeResponseBodyAsStream", {"requestId": paused["requestId"]})
        handle = {"handle": stream["stream"]}
        try:
            while True:
                piece = await send("IO.read", handle | {"size": _PIECE})
                body += base64.b64decode(piece["data"]) if piece["base64Encoded"] else piece["data"].encode()
                if len(body) > MAX_PAGE_BYTES:
                    raise too_large(MAX_PAGE_BYTES)
                if piece["eof"]:
                    return bytes(body)
        except Error:
            detail = "the connection closed before the end of the page"
            raise SourceFault("truncated_body", detail, transient=True, blames_host=True) from None
        finally:
            with suppress(Error):
                await send("IO.close", handle)

    async def _run(self, paused: Paused, document: Response) -> None:
        self.document, self.ledger = replace(document, body=b""), Ledger(document.url)
        answer = {
            "requestId": paused["requestId"],
            "responseCode": document.status,
            "responseHeaders": [
                h for h in paused["responseHeaders"] if h["name"].lower() not in _NOT_PASSED_ON
            ],
            "body": base64.b64encode(document.body).decode(),
        }
        await self._tab.start_document(document.url)
        await self._interception.send("Fetch.fulfillRequest", answer)
        self.is_navigating = False

    def _began(self, request: PageRequest) -> None:
        body = (request.post_data_buffer or b"").decode(errors="replace")
        self.ledger.begin(request, request.url, request.resource_type, body)

    def _answered(self, response: PageResponse) -> None:
        if (entry := self.ledger.entries.get(response.request)) is None:
            return
        entry.status = response.status
        if response.status in (204, 205):
            self.ledger.end(response.request)  # Chromium reports it as aborted
        elif response.status >= 400:
            fault = status_fault(response.status)
            self.ledger.end(response.request, Lack(fault.detail, fault.transient))
            if entry.kind in DATA_KINDS:
                wait = retry_after_seconds(response.headers.get("retry-after"))
                answer = Response(response.url, response.status, b"", retry_after=wait)
                asyncio.get_running_loop().run_in_executor(None, self._manners.heed, answer)

    def _finished(self, request: PageRequest) -> None:
        self.ledger.end(request)

    def _failed(self, request: PageRequest) -> None:
        error = request.failure or ""
        if request.resource_type != "document":
            fault = self._fault(request.url, error)
            self.ledger.end(request, self._refusals.get(request.url) or Lack(fault.detail, fault.transient))
        elif "ERR_ABORTED" not in error and request.frame is self._tab.page.main_frame:
            self.end(self._fault(request.url, error))

    def _fault(self, url: str, error: str) -> SourceFault:
        """Why a request got no answer. `error` is Chromium's word for it."""
        with suppress(httpx.InvalidURL, ValueError):
            if known := self._tab.proxy.faults.get(endpoint_of(httpx.URL(url))):
                return known
        if "ERR_CERT" in error:
            return SourceFault("tls_failed", f"Chromium refuses the certificate: {error}")
        return SourceFault("connection_failed", f"Chromium says {error}", transient=True, blames_host=True)

    def _socket_opened(self, socket: WebSocket) -> None:
        """It counts as a request, which its first message answers."""
        ledger = self.ledger

        def hear(message: str | bytes) -> None:
            if isinstance(message, str) and len(self.messages) < MOST_REQUESTS:
                self.messages.append(message[:_MESSAGE_CHARS])
            ledger.end(socket)

        ledger.begin(socket, socket.url, "websocket")
        ledger.sent_at[socket.url] = time.monotonic()
        socket.on("framereceived", hear)
        socket.on("close", lambda _: ledger.end(socket, Lack("it was closed without a message.", False)))
        with suppress(SourceFault):
            self._tab.proxy.expect(endpoint_of(self._guard.check_url(socket.url.replace("ws", "http", 1))))


async def refuse(interception: CDPSession, paused: Paused) -> None:
    """An aborted navigation leaves the page in place, where any other would show an error page."""
    with suppress(Error):
        await interception.send(
            "Fetch.failRequest", {"requestId": paused["requestId"], "errorReason": "Aborted"}
        )
