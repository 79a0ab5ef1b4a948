"""Batches of SQS messages, of which only those that failed come again."""

from collections.abc import Callable
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes import SQSRecord

from sitefacts.aws.handlers.runtime import Runtime


def process_batch(
    runtime: Runtime, event: dict[str, Any], handle: Callable[[SQSRecord], None]
) -> PartialItemFailureResponse:
    def handle_and_log(record: SQSRecord) -> None:
        runtime.log.append_keys(receives=int(record.attributes.approximate_receive_count))
        try:
            handle(record)
        except Exception:
            runtime.log.exception("Message failed", message_id=record.message_id)
            raise
        finally:
            runtime.log.clear_state()

    # With a batch of one, any failure is that of the whole batch, and would otherwise be raised.
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return process_partial_response(event, handle_and_log, processor)
