"""Metrics, embedded in the log. Each name is billed for the hours in which it is sent."""

import os
from collections.abc import Mapping

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit


def send_metrics(values: Mapping[str, float], **dimensions: str) -> None:
    """Dimensions come from short, fixed lists: never a dataset, a host or an id."""
    metrics = EphemeralMetrics(namespace="sitefacts")
    for name, value in ({"Stack": os.environ.get("SITEFACTS_STACK", "none")} | dimensions).items():
        metrics.add_dimension(name, value)
    for name, number in values.items():
        metrics.add_metric(name, MetricUnit.Seconds if name.endswith("Seconds") else MetricUnit.Count, number)
    if values:
        metrics.flush_metrics()
