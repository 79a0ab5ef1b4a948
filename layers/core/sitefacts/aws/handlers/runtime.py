"""What a function keeps between invocations."""

import os
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from aws_lambda_powertools import Logger

from sitefacts.aws.storage.queues import SqsQueue
from sitefacts.aws.storage.resources import Resources
from sitefacts.aws.storage.secrets import read_api_key
from sitefacts.storage.store import Store

if TYPE_CHECKING:
    from sitefacts.pipeline.runs.dispatch import Dispatcher

# A tick comes each minute, and plans further ahead so that a late one leaves no gap in a host's pace.
_HORIZON_SECONDS = 90
_TICKETS_A_MESSAGE = 8
# About what a quick worker does in that time. At four seconds each, it still ends before the tickets lapse.
_MESSAGES_A_WORKER = 200


@dataclass(frozen=True)
class Runtime:
    resources: Resources
    store: Store
    log: Logger
    workers: int  # that can run at once
    has_dashboard: bool

    def secret(self, name: str) -> str | None:
        return read_api_key(self.resources.api_keys, name)

    def dispatcher(self, dataset: str) -> "Dispatcher":
        from sitefacts.pipeline.runs.dispatch import Dispatcher
        from sitefacts.pipeline.runs.tickets import Queues

        resources = self.resources
        queues = Queues(
            SqsQueue(resources.work_queue),
            urgent=SqsQueue(resources.urgent_queue),
            render=SqsQueue(resources.render_queue) if resources.render_queue else None,
            whole_seconds=True,
            tickets_a_message=_TICKETS_A_MESSAGE,
            most_messages=_MESSAGES_A_WORKER * self.workers,
        )
        return Dispatcher(self.store, dataset, queues, horizon=_HORIZON_SECONDS)


@cache
def runtime() -> Runtime:
    resources = Resources.from_environment(os.environ)
    store = resources.store()
    store.check_format()
    workers = int(os.environ.get("SITEFACTS_WORKERS", "1"))
    has_dashboard = os.environ.get("SITEFACTS_DASHBOARD") == "true"
    return Runtime(resources, store, Logger(service="sitefacts"), workers, has_dashboard)
