"""API keys, kept in Secrets Manager as one JSON object."""

from functools import cache
from typing import Any

import msgspec

from sitefacts.aws.storage.clients import client
from sitefacts.domain.errors import StoreError

_CACHE_SECONDS = 60  # how long a function may go on using a key that was replaced


def read_api_key(secret_id: str, name: str) -> str | None:
    """`name` is that of the key's environment variable on a laptop."""
    from aws_lambda_powertools.utilities.parameters import GetParameterError

    try:
        text = _provider().get(secret_id, max_age=_CACHE_SECONDS)
    except GetParameterError as error:
        raise StoreError(f"Cannot read the API keys: {error}") from error
    try:
        return msgspec.json.decode(text, type=dict[str, str]).get(name) or None
    except msgspec.DecodeError:
        return None  # as with any missing key, the provider pauses and no source loses an attempt


@cache
def _provider() -> Any:
    from aws_lambda_powertools.utilities.parameters import SecretsProvider

    return SecretsProvider(boto3_client=client("secretsmanager"))
