"""The template's stack, deployed on the fakes."""

import logging
import math
import os
import random
import re
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial, reduce
from unittest.mock import patch

from aws_lambda_powertools import Logger

from sitefacts.api.dataset import Dataset
from sitefacts.aws.client.stack import Stack
from sitefacts.aws.handlers.time_budget import Share
from sitefacts.aws.storage import secrets
from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.resources import Resources
from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.fetch.connections import Connections
from sitefacts.pipeline.worker.work import Worker
from testkit.aws import schedule_event, upload_event
from testkit.simulation.clients import EventBridge, SecretsManager
from testkit.simulation.dynamodb import DynamoDb
from testkit.simulation.functions import Function, Log
from testkit.simulation.s3 import S3
from testkit.simulation.sqs import Poller, Sqs
from testkit.simulation.threads import in_simulated_time
from testkit.simulation.timeline import Process, Timeline
from testkit.simulation.usage import Usage
from testkit.simulation.web import Web
from testkit.template import deployed

START = 1_799_971_200.0  # a midnight
NO_SDK_CPU = defaultdict(lambda: (0.0, 0.0))

_INDEX_LAG_SECONDS = 0.5
_EXPIRY_LAG_SECONDS = DAY
_UNSIMULATED = ("IndexerFunction", "SearchFunction")


@contextmanager
def simulated_stack(parameters=None, sdk_cpu=NO_SDK_CPU, *, index_lag=_INDEX_LAG_SECONDS):
    stack = SimulatedStack(deployed(parameters or {}), sdk_cpu, index_lag)
    with ExitStack() as patches:
        stack.install(patches)
        yield stack


class SimulatedStack:
    def __init__(self, template, sdk_cpu, index_lag):
        self._template = template
        self.timeline = timeline = Timeline(START)
        self.log, self.web = Log(timeline), Web(timeline)
        self.table, self.s3 = DynamoDb(timeline, sdk_cpu, index_lag), S3(timeline, sdk_cpu)
        self.sqs = Sqs(timeline, sdk_cpu, self.resources("AWS::SQS::Queue"))
        self.events, self._secrets = EventBridge(timeline, sdk_cpu), SecretsManager(timeline, sdk_cpu)
        self.outputs = Resources.from_outputs(
            {name: each["Value"] for name, each in template["Outputs"].items()}
        )
        self.overruns = {}  # by step, the most seconds by which it passed its deadline
        self.step_rows = Counter()  # by step, the most rows that it read
        self.tickets = Counter()  # by whether they led to an attempt, or were outdated or put off
        self.functions, self.pollers = {}, []
        self._skipped_until = 0.0
        self._lateness = random.Random(0)
        for name, properties in self.resources("AWS::Serverless::Function").items():
            if name not in _UNSIMULATED:
                self._deploy(name, properties)
        self._every(
            DAY, lambda _: self.table.items.expire(timeline.time - _EXPIRY_LAG_SECONDS, timeline.time)
        )

    def resources(self, kind):
        made = self._template["Resources"]
        return {name: each.get("Properties", {}) for name, each in made.items() if each["Type"] == kind}

    def _deploy(self, name, own):
        shared = self._template["Globals"]["Function"]
        variables = shared["Environment"]["Variables"] | own.get("Environment", {}).get("Variables", {})
        properties = shared | own | {"Variables": {key: str(value) for key, value in variables.items()}}
        function = self.functions[name] = Function(self.timeline, self.log, name, properties)
        for event in own.get("Events", {}).values():
            settings = event["Properties"]
            if event["Type"] == "SQS":
                self.pollers.append(
                    Poller(self.timeline, self.sqs.queues[settings["Queue"]], function, settings)
                )
            elif event["Type"] == "Schedule":
                number, unit = re.fullmatch(r"rate\((\d+) (minute|hour)s?\)", settings["Schedule"]).groups()
                period = int(number) * {"minute": MINUTE, "hour": HOUR}[unit]
                self._every(period, partial(self._invoke_on_schedule, function, own))

    def _invoke_on_schedule(self, function, properties, moment):
        if "OnSuccess" in properties["EventInvokeConfig"]["DestinationConfig"]:
            function.usage.billed["SQS requests"] += 1
        function.invoke(schedule_event(moment))

    def _every(self, period, call):
        """Each call comes up to a second late, and is told the time that it was meant for."""

        def fire(moment):
            if moment >= self._skipped_until:
                call(moment)
            self.timeline.at(moment + period + self._lateness.random(), partial(fire, moment + period))

        self.timeline.at(START + period, partial(fire, START + period))

    def install(self, patches):
        fakes = {"dynamodb": self.table, "s3": self.s3, "sqs": self.sqs, "events": self.events}
        fakes["secretsmanager"] = self._secrets
        # Of the simulated functions, only this one asks how much memory it has.
        variables = {"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(self.functions["ManifestFunction"].megabytes)}
        for function in self.functions.values():
            function.load()  # so that its modules are there to be given the clock
            variables |= function.variables
        for cached in (client, secrets._provider):
            cached.cache_clear()
            patches.callback(cached.cache_clear)
        Logger(service="sitefacts")
        [handler] = logging.getLogger("sitefacts").handlers
        read_variables = Resources.from_environment
        for each in (
            patch("botocore.session.Session.create_client", lambda _, service, **__: fakes[service]),
            patch.dict(os.environ, variables | {"SITEFACTS_BROWSER": "none"}),
            patch.object(
                Resources, "from_environment", lambda _: read_variables(self.timeline.process.variables)
            ),
            patch.object(Connections, "request", self.web.request),
            patch.object(Share, "step", self._timed(Share.step)),
            patch.object(Worker, "work", self._counted(Worker.work)),
            patch.object(handler, "stream", self.log),
            in_simulated_time(self.timeline),
        ):
            patches.enter_context(each)

    def _timed(self, step):
        @contextmanager
        def timed(share, name, *arguments, **options):
            process = self.timeline.process
            rows = process.rows_read
            with step(share, name, *arguments, **options) as deadline:
                yield deadline
            self.overruns[name] = max(self.overruns.get(name, 0), self.timeline.now() - deadline)
            self.step_rows[name] = max(self.step_rows[name], process.rows_read - rows)

        return timed

    def _counted(self, work):
        def counted(*arguments, **options):
            attempts = work(*arguments, **options)
            self.tickets["attempted" if attempts else "bounced"] += 1
            return attempts

        return counted

    def run(self, until):
        with redirect_stdout(self.log):
            self.timeline.run(until)

    def skip(self, until):
        """As `run`, but no schedule fires."""
        self._skipped_until = until
        self.run(until)

    def start(self, work):
        """As an operator's program, whose requests are no part of `usage`."""
        self.timeline.start(work, Process())

    def do(self, work):
        """The same, and run the stack until it has ended. Gives its result."""
        results, limit = [], self.timeline.time + 2 * HOUR
        self.start(lambda: results.append(work()))
        while not results:
            if self.timeline.time > limit:
                raise TimeoutError("The program has not ended in two simulated hours.")
            self.run(self.timeline.time + 1)
        return results[0]

    def stop(self):
        """No schedule fires again."""
        self._skipped_until = math.inf

    def dataset(self, name):
        """As `--stack` opens it."""
        stack = Stack("simulated")
        stack.resources = self.outputs
        return Dataset(name, stack)

    def upload(self, key, content):
        bucket = self.outputs.manifest_bucket
        version = self.s3.put_object(Bucket=bucket, Key=key, Body=content)["VersionId"]
        self.functions["ManifestFunction"].invoke(upload_event(bucket, key, version))

    def usage(self):
        """Of the functions so far, with the polls of queues that are always under way."""
        used = reduce(Usage.plus, (function.usage for function in self.functions.values()), Usage())
        polls = sum(poller.idle_requests_a_second for poller in self.pollers)
        used.billed["SQS polls"] = polls * (self.timeline.time - START)
        return used
