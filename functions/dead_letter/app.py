"""SQS calls this for each message that the work queue or a function gave up on."""

from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.dead_letters import keep_undelivered
    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.sqs_batches import Failures, process_batch


def handler(event: dict[str, Any], context: LambdaContext) -> Failures:
    return process_batch(
        runtime(), event, lambda record: keep_undelivered(runtime(), record.message_id, record.body)
    )
