"""One function's call of another, or a command's call of one."""

from typing import Any

import msgspec
from botocore.exceptions import ClientError

from sitefacts.aws.storage.clients import aws_errors, client, error_code
from sitefacts.domain.errors import StoreError


class Throttled(StoreError):
    """The account is running as many functions at once as it may."""


def start_function(name: str, payload: object) -> None:
    with aws_errors(f"start {name}"):
        client("lambda").invoke(
            FunctionName=name, InvocationType="Event", Payload=msgspec.json.encode(payload)
        )


def call_function(name: str, payload: object) -> Any:
    with aws_errors(f"call {name}"):
        try:
            reply = client("lambda").invoke(FunctionName=name, Payload=msgspec.json.encode(payload))
        except ClientError as error:
            if error_code(error) == "TooManyRequestsException":
                raise Throttled(f"Cannot call {name}: too many functions are running.") from error
            raise
        answer = msgspec.json.decode(reply["Payload"].read())
    if "FunctionError" in reply:
        raise StoreError(f"{name} failed: {answer.get('errorMessage')}")
    return answer
