"""Context.dev's webhooks: their signature, and the events that they carry."""

import hmac
import re
from typing import Self

from pydantic import Field, ValidationError, model_validator

from sitefacts.domain.errors import BadInput
from sitefacts.providers.wire import Wire, first_problem

SIGNATURE_HEADER = "X-Context-Signature"
REPLAY_WINDOW_SECONDS = 300

BATCH_EVENTS = ("batch.completed", "batch.failed", "batch.cancelled")

_MAX_HEADER_LENGTH = 1000
_PART_CARRIED = {"change.detected": "change", "run.completed": "run"} | dict.fromkeys(BATCH_EVENTS, "batch")


def verify(secret: str, header: str | None, body: bytes, now: float) -> bool:
    """Whether this secret signed these very bytes, within the replay window of `now` (Unix seconds)."""
    if not secret or not header or len(header) > _MAX_HEADER_LENGTH or not header.isascii():
        return False
    parts = [part.strip().partition("=") for part in header.split(",")]
    times = [value for name, _, value in parts if name == "t"]
    if (
        not all(equals for _, equals, _ in parts)
        or len(times) != 1
        or not re.fullmatch(r"\d{1,12}", times[0])
    ):
        return False
    expected = hmac.digest(secret.encode(), f"{times[0]}.".encode() + body, "sha256").hex()
    signed = any(hmac.compare_digest(expected, value.lower()) for name, _, value in parts if name == "v1")
    return signed and abs(now - int(times[0])) <= REPLAY_WINDOW_SECONDS


class Change(Wire):
    """A monitor saw a change. Its texts are left out: a webhook supplies no value."""

    id: str = Field(min_length=1)  # the same under both events that can carry it, and when polled
    monitor_id: str
    url: str
    target_type: str = "page"  # or sitemap, extract
    # The service lists 500 of each at most.
    added_urls: list[str] | None = None
    removed_urls: list[str] | None = None
    matched_urls: list[str] | None = None


class MonitorRun(Wire):
    monitor_id: str


class EndedBatch(Wire):
    id: str


class EventData(Wire):
    change: Change | None = None
    run: MonitorRun | None = None
    batch: EndedBatch | None = None


class Event(Wire):
    """A kind of event that we do not know is valid too, so that it can be acknowledged and ignored."""

    id: str = Field(min_length=1)  # the same over retries
    event: str
    data: EventData = Field(default_factory=EventData)

    @property
    def sender(self) -> str | None:
        """The monitor or batch that it speaks of. Check that this is the one whose secret signed it."""
        if part := self.data.change or self.data.run:
            return part.monitor_id
        return self.data.batch.id if self.data.batch else None

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        part = _PART_CARRIED.get(self.event)
        if part and getattr(self.data, part) is None:
            raise ValueError(f"{self.event} needs data.{part}")
        senders = {part.monitor_id for part in (self.data.change, self.data.run) if part}
        if len(senders) + bool(self.data.batch) > 1:
            raise ValueError("it speaks of more than one monitor or batch")
        return self


def read_event(body: bytes) -> Event:
    """The event in a verified body. Raises BadInput if it holds none."""
    try:
        return Event.model_validate_json(body)
    except ValidationError as error:
        raise BadInput(f"The webhook is not a Context.dev event: {first_problem(error)}") from error
