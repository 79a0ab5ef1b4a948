"""Calls to Context.dev, and what its error codes mean to us."""

from typing import Any, Generic, NamedTuple, Self, TypeVar

from pydantic import Field

from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.deadlines import Deadline
from sitefacts.providers.api import CALL_SECONDS, Answer, Api, present, quoted, their_milliseconds
from sitefacts.providers.wire import Wire

_MAX_TIMEOUT_MILLISECONDS = 300_000


class _Meaning(NamedTuple):
    reason: str
    transient: bool = False
    blames_host: bool = False


_MEANINGS = {
    "WEBSITE_BLOCKED": _Meaning("challenge_page", transient=True, blames_host=True),
    "WEBSITE_ACCESS_ERROR": _Meaning("connection_failed", transient=True, blames_host=True),
    "REQUEST_TIMEOUT": _Meaning("timeout", transient=True, blames_host=True),
    "PDF_IMAGES_ONLY": _Meaning("ocr_required"),
    "UNSUPPORTED_CONTENT": _Meaning("unsupported_content"),
    "CONTENT_TOO_LARGE": _Meaning("too_large"),
    "NO_PUBLISHED_MARKDOWN": _Meaning("retrieval_empty"),
    "INPUT_VALIDATION_ERROR": _Meaning("provider_refused"),
    "ACCESS_POLICY_DENIED": _Meaning("provider_refused"),
    "NOT_FOUND": _Meaning("provider_not_found"),
    "MONITOR_LIMIT_EXCEEDED": _Meaning("monitor_limit"),
    "BATCH_LIMIT_EXCEEDED": _Meaning("batch_limit", transient=True),
    "BATCH_NOT_COMPLETED": _Meaning("batch_not_completed", transient=True),
    "BATCH_NOT_CANCELLABLE": _Meaning("batch_not_cancellable"),
    "IDEMPOTENCY_KEY_CONFLICT": _Meaning("batch_key_conflict", transient=True),
}
_UNKNOWN = _Meaning("provider_error", transient=True)
# These come as 403, like a refused key, but other calls still work.
_ABOUT_ONE_CALL = {"ACCESS_POLICY_DENIED", "MONITOR_LIMIT_EXCEEDED", "BATCH_LIMIT_EXCEEDED"}


class _Usage(Wire):
    credits_consumed: float | None = None


class Reply(Wire):
    request_id: str | None = None
    key_metadata: _Usage = Field(default_factory=_Usage)

    @property
    def credits(self) -> float:
        """What this call cost."""
        return self.key_metadata.credits_consumed or 0

    def priced(self, credits: float) -> Self:
        """With this cost, unless it reports one. Taken for free, it would slip past every budget."""
        if self.key_metadata.credits_consumed is not None:
            return self
        return self.model_copy(update={"key_metadata": _Usage(credits_consumed=credits)})

    @property
    def notes(self) -> dict[str, Any]:
        return present({"name": ContextDev.name, "request_id": self.request_id})


class _Error(Reply):
    error_code: str | None = None
    message: str | None = None


R = TypeVar("R", bound=Reply)
T = TypeVar("T")


class ContextDev(Api):
    name = "context-dev"
    title = "Context.dev"
    key_variable = "CONTEXT_DEV_API_KEY"
    base_url_variable = "CONTEXT_DEV_BASE_URL"
    default_base_url = "https://api.context.dev/v1"
    key_header = ("Authorization", "Bearer ")

    def call(self, model: type[R], method: str, path: str, seconds: float = CALL_SECONDS, **parts: Any) -> R:
        """The validated reply to one call. `parts` are those of `Api.send`."""
        answer = self.send(method, path, Deadline(seconds), **parts)
        if answer.status >= 400:
            raise self._refusal(answer)
        return _with_usage(self.read(model, answer.body), answer)

    def _refusal(self, answer: Answer) -> Exception:
        try:
            error = _with_usage(self.read(_Error, answer.body), answer)
        except SourceFault:  # a gateway's page
            error = _Error()
        # The status comes first: a bad key can carry the code NOT_FOUND.
        if not (answer.status == 403 and error.error_code in _ABOUT_ONE_CALL):
            self.check_account(answer.status, answer)
        if answer.status in (404, 405) and not error.error_code:
            return self.misconfigured(answer.status)
        message = error.message or f"HTTP {answer.status}"
        code = "CONTENT_TOO_LARGE" if answer.status == 413 else error.error_code
        fault = fault_for(code, message, error.credits, error.notes)
        if answer.status in (400, 415):
            fault.transient = False
        return fault


def fault_for(code: str | None, message: str | None, credits: float, notes: dict[str, Any]) -> SourceFault:
    meaning = _MEANINGS.get(code or "", _UNKNOWN)
    return SourceFault(
        meaning.reason,
        f"Context.dev says {quoted(code, message) or 'nothing'}",
        transient=meaning.transient,
        blames_host=meaning.blames_host,
        credits=credits,
        provider=present({**notes, "error_code": quoted(code) or None}),
    )


def timeout_options(our_seconds: float, behavior: str = "fail") -> dict[str, Any]:
    milliseconds = min(their_milliseconds(our_seconds), _MAX_TIMEOUT_MILLISECONDS)
    # The service refuses to return a partial result in less than five seconds.
    return {"milliseconds": milliseconds, "behavior": behavior if milliseconds >= 5000 else "fail"}


class Listing(Reply, Generic[T]):
    """One page of a list."""

    data: list[T]
    has_more: bool = False
    next_cursor: str | None = None

    def cursor_after(self, previous: str | None, client: ContextDev) -> str | None:
        """Where the list goes on, or None at its end. How full a page is says nothing."""
        if self.has_more and self.next_cursor in (None, "", previous):
            raise client.bad_reply("a list has more entries, but no way to reach them")
        return self.next_cursor if self.has_more else None


def _with_usage(reply: R, answer: Answer) -> R:
    """The body may leave out the cost, which a header repeats."""
    used = answer.headers.get("x-credits-used", "")
    return reply.priced(float(used)) if used.isdecimal() else reply
