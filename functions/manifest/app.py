"""S3 calls this for each upload under manifests/."""

import os
from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.intake import first_settings, take_uploads
    from sitefacts.aws.handlers.runtime import runtime


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    take_uploads(runtime(), event, first_settings(os.environ))
