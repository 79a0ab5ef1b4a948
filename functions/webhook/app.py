"""API Gateway calls this for POST /webhooks/{hook_id}."""

from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.webhook import answer_webhook


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return answer_webhook(runtime(), event)
