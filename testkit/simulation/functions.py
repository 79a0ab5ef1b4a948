"""Lambda: a function's environments, each with a copy of its app.py, and the log that they share."""

import json
import traceback
from collections import Counter
from functools import cache, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

from sitefacts.domain.clock import HOUR, MINUTE
from testkit.simulation.timeline import Process
from testkit.simulation.usage import Usage

_ROOT = Path(__file__).parents[2]
_MEGABYTES_A_CPU = 1769
_COLD_SECONDS = 1.0  # assumed: to import, and to make the clients. It is billed.
_KEPT_WARM_SECONDS = 10 * MINUTE
_PLATFORM_LOG_BYTES = 300  # the START, END and REPORT lines


class Log:
    """A stream that takes the functions' output."""

    def __init__(self, timeline):
        self.problems = Counter()  # errors, and what else must not happen
        self.warnings = Counter()
        self.metric_hours = set()  # each metric is billed for the hours in which it is sent
        self.running = self.most_running = 0  # invocations
        self._timeline = timeline

    def write(self, text):
        self._timeline.process.usage.billed["log bytes"] += len(text)
        if text.startswith('{"_aws"'):
            self._note_metrics(json.loads(text))
        elif text.startswith('{"level":"WARNING"'):
            self.warnings[json.loads(text)["message"]] += 1
        elif text.startswith('{"level":"ERROR"'):
            line = json.loads(text)
            self.problems[f"{line['message']}: {line.get('exception', '')[-1500:]}"] += 1

    def flush(self):
        pass

    def _note_metrics(self, line):
        for group in line["_aws"]["CloudWatchMetrics"]:
            for dimensions in group["Dimensions"]:
                for metric in group["Metrics"]:
                    name = " ".join([metric["Name"], *(line[each] for each in dimensions if each != "Stack")])
                    self.metric_hours.add((name, self._timeline.time // HOUR))


class Environment(Process):
    def __init__(self, function):
        super().__init__(function.usage, max(_MEGABYTES_A_CPU / function.megabytes, 1))
        self.variables = function.variables
        self.app = None


class Function:
    def __init__(self, timeline, log, name, properties):
        self.name, self.usage = name, Usage()
        self.megabytes, self.timeout = int(properties["MemorySize"]), int(properties["Timeout"])
        self.variables = properties["Variables"]
        self.longest = 0.0
        self.most_rows_read = 0
        self._timeline, self._log = timeline, log
        self._path = _ROOT / properties["CodeUri"] / "app.py"
        self._idle = []  # environments; the one that was used last is used next

    def load(self):
        """What app.py keeps between invocations belongs to one environment."""
        spec = spec_from_file_location("app", self._path)
        app = module_from_spec(spec)
        spec.loader.exec_module(app)
        app.runtime = cache(app.runtime.__wrapped__)
        return app

    def invoke(self, event, then=lambda answer: None):
        """`then` gets the answer, or the error."""
        if self._idle and self._timeline.time - self._idle[-1].busy_until > _KEPT_WARM_SECONDS:
            self._idle.clear()
        environment = self._idle.pop() if self._idle else Environment(self)
        self._timeline.start(partial(self._run, environment, event, then), environment)

    def _run(self, environment, event, then):
        timeline, log, billed_from = self._timeline, self._log, self._timeline.time
        log.running += 1
        log.most_running = max(log.most_running, log.running)
        if environment.app is None:
            environment.app = self.load()
            self.usage.requests["cold starts"] += 1
            timeline.wait_until(timeline.time + _COLD_SECONDS)
        started, environment.rows_read = timeline.time, 0
        context = SimpleNamespace(
            get_remaining_time_in_millis=lambda: int(1000 * (started + self.timeout - timeline.now()))
        )
        timeline.resume()
        try:
            answer = environment.app.handler(event, context)
        except Exception as error:
            answer = error
            log.problems[f"{self.name} failed: {traceback.format_exc()[-1500:]}"] += 1
        timeline.wait(0)
        log.running -= 1
        self._account(timeline.time - started, timeline.time - billed_from, environment.rows_read)
        self._idle.append(environment)
        then(answer)

    def _account(self, seconds, billed_seconds, rows_read):
        billed = self.usage.billed
        billed["invocations"] += 1
        billed["GB-seconds"] += self.megabytes / 1024 * billed_seconds
        billed["log bytes"] += _PLATFORM_LOG_BYTES
        self.longest, self.most_rows_read = max(self.longest, seconds), max(self.most_rows_read, rows_read)
        if seconds > self.timeout:
            self._log.problems[f"{self.name} passed its timeout of {self.timeout} s."] += 1
