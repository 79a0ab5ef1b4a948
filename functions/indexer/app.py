"""The dispatcher starts this for a dataset whose search index is behind."""

from typing import Any

from sitefacts.aws.cold_start import quick_imports

with quick_imports():
    from aws_lambda_powertools.utilities.typing import LambdaContext

    from sitefacts.aws.handlers.embedding import provide_embedding
    from sitefacts.aws.handlers.indexing import index_dataset
    from sitefacts.aws.handlers.runtime import runtime
    from sitefacts.aws.handlers.scratch import claim_scratch


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    claim_scratch()
    provide_embedding(runtime(), event["dataset"])
    index_dataset(runtime(), event["dataset"], context.get_remaining_time_in_millis() / 1000)
