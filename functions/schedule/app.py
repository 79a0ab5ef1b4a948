"""EventBridge calls this every five minutes."""

from datetime import datetime
from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.schedule import keep_schedule


def handler(event: dict[str, Any], context: LambdaContext) -> list[str]:
    return keep_schedule(runtime(), datetime.fromisoformat(event["time"]).timestamp())
