"""SQS calls this for each ticket that needs a browser. It is the worker, in an image that has one."""

import os
import tempfile
from functools import cache
from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.scratch import claim_scratch
    from sitefacts.aws.handlers.sqs_batches import Failures, Record, process_batch
    from sitefacts.aws.handlers.worker import TicketWorker


@cache
def worker() -> TicketWorker:
    claim_scratch()
    os.environ["TMPDIR"] = tempfile.gettempdir()  # so that a stopped browser's profile is cleared away too
    return TicketWorker(runtime())


def handler(event: dict[str, Any], context: LambdaContext) -> Failures:
    def handle(record: Record) -> None:
        worker().handle(record.message_id, record.body, context.get_remaining_time_in_millis() / 1000)

    return process_batch(runtime(), event, handle)
