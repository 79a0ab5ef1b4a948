"""Trying a dataset's alerts."""

import time

from sitefacts.api.connection import Connection
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.alerts.sending import Tested, send_tests
from sitefacts.settings.dataset import Settings

__all__ = ["Tested", "try_alerts"]


def try_alerts(connection: Connection, settings: Settings) -> list[Tested]:
    name = connection.name
    if not settings.dataset.alerts:
        raise BadInput(f"The dataset {name} has no alerts. Add [[datasets.{name}.alerts]] to sitefacts.toml.")
    return send_tests(name, settings.dataset.alerts, connection.deployment.secret, time.time())
