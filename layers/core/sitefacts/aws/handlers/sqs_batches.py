"""Batches of SQS messages, of which only those that failed come again.

Not Powertools' processor, which would add asyncio and the classes of every event to each cold start.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from sitefacts.aws.handlers.runtime import Runtime

Failures = dict[str, list[dict[str, str]]]


class Record(NamedTuple):
    message_id: str
    body: str


def process_batch(runtime: Runtime, event: dict[str, Any], handle: Callable[[Record], None]) -> Failures:
    failures = []
    for message in event["Records"]:
        record = Record(message["messageId"], message["body"])
        runtime.log.append_keys(receives=int(message["attributes"]["ApproximateReceiveCount"]))
        try:
            handle(record)
        except Exception:
            runtime.log.exception("Message failed", message_id=record.message_id)
            failures.append({"itemIdentifier": record.message_id})
        finally:
            runtime.log.clear_state()
    return {"batchItemFailures": failures}
