"""One function's call of another, or a command's call of one."""

from typing import Any

import msgspec

from sitefacts.aws.storage.clients import aws_errors, client
from sitefacts.domain.errors import StoreError


def start_function(name: str, payload: object) -> None:
    with aws_errors(f"start {name}"):
        client("lambda").invoke(
            FunctionName=name, InvocationType="Event", Payload=msgspec.json.encode(payload)
        )


def call_function(name: str, payload: object) -> Any:
    with aws_errors(f"call {name}"):
        reply = client("lambda").invoke(FunctionName=name, Payload=msgspec.json.encode(payload))
        answer = msgspec.json.decode(reply["Payload"].read())
    if "FunctionError" in reply:
        raise StoreError(f"{name} failed: {answer.get('errorMessage')}")
    return answer
