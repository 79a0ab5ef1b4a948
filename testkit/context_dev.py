"""Context.dev on loopback. Tests hold its replies to the official SDK's models."""

import base64
import hmac
import itertools
import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx

from testkit.provider import FakeProvider, Page
from testkit.web import Reply

OUTPUTS = ["markdown", "html", "json", "parsed", "product", "bytes", "highlights", "images", "screenshot"]
PRODUCT_LISTS = ["dimensions", "features", "images", "tags", "targetAudience", "variants"]
MISS = {"status": "miss", "age_ms": 0}
DEFAULT_MAX_AGE_MS = 3 * 24 * 3600 * 1000


def sign(secret, body, now=None):
    """The value of X-Context-Signature."""
    moment = int(time.time() if now is None else now)
    return f"t={moment},v1={hmac.digest(secret.encode(), b'%d.%b' % (moment, body), 'sha256').hex()}"


def timestamp():
    return datetime.now(UTC).isoformat()


@dataclass
class Webhook:
    url: str
    secret: str
    body: bytes

    def headers(self, now=None):
        event = json.loads(self.body)
        return {
            "Content-Type": "application/json",
            "X-Context-Signature": sign(self.secret, self.body, now),
            "X-Context-Id": event["id"],
            "X-Context-Event": event["event"],
        }

    def deliver(self, url=None, now=None):
        """Post it, to loopback only, and give the status. Calling again is a retry."""
        url = url or self.url
        assert ip_address(urlsplit(url).hostname).is_loopback
        return httpx.post(url, content=self.body, headers=self.headers(now), trust_env=False).status_code


@dataclass
class Batch:
    id: str
    order: dict
    secret: str
    reserved: int
    status: str = "queued"
    polls: int = 0
    records: list = field(default_factory=list)
    created_at: str = field(default_factory=timestamp)

    @property
    def data(self):
        return self.order["input"]["data"]

    @property
    def active(self):
        return self.status in ("queued", "running")


class FakeContextDev(FakeProvider):
    """A batch ends by `finish_batch` or `finish_after_polls`, and `change` makes a monitor see something.

    Either adds to `webhooks`. Nothing is sent until a test calls a webhook's `deliver`.
    """

    prefix = "/v1"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.base_url = self.url("/v1")
        self.environment = {"CONTEXT_DEV_API_KEY": self.key, "CONTEXT_DEV_BASE_URL": self.base_url}
        self.page_size = 100  # of every list
        self.terse = False  # replies leave out their cost, and a batch's status its id
        self.partial = False  # Map and Crawl run out of time
        self.documents: dict[bytes, list[str]] = {}  # a file's bytes, and the text of each page
        self.scans: set[bytes] = set()  # the documents that need OCR
        self.batches: dict[str, Batch] = {}
        self.batch_limit = 20
        self.finish_after_polls = None
        self.unreached: set[str] = set()  # URLs that get no result in a batch
        self.lose_replies = 0  # so many batches or monitors are made, but the caller never hears
        self.monitors: dict[str, dict] = {}
        self.monitor_limit = 1000
        self.changes: list[dict] = []
        self.webhooks: list[Webhook] = []
        self._batch_keys = {}
        self._numbers = itertools.count(1)

    def routes(self):
        return {
            ("POST", "/web/scrape"): self._scrape,
            ("GET", "/web/urls"): self._map,
            ("POST", "/web/crawl"): self._crawl,
            ("POST", "/parse"): self._parse,
            ("POST", "/batch/submit"): self._submit,
            ("GET", "/batch/([^/]+)"): self._about(self.batches, self._status),
            ("GET", "/batch/([^/]+)/results"): self._about(self.batches, self._results),
            ("POST", "/batch/([^/]+)/cancel"): self._about(self.batches, self._cancel),
            ("POST", "/monitors"): self._create_monitor,
            ("GET", "/monitors"): lambda request: self._list(request, self.monitors.values()),
            ("GET", "/monitors/limits"): self._limits,
            ("GET", "/monitors/changes"): self._changes,
            ("GET", "/monitors/([^/]+)"): self._about(self.monitors, lambda _, monitor: self._ok(monitor)),
            ("PATCH", "/monitors/([^/]+)"): self._about(self.monitors, self._patch_monitor),
            ("DELETE", "/monitors/([^/]+)"): self._about(self.monitors, self._delete_monitor),
        }

    def refuse(self, status, code, message="It did not work.", headers=None):
        return Reply.json(
            {"error_code": code, "message": message, "request_id": self._id("req")}, status, headers
        )

    def check_key(self, request):
        sent = request.headers["Authorization"]
        return None if sent == f"Bearer {self.key}" else self.refuse(401, "NOT_FOUND", f"No key {sent}")

    def rate_limited(self, retry_after):
        return self.refuse(429, "RATE_LIMITED", headers={"Retry-After": str(retry_after)})

    def finish_batch(self, batch_id, status="completed"):
        """Scrape the batch's pages as they are now. Gives its webhook, if it has one."""
        with self._lock:
            batch = self.batches[batch_id]
            items = [item for item in batch.data["urls"] if item["url"] not in self.unreached]
            batch.records = [self._record(item, batch.data) for item in reversed(items)]
            batch.status = status
            self.charge(sum(record["credits_used"] for record in batch.records) - batch.reserved)
            state = self._batch_state(batch)
            return self._announce(batch.order.get("webhook"), batch.secret, f"batch.{status}", batch=state)

    def change(self, monitor_id, **fields):
        """Record a change, such as `added_urls=[...]`. Gives its webhook, if the monitor has one."""
        with self._lock:
            monitor = self.monitors[monitor_id]
            change = {
                "id": self._id("chg"),
                "mode": "web",
                "monitor_id": monitor_id,
                "run_id": self._id("run"),
                "target_type": monitor["target"]["type"],
                "change_detection_type": "exact",
                "title": "The page changed",
                "summary": "The page changed",
                "url": monitor["target"]["url"],
                "detected_at": timestamp(),
                "tags": monitor["tags"],
                **fields,
            }
            self.changes.append(change)
            webhook = monitor.get("webhook")
            return self._announce(webhook, webhook and webhook["secret"], "change.detected", change=change)

    def _announce(self, webhook, secret, event, **data):
        if not webhook:
            return None
        body = json.dumps({"event": event, "id": self._id("evt"), "created_at": timestamp(), "data": data})
        self.webhooks.append(Webhook(webhook["url"], secret, body.encode()))
        return self.webhooks[-1]

    def _id(self, kind):
        return f"{kind}_{next(self._numbers)}"

    def _ok(self, body, credits=0, status=200):
        if credits > self.balance:
            return self.refuse(402, "USAGE_EXCEEDED")
        self.charge(credits)
        if self.terse:
            return Reply.json(body, status)
        usage = {"credits_consumed": credits, "credits_remaining": self.balance}
        body = {**body, "request_id": self._id("req"), "key_metadata": usage}
        return Reply.json(body, status, {"X-Credits-Used": str(credits)})

    def _unless_lost(self, reply):
        if not self.lose_replies:
            return reply
        self.lose_replies -= 1
        return Reply(raw=[])

    def _about(self, things, handler):
        def find(request, identifier):
            if identifier not in things:
                return self.refuse(404, "NOT_FOUND")
            return handler(request, things[identifier])

        return find

    def _list(self, request, entries):
        tag = request.query.get("tag")
        entries = [entry for entry in entries if not tag or tag in entry["tags"]]
        cursor = re.fullmatch(r"after_(\d+)", request.query.get("cursor", "after_0"))
        if not cursor:
            return self.refuse(400, "INPUT_VALIDATION_ERROR", "Bad cursor.")
        start = int(cursor[1])
        end = start + min(self.page_size, int(request.query.get("limit", 25)))
        more = end < len(entries)
        return self._ok(
            {"data": entries[start:end], "has_more": more, "next_cursor": f"after_{end}" if more else None}
        )

    def _scrape(self, request):
        order = request.json()
        if bool(order["formats"].get("json")) != ("jsonParams" in order):
            return self.refuse(400, "INPUT_VALIDATION_ERROR")
        return self._ok(*self._scraped(order["url"], order))

    def _scraped(self, url, options):
        page, formats = self.pages.get(url, Page(status=404)), options["formats"]
        product = page.product and {name: [] for name in PRODUCT_LISTS} | page.product
        data = {
            "html": page.html,
            "markdown": page.markdown,
            "bytes": {
                "base64": base64.b64encode(page.pdf or page.html.encode()).decode(),
                "contentType": "application/pdf" if page.pdf else "text/html",
            },
            "json": page.values or {},
            "product": {"isProductPage": bool(product), "product": product},
        }
        hit = 0 < page.cache_age_ms <= options.get("maxAgeMs", DEFAULT_MAX_AGE_MS)
        cache = {"status": "hit", "age_ms": page.cache_age_ms} if hit else MISS
        body = {"url": page.final_url or url, "metadata": {}, "cache_metadata": cache}
        body |= {name: {"requested": False, "success": None, "data": None} for name in OUTPUTS}
        body["parsed"]["type"] = "custom"
        error = _error_of(page)
        for name in filter(formats.get, data):
            code = error or (page.mapper_error if name in ("json", "product") else None)
            failure = {"success": False, "data": None, "error_code": code, "message": f"Could not read {url}"}
            body[name] = {"requested": True, **(failure if code else {"success": True, "data": data[name]})}
        if not error and (page.partial or any(body[name]["success"] is False for name in data)):
            body["isPartial"] = True
        return body, int(error == "NOT_FOUND") if error else _price(formats)

    def _matching(self, options):
        return [
            url
            for url in self.pages
            if re.search(options.get("urlRegex", ""), url)
            and not re.search(options.get("excludeUrlRegex", "(?!)"), url)
        ]

    def _map(self, request):
        domain = request.query["domain"]
        urls = [{"url": url} for url in self._matching(request.query) if urlsplit(url).hostname == domain]
        urls = urls[: int(request.query.get("maxLinks", 10_000))]
        return self._ok({"success": True, "domain": domain, "urls": urls, "partial": self.partial}, 1)

    def _crawl(self, request):
        order = request.json()
        start = order["url"]
        if start not in self.pages:
            return self.refuse(404, "NOT_FOUND")
        urls = [url for url in self._matching(order) if urlsplit(url).netloc == urlsplit(start).netloc]
        results = [self._crawled(url, int(url != start)) for url in urls[: order.get("maxPages", 100)]]
        good = sum(result["metadata"]["success"] for result in results)
        counts = {
            "numUrls": len(results),
            "numSucceeded": good,
            "numFailed": len(results) - good,
            "numSkipped": 0,
            "maxCrawlDepth": 1,
        }
        return self._ok(
            {"results": results, "metadata": counts, "cache_metadata": MISS, "partial": self.partial}, good
        )

    def _crawled(self, url, depth):
        page = self.pages[url]
        final, good = page.final_url or url, not _error_of(page)
        facts = {"url": final, "sourceUrl": url, "finalUrl": final, "title": "", "crawlDepth": depth}
        return {
            "markdown": page.markdown if good else "",
            "metadata": facts | {"statusCode": page.status, "success": good},
        }

    def _parse(self, request):
        query, scanned = request.query, request.body in self.scans
        if request.body not in self.documents:
            return self.refuse(400, "INPUT_VALIDATION_ERROR", "The file is corrupt.")
        if scanned and query.get("ocr") != "true":
            return self.refuse(400, "PDF_IMAGES_ONLY")
        pages = list(enumerate(self.documents[request.body], 1))
        pages = pages[int(query.get("pdf[start]", 1)) - 1 : int(query.get("pdf[end]", len(pages)))]
        marker = "<!-- page {} -->\n" if query.get("includeNumberedPages") == "true" else ""
        markdown = "\n\n".join(marker.format(number) + text for number, text in pages)
        return self._ok({"success": True, "markdown": markdown, "type": "pdf"}, 1 + scanned * len(pages))

    def _submit(self, request):
        order, key = request.json(), request.headers["Idempotency-Key"]
        if first := self._batch_keys.get(key):
            if first.order != order:
                return self.refuse(409, "IDEMPOTENCY_KEY_CONFLICT")
            # The service does not promise to show the secret again, so the fake does not.
            return self._ok(self._batch_state(first) | {"cache_metadata": MISS}, status=202)
        if sum(batch.active for batch in self.batches.values()) >= self.batch_limit:
            return self.refuse(403, "BATCH_LIMIT_EXCEEDED")
        data = order["input"]["data"]
        batch = Batch(
            self._id("batch"), order, self._id("whsec"), len(data["urls"]) * _price(data["formats"])
        )
        secret = {"webhook_secret": batch.secret} if "webhook" in order else {}
        reply = self._ok(self._batch_state(batch) | {"cache_metadata": MISS} | secret, batch.reserved, 202)
        if reply.status == 202:
            self.batches[batch.id] = self._batch_keys[key or batch.id] = batch
        return self._unless_lost(reply)

    def _batch_state(self, batch):
        count, good = len(batch.data["urls"]), sum(record["status"] == "ok" for record in batch.records)
        net = batch.reserved if batch.active else sum(record["credits_used"] for record in batch.records)
        ended_at = None if batch.active else timestamp()
        return {
            "id": batch.id,
            "status": batch.status,
            "mode": "scrape",
            "formats": batch.data["formats"],
            "tags": [],
            "created_at": batch.created_at,
            "input": {"submitted": count, "reserved": count, "duplicates": 0, "reserved_is_ceiling": False},
            "invalid_urls": [],
            "credits": {
                "reserved": batch.reserved,
                "refunded": batch.reserved - net,
                "ocr_charged": 0,
                "net": net,
            },
            "progress": {
                "succeeded": good,
                "failed": len(batch.records) - good,
                "pending": count - len(batch.records),
            },
            "page_errors": [],
            "failure": {"code": "stalled", "message": "It stalled."} if batch.status == "failed" else None,
            "timing": {
                "created_at": batch.created_at,
                "started_at": batch.created_at,
                "completed_at": ended_at,
            },
        }

    def _record(self, item, options):
        body, credits = self._scraped(item["url"], options)
        record = {**item, "credits_used": credits}
        if code := body["html"].get("error_code"):
            return record | {"status": "error", "error_code": code, "message": body["html"]["message"]}
        return record | {"status": "ok", "result": body | {"request_id": self._id("req")}}

    def _status(self, request, batch):
        batch.polls += 1
        if batch.active:
            batch.status = "running"
            if self.finish_after_polls is not None and batch.polls >= self.finish_after_polls:
                self.finish_batch(batch.id)
        return self._ok({"status": batch.status} if self.terse else self._batch_state(batch))

    def _results(self, request, batch):
        records = [each | {"credits_used": None} for each in batch.records] if self.terse else batch.records
        return self.refuse(409, "BATCH_NOT_COMPLETED") if batch.active else self._list(request, records)

    def _cancel(self, request, batch):
        if not batch.active:
            return self.refuse(409, "BATCH_NOT_CANCELLABLE")
        self.finish_batch(batch.id, "cancelled")
        return self._ok(self._batch_state(batch) | {"status": "cancelling"}, status=202)

    def _create_monitor(self, request):
        if len(self.monitors) >= self.monitor_limit:
            return self.refuse(403, "MONITOR_LIMIT_EXCEEDED")
        monitor = {
            "id": self._id("mon"),
            "mode": "web",
            "status": "active",
            "change_detection": {"type": "exact"},
            "schedule": {"type": "interval", "frequency": 1, "unit": "days"},
            "tags": [],
            "created_at": timestamp(),
            "updated_at": timestamp(),
            **request.json(),
        }
        if monitor.get("webhook"):
            monitor["webhook"]["secret"] = self._id("whsec")
        self.monitors[monitor["id"]] = monitor
        return self._unless_lost(self._ok(monitor, status=201))

    def _patch_monitor(self, request, monitor):
        monitor["webhook"] = request.json()["webhook"] | {"secret": self._id("whsec")}
        return self._ok(monitor)

    def _delete_monitor(self, request, monitor):
        del self.monitors[monitor["id"]]
        self.changes = [change for change in self.changes if change["monitor_id"] != monitor["id"]]
        return self._ok({"id": monitor["id"], "deleted": True})

    def _limits(self, request):
        return self._ok(
            {"monitors_used": len(self.monitors), "monitors_limit": self.monitor_limit, "plan": "pro"}
        )

    def _changes(self, request):
        since = datetime.fromisoformat(request.query.get("since", "2000-01-01T00:00:00Z"))
        recent = [change for change in self.changes if datetime.fromisoformat(change["detected_at"]) >= since]
        return self._list(request, reversed(recent))


def _error_of(page):
    if page.error or page.status < 400:
        return page.error
    return {404: "NOT_FOUND", 403: "WEBSITE_BLOCKED"}.get(page.status, "WEBSITE_ACCESS_ERROR")


def _price(formats):
    return 1 + 4 * bool(formats.get("json")) + bool(formats.get("product"))
