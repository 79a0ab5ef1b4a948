"""The stack's handlers on moto. The test delivers their events and moves their clock."""

import json
import os
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

from sitefacts.aws.handlers.runtime import runtime
from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.resources import Resources
from sitefacts.pipeline.core import records
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.runs.summary import latest_runs
from sitefacts.settings.dataset import Settings
from testkit.aws import example_event, moto_resources, reports_in, take_bodies, upload_event
from testkit.clock import FakeClock


@contextmanager
def moto_cloud():
    with moto_resources() as resources:
        client("events").create_event_bus(Name="bus")
        secret = client("secretsmanager").create_secret(Name="keys", SecretString="{}")["ARN"]
        cloud = Cloud(replace(resources, event_bus="bus", api_keys=secret))
        environment = {f"SITEFACTS_{name.upper()}": value for name, value in asdict(cloud.resources).items()}
        environment |= {"SITEFACTS_ALLOW_NETWORKS": "127.0.0.0/8", "SITEFACTS_REQUESTS_PER_SECOND": "1"}
        environment |= {"SITEFACTS_WORKERS": "3", "SITEFACTS_DASHBOARD": "true"}
        with (
            patch.dict(os.environ, environment),
            patch.object(Resources, "store", lambda _: cloud.store),
            hooked("sqs", "before-parameter-build.sqs.SendMessageBatch", cloud.take_over_delays),
            hooked("events", "before-parameter-build.events.PutEvents", cloud.note_events),
        ):
            runtime.cache_clear()
            import_module("functions.worker.app").worker.cache_clear()
            yield cloud


@contextmanager
def hooked(service, event, handler):
    events = client(service).meta.events
    events.register(event, handler)
    try:
        yield
    finally:
        events.unregister(event, handler)


def sqs_event(function, *bodies):
    [record] = example_event(function)["Records"]
    return {"Records": [record | {"messageId": f"id-{body}"[:80], "body": body} for body in bodies]}


class Cloud:
    def __init__(self, resources):
        self.resources = resources
        self.clock = FakeClock()
        self.store = replace(resources.store(), clock=self.clock, map=map)  # its clock has one thread
        self.events = []  # the type and detail of each
        self.visible_at = {}

    def note_events(self, params, **_):
        self.events += [(entry["DetailType"], json.loads(entry["Detail"])) for entry in params["Entries"]]

    def take_over_delays(self, params, **_):
        """moto would wait them out in real time."""
        for entry in params["Entries"]:
            self.visible_at[entry["MessageBody"]] = self.clock.now() + entry.pop("DelaySeconds", 0)

    def invoke(self, function, event=None, seconds=120):
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000)
        return import_module(f"functions.{function}.app").handler(event or example_event(function), context)

    def configure(self, dataset, /, *, fetch=None, **tables):
        fetch = {"allow_networks": ["127.0.0.0/8"], **(fetch or {})}
        save_settings(self.store, dataset, Settings.model_validate({"fetch": fetch, **tables}))

    def put(self, key, content):
        """Upload it, and give the event that S3 would send. A dictionary is a manifest of URLs by id."""
        if isinstance(content, dict):
            content = "id,url\n" + "".join(f"{name},{url}\n" for name, url in content.items())
        bucket = self.resources.manifest_bucket
        version = client("s3").put_object(Bucket=bucket, Key=key, Body=content)["VersionId"]
        return upload_event(bucket, key, version)

    def upload(self, key, content):
        self.invoke("manifest", self.put(key, content))

    def tickets(self, queue=None):
        """Empty the workers' queues, or that other, in the order in which the messages become visible."""
        urls = [queue] if queue else [self.resources.urgent_queue, self.resources.work_queue]
        return sorted((body for url in urls for body in take_bodies(url)), key=self.visible_at.get)

    def deliver(self, body):
        self.clock.sleep(self.visible_at.get(body, 0) - self.clock.now())
        return self.invoke("worker", sqs_event("worker", body))

    def work(self):
        for body in self.tickets():
            assert self.deliver(body) == {"batchItemFailures": []}

    def drain(self, dataset="shop"):
        """Work and tick until the dataset has no open run."""
        for _ in range(30):
            self.work()
            assert self.invoke("dispatch") == []
            if not list(self.store.open_runs(dataset).scan()):
                return
            self.clock.sleep(60)
        raise AssertionError("The runs never finished.")

    def runs(self, dataset="shop"):
        return list(latest_runs(self.store, dataset))[::-1]

    def prices(self, dataset="shop"):
        return {
            row["id"]: row["data"] and row["data"]["price"] for row in records.records(self.store, dataset)
        }

    def reports(self, folder="shop/"):
        return reports_in(self.resources.manifest_bucket, folder)


def metrics_in(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith('{"_aws"')]
