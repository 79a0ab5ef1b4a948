"""What the fakes of boto3's clients share, and the smallest of them."""

from collections import Counter
from types import SimpleNamespace

from botocore.exceptions import ClientError

from testkit.simulation.usage import Rate

# Assumed, within one region: the seconds for a request, and for each item or message of it.
LATENCY = {
    "GetItem": (0.004, 0),
    "BatchGetItem": (0.006, 0.0001),
    "Query": (0.005, 0.00002),
    "Scan": (0.005, 0.00002),
    "PutItem": (0.006, 0),
    "DeleteItem": (0.006, 0),
    "TransactWriteItems": (0.015, 0.0005),
    "GetObject": (0.02, 0),
    "HeadObject": (0.015, 0),
    "PutObject": (0.03, 0),
    "DeleteObject": (0.02, 0),
    "ListObjects": (0.03, 0.0001),
    "SendMessageBatch": (0.01, 0.0005),
    "GetQueueAttributes": (0.01, 0),
    "PutEvents": (0.02, 0.0005),
    "GetSecretValue": (0.02, 0),
}
SECONDS_A_BYTE = 1 / 50e6


def refusal(code, operation, **more):
    return ClientError({"Error": {"Code": code, "Message": code}, **more}, operation)


class Client:
    meta = SimpleNamespace(events=SimpleNamespace(register=lambda *_, **__: None))

    def __init__(self, timeline, sdk_cpu):
        """`sdk_cpu` has boto3's seconds for an operation and for each item of it."""
        self._timeline, self._sdk_cpu = timeline, sdk_cpu

    def _arrive(self, operation, items=0, size=0):
        """Wait out a request's time. It takes effect at the end of that."""
        cpu, cpu_each = self._sdk_cpu[operation]
        seconds, seconds_each = LATENCY[operation]
        self._timeline.process.usage.requests[operation] += 1
        self._timeline.wait(seconds + items * seconds_each + size * SECONDS_A_BYTE, cpu + items * cpu_each)

    def _reply(self, operation, reply, items=0, size=0):
        """Wait for what only the answer shows."""
        timeline = self._timeline
        if items or size:
            timeline.resume()
            seconds = items * LATENCY[operation][1] + size * SECONDS_A_BYTE
            timeline.wait(seconds, items * self._sdk_cpu[operation][1])
        timeline.resume()
        return reply

    def _bill(self, name, amount=1):
        self._timeline.process.usage.billed[name] += amount

    def get_paginator(self, name):
        return SimpleNamespace(paginate=getattr(self, f"_pages_of_{name}"))


class EventBridge(Client):
    def __init__(self, timeline, sdk_cpu):
        super().__init__(timeline, sdk_cpu)
        self.sent = Counter()  # by type
        self.rate = Rate()

    def put_events(self, **request):
        entries = request["Entries"]
        if len(entries) > 10:
            raise refusal("ValidationException", "PutEvents")
        self._arrive("PutEvents", len(entries))
        self._bill("events", len(entries))
        self.sent.update(entry["DetailType"] for entry in entries)
        self.rate.add(self._timeline.time, "PutEvents", 1)
        return self._reply("PutEvents", {"Entries": [{} for _ in entries]})


class SecretsManager(Client):
    def get_secret_value(self, **_):
        self._arrive("GetSecretValue")
        self._bill("secret reads")
        return self._reply("GetSecretValue", {"SecretString": "{}"})
