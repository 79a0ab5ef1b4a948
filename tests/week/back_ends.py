"""Where the buyer's commands go, and how a day passes there."""

import json
import os
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from functions.render import app as render_function
from sitefacts.api.replaying import Processes
from sitefacts.aws.client import wait
from sitefacts.aws.client.stack import Stack
from sitefacts.aws.handlers.runtime import runtime
from sitefacts.aws.handlers.scratch import claim_scratch
from sitefacts.aws.storage.clients import client
from sitefacts.domain.clock import MINUTE, Clock
from testkit.aws import schedule_event
from testkit.cloud import moto_cloud, sqs_event
from tests.releases.copying import copy_store


class OnLaptop:
    """Its worker processes are real, so their clock runs on from the time that it is set to."""

    def __init__(self, desk, monkeypatch, secrets):
        self._desk, self._monkeypatch = desk, monkeypatch
        self.option = "--store sitefacts-data"
        for name, value in secrets.items():
            monkeypatch.setenv(name, value)

    def set_clock(self, now):
        shift = now - time.time()
        self._monkeypatch.setenv("TEST_CLOCK_SHIFT", str(shift))
        self._monkeypatch.setattr(Clock, "now", lambda _: time.time() + shift)

    def refresh(self):
        self._desk.type(f"run --refresh {self.option}", status=(0, 3))

    def start_afresh(self):
        self.option = "--store new-laptop"

    def close(self):
        pass


class OnStack:
    """The real handlers on moto, with the render function. It starts with the rows of the desk's store."""

    option = "--stack test"

    def __init__(self, desk, monkeypatch, secrets):
        self._monkeypatch, self._secrets = monkeypatch, secrets
        self._deployed = ExitStack()
        self._deploy()
        copy_store(desk.store, self._cloud.store)
        monkeypatch.setattr(wait, "call_function", self._nudge)
        # moto lives in this process alone, so a replay cannot have processes of its own.
        monkeypatch.setattr(Processes, "start", lambda _: None)
        monkeypatch.setattr(Processes, "over", lambda _, replay, rows: replay.over(rows))

    def set_clock(self, now):
        self._cloud.clock.time = now

    def refresh(self):
        """By the schedule. Ticks follow until the run ends, or until a digest has told why it cannot."""
        assert self._cloud.invoke("schedule", schedule_event(self._cloud.clock.now())) == []
        for _ in range(8):
            self._work()
            assert self._cloud.invoke("dispatch") == []
            if not list(self._cloud.store.open_runs("default").scan()):
                break
            self._cloud.clock.sleep(2 * MINUTE)

    def start_afresh(self):
        now = self._cloud.clock.now()
        self.close()
        self._deploy()
        self.set_clock(now)

    def close(self):
        self._deployed.close()

    def _deploy(self):
        enter = self._deployed.enter_context
        # Chromium's sockets need a shorter path than pytest's folders have.
        enter(patch.object(tempfile, "tempdir", enter(tempfile.TemporaryDirectory(dir="/tmp"))))
        self._cloud = cloud = enter(moto_cloud())
        self._render_queue = client("sqs").create_queue(QueueName="render")["QueueUrl"]
        enter(patch.dict(os.environ, SITEFACTS_RENDER_QUEUE=self._render_queue))
        runtime.cache_clear()
        self._deployed.callback(_stop_rendering)
        keys = json.dumps(self._secrets)
        client("secretsmanager").put_secret_value(SecretId=cloud.resources.api_keys, SecretString=keys)
        self._monkeypatch.setattr(Stack, "resources", replace(cloud.resources, dispatch_function="dispatch"))

    def _nudge(self, _, event):
        self._work()
        return self._cloud.invoke("dispatch", event)

    def _work(self):
        cloud = self._cloud
        with patch.dict(os.environ, SITEFACTS_BROWSER="render-function"):
            cloud.work()
        with patch.dict(
            os.environ, SITEFACTS_BROWSER=str(Path(render_function.__file__).with_name("chromium"))
        ):
            for body in cloud.tickets(self._render_queue):
                assert cloud.invoke("render", sqs_event("worker", body)) == {"batchItemFailures": []}


def _stop_rendering():
    render_function.worker().session.close()
    render_function.worker.cache_clear()
    claim_scratch.cache_clear()
