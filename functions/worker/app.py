"""SQS calls this for each ticket."""

from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from sitefacts.aws.handlers.runtime import runtime
from sitefacts.aws.handlers.sqs_batches import process_batch
from sitefacts.aws.handlers.worker import TicketWorker

worker = cache(lambda: TicketWorker(runtime()))


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    def handle(record: SQSRecord) -> None:
        worker().handle(record.message_id, record.body, context.get_remaining_time_in_millis() / 1000)

    return process_batch(runtime(), event, handle)
