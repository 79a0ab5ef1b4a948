"""What a failed test's report says of the stack."""

import re
from itertools import islice

from sitefacts.aws.storage.clients import client
from sitefacts.pipeline.runs.summary import latest_runs

_MOST_LINES = 40
_ROUTINE = re.compile(r'^(START|END|REPORT) |^\{"_aws"|^\{"level":"INFO"|^\S+ \S+ INFO |^\s*$')


def causes(stack, since, emulator_offset):
    """Titles and texts. A part that cannot be read says why, and hides no other."""
    parts = {
        "functions' warnings and errors": lambda: _unusual(stack.log_lines(since)),
        "functions' last lines": lambda: [line for line in stack.log_lines(since) if '"level"' in line],
        "emulator's errors": lambda: _unusual(_emulator_lines(stack, emulator_offset)),
        "queues": lambda: _queues(stack),
        "runs": lambda: _runs(stack, since),
    }
    for title, read in parts.items():
        try:
            lines = list(read())
        except Exception as error:
            lines = [f"Cannot be read: {error!r}"]
        yield f"The stack: {title}", "\n".join(line[:3000] for line in lines[-_MOST_LINES:]) or "None."


def _unusual(lines):
    return [line for line in lines if not _ROUTINE.search(line)]


def _emulator_lines(stack, offset):
    """Its own, without those that it repeats from the functions."""
    lines = stack.emulator_log.read_bytes()[offset:].decode(errors="replace").splitlines()
    return [line for line in lines if not line.startswith("{")]


def _queues(stack):
    for name, url in stack.parts.items():
        if name.endswith("Queue"):
            attributes = client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=["All"])[
                "Attributes"
            ]
            yield f"{name}: { {key: value for key, value in attributes.items() if 'NumberOf' in key} }"


def _runs(stack, since):
    """Those that are open or began during the test, and some of their sources that are not fresh."""
    for dataset in stack.store.datasets().scan():
        runs = latest_runs(stack.store, dataset.name)
        if shown := [run for run in runs if run.state != "finished" or run.started_at >= since]:
            yield from (f"{dataset.name}: {run}" for run in shown)
            sources = (row.value for row in stack.store.sources(dataset.name).scan())
            for source in islice((each for each in sources if each.busy or each.status != "fresh"), 5):
                yield f"  {source}"
