"""What SQS or Lambda gave up on: a ticket that no worker finished, or an event whose function failed."""

from collections.abc import Iterator
from typing import Any

import msgspec

from sitefacts.aws.handlers.intake import refuse, unanswered_uploads
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.domain.tickets import read_tickets
from sitefacts.pipeline.core.poison import Poison, record_poison
from sitefacts.storage.store import Store

MAX_RECEIVES = 5  # the work queue's maxReceiveCount

_LONGEST_DETAIL = 500


class _Request(msgspec.Struct, rename="camel"):
    function_arn: str
    condition: str
    approximate_invoke_count: int


class _Failure(msgspec.Struct, rename="camel"):
    """The record that Lambda sends to a failure destination."""

    request_context: _Request
    request_payload: dict[str, Any]
    response_payload: dict[str, Any] | None = None

    @property
    def cause(self) -> str:
        said = (self.response_payload or {}).get("errorMessage")
        return str(said or self.request_context.condition)[:_LONGEST_DETAIL]


def keep_undelivered(runtime: Runtime, message_id: str, body: str) -> None:
    store = runtime.store
    try:
        failure = msgspec.json.decode(body, type=_Failure)
    except msgspec.DecodeError:
        for number, poison in enumerate(_about_tickets(body, store.clock.now())):
            record_poison(store, f"{message_id} {number}" if number else message_id, poison)
    else:
        _keep_failure(store, failure)
    runtime.log.warning("Undelivered message", message_id=message_id)


def _about_tickets(body: str, now: float) -> Iterator[Poison]:
    try:
        tickets = read_tickets(body)
    except msgspec.DecodeError as error:
        yield Poison(now, "malformed_ticket", f"{error}.", MAX_RECEIVES)
        return
    for ticket in tickets:
        names = (name[:_LONGEST_DETAIL] for name in (ticket.dataset, ticket.source_id, ticket.host))
        yield Poison(now, "undeliverable_ticket", "Every delivery to a worker failed.", MAX_RECEIVES, *names)


def _keep_failure(store: Store, failure: _Failure) -> None:
    now, request = store.clock.now(), failure.request_context
    if "Records" not in failure.request_payload:
        # A scheduled function that is broken fails again and again, and is one item to review.
        function = request.function_arn.split(":")[6]
        detail = f"{function} failed: {failure.cause}"
        record_poison(
            store, function, Poison(now, "function_failed", detail, request.approximate_invoke_count)
        )
    for upload in unanswered_uploads(store, failure.request_payload):
        detail = f"{upload.key} could not be taken in. Upload it again. The cause: {failure.cause}"
        poison = Poison(now, "upload_failed", detail, request.approximate_invoke_count, upload.dataset)
        record_poison(store, upload.run_id, poison)
        refuse(store, upload, detail)
