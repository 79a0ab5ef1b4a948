"""What a function keeps between invocations."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from aws_lambda_powertools import Logger

from sitefacts.aws.storage.queues import SqsQueue
from sitefacts.aws.storage.resources import Resources
from sitefacts.aws.storage.secrets import read_api_key
from sitefacts.storage.protocols import Queue
from sitefacts.storage.store import Store, hosts_lane

# A tick comes each minute, and plans further ahead so that a late one leaves no gap in a host's pace.
_HORIZON_SECONDS = 90
# More than a tick can serve. Listing them all could use up its time before it sent anything.
_MOST_HOSTS = 2000


@dataclass(frozen=True)
class Runtime:
    resources: Resources
    store: Store
    tickets: Queue
    log: Logger

    def secret(self, name: str) -> str | None:
        return read_api_key(self.resources.api_keys, name)

    def dispatch(self, dataset: str, deadline: float, hosts: Iterable[str] | None = None) -> None:
        """Send the tickets of these hosts, or of those that have waited longest."""
        from sitefacts.pipeline.runs.dispatch import Dispatcher

        if hosts is None:
            awake = self.store.table.due(hosts_lane(dataset), until=self.store.clock.now(), limit=_MOST_HOSTS)
            hosts = [due.sk for due in awake]
        render_queue = SqsQueue(self.resources.render_queue) if self.resources.render_queue else None
        dispatcher = Dispatcher(
            self.store,
            dataset,
            self.tickets,
            horizon=_HORIZON_SECONDS,
            whole_seconds=True,
            render_queue=render_queue,
        )
        dispatcher.dispatch_all(hosts, deadline)


@cache
def runtime() -> Runtime:
    resources = Resources.from_environment(os.environ)
    store = resources.store()
    store.check_format()
    return Runtime(resources, store, SqsQueue(resources.work_queue), Logger(service="sitefacts"))
