"""EventBridge calls this every minute, and a command that follows a run calls it for its dataset."""

from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.tick import nudge, tick


def handler(event: dict[str, Any], context: LambdaContext) -> list[str]:
    return nudge(runtime(), event["dataset"], event["seconds"]) if "dataset" in event else tick(runtime())
