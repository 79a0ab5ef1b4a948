"""Clients of AWS's services, and their errors as ours."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import get_session

from sitefacts.domain.errors import StoreError

CONFIG = Config(
    retries={"mode": "standard", "total_max_attempts": 5},
    connect_timeout=3,
    read_timeout=10,  # the default of a minute would let one lost reply use up a function's time
    max_pool_connections=32,
    tcp_keepalive=True,
    parameter_validation=False,  # the service checks them too, and this is half of a large commit's CPU
)
_SLOW = {"lambda": Config(read_timeout=200)}  # a call returns only when the function has
_creating = threading.Lock()  # a session is not safe to share between threads, though its clients are
_session = cache(get_session)  # boto3 makes the same clients, and imports much that no function uses


@cache
def client(service: str) -> Any:
    with _creating, aws_errors("reach AWS"):
        return _session().create_client(service, config=CONFIG.merge(_SLOW.get(service, CONFIG)))


def error_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def aws_errors(action: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise StoreError(f"Cannot {action}: {str(error).rstrip('.')}.") from error
