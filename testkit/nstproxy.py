"""Nstproxy Crawl on loopback."""

from testkit.provider import FakeProvider, Page
from testkit.web import Reply


class FakeNstproxy(FakeProvider):
    prefix = "/api/v1/crawl"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.base_url = self.url("")
        self.environment = {"NSTPROXY_API_KEY": self.key, "NSTPROXY_BASE_URL": self.base_url}
        self.errors_inside_200 = False  # a refusal shows only in the envelope
        self.by_reference = False
        self.truncated = False
        self.unfinished_replies = 0  # for each task, before its last state
        self.last_state = "completed"  # or failed, expired, cancelled
        self.stored = {}
        self._tasks = {}

    def routes(self):
        return {
            ("POST", "/scrape"): self._scrape,
            ("GET", "/scrape/([^/]+)"): self._task,
            ("GET", "/storage/read"): self._read,
        }

    def refuse(self, code, message, headers=None):
        envelope = {"code": code, "err": True, "msg": message, "data": None}
        return Reply.json(envelope, 200 if self.errors_inside_200 else code, headers)

    def check_key(self, request):
        sent = request.headers["x-api-key"]
        return None if sent == self.key else self.refuse(401, f"invalid api key {sent}")

    def rate_limited(self, retry_after):
        return self.refuse(429, "too many requests", {"Retry-After": str(retry_after)})

    def _scrape(self, request):
        order = request.json()
        if order.get("formats") != ["html"] or not 1000 <= order.get("timeout", 1000) <= 60_000:
            return self.refuse(400, "invalid formats or timeout")
        if self.balance < 1:
            return self.refuse(402, "insufficient balance")
        task_id = f"task_{len(self._tasks) + 1}"
        unfinished = {"id": task_id, "status": "processing", "success": False, "data": None}
        last = self._finish(task_id, self.pages.get(order["url"], Page("Not found", 404)))
        self._tasks[task_id] = [unfinished] * self.unfinished_replies + [last]
        return self._task(request, task_id)

    def _finish(self, task_id, page):
        task = {"id": task_id, "status": self.last_state, "success": self.last_state == "completed"}
        if not task["success"]:
            return task | {"errorCode": "RENDER_FAILED", "errorMessage": "the browser gave up", "data": None}
        self.charge(1)
        content = {"metadata": {"statusCode": page.status}, "truncated": self.truncated}
        if self.by_reference:
            content["htmlRef"] = f"st/{task_id}+&="
            self.stored[content["htmlRef"]] = page.html
        else:
            content["html"] = page.html
        return task | {"data": content}

    def _task(self, request, task_id):
        states = self._tasks.get(task_id)
        if not states:
            return self.refuse(404, "no such task")
        state = states.pop(0) if len(states) > 1 else states[0]
        return Reply.json({"code": 200, "err": False, "msg": "ok", "data": state})

    def _read(self, request):
        html = self.stored.get(request.query.get("st"))
        return self.refuse(404, "no such content") if html is None else Reply(html)
