"""Messages in SQS."""

import math
from collections.abc import Sequence
from typing import Any

from sitefacts.aws.storage.clients import aws_errors, client
from sitefacts.domain.errors import StoreError
from sitefacts.storage.protocols import MAX_DELAY_SECONDS, Message

_BATCH = 10
_TRIES = 3
_JSON_ESCAPES = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}  # JSON allows these as they are, and SQS does not


class SqsQueue:
    def __init__(self, url: str) -> None:
        self.url = url

    def send(self, messages: Sequence[Message]) -> None:
        entries = [
            {
                "Id": str(number),
                "MessageBody": message.body.translate(_JSON_ESCAPES),
                "DelaySeconds": _whole_seconds(message.delay),
            }
            for number, message in enumerate(messages)
        ]
        for start in range(0, len(entries), _BATCH):
            self._send_batch(entries[start : start + _BATCH])

    def _send_batch(self, entries: list[dict[str, Any]]) -> None:
        """A reply of 200 can still refuse some of the entries."""
        for _ in range(_TRIES):
            with aws_errors("send to the queue"):
                reply = client("sqs").send_message_batch(QueueUrl=self.url, Entries=entries)
            refused = {each["Id"]: each["Code"] for each in reply.get("Failed", ())}
            entries = [entry for entry in entries if entry["Id"] in refused]
            if not entries:
                return
        raise StoreError(f"Cannot send to the queue: {', '.join(sorted(set(refused.values())))}.")

    def backlog(self) -> int:
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesDelayed"]
        with aws_errors("read the queue"):
            reply = client("sqs").get_queue_attributes(QueueUrl=self.url, AttributeNames=names)
        return sum(int(reply["Attributes"][name]) for name in names)


def _whole_seconds(delay: float) -> int:
    """Rounded down, since a worker waits out the rest at its host's gate."""
    return min(max(math.floor(delay), 0), MAX_DELAY_SECONDS)
