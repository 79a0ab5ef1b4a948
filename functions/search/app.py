"""API Gateway calls this for POST /search and POST /ask, once IAM has let the caller in."""

from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.scratch import claim_scratch
    from sitefacts.aws.handlers.search import answer_query


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    claim_scratch()
    return answer_query(runtime(), event, context.get_remaining_time_in_millis() / 1000)
