"""SQS's client and queues, and the pollers with which Lambda feeds a function from one."""

from collections import deque
from dataclasses import dataclass
from functools import partial
from itertools import count

from testkit.aws import example_event
from testkit.simulation.clients import Client, refusal

_POLL_SECONDS = 0.02  # from a message's becoming visible to its invocation
_LONG_POLL_SECONDS = 20
# Lambda begins with five invocations at once, and adds up to 300 a minute.
_FIRST_CONCURRENCY, _MORE_A_SECOND = 5, 5
_SCALED_DOWN_SECONDS = 60


@dataclass(slots=True)
class _Message:
    id: str
    body: str
    sent_at: float
    receives: int = 0


class Queue:
    def __init__(self, timeline, properties, queues):
        self.visible = deque()
        self.poller = None
        self.sent = self.most_visible = 0
        self.delayed = self.in_flight = 0
        self.longest_wait = 0.0  # from sending to receiving, as the alarm on a message's age sees it
        self._timeline, self._queues = timeline, queues
        self._visibility = int(properties.get("VisibilityTimeout", 30))
        self._redrive = properties.get("RedrivePolicy")

    def send(self, messages, delay):
        self.sent += len(messages)
        self.delayed += len(messages)
        self._timeline.at(self._timeline.time + delay, partial(self._end_delay, messages))

    def _end_delay(self, messages):
        self.delayed -= len(messages)
        self._show(messages)

    def _show(self, messages):
        self.visible += messages
        self.most_visible = max(self.most_visible, len(self.visible))
        if self.poller:
            self.poller.look_soon()

    def receive(self, most):
        taken, now = [], self._timeline.time
        while self.visible and len(taken) < most:
            message = self.visible.popleft()
            message.receives += 1
            self.longest_wait = max(self.longest_wait, now - message.sent_at)
            if self._redrive and message.receives > self._redrive["maxReceiveCount"]:
                target = self._queues[self._redrive["deadLetterTargetArn"]]
                target.send([_Message(message.id, message.body, message.sent_at)], 0)
            else:
                taken.append(message)
        self.in_flight += len(taken)
        return taken

    def put_back(self, messages, received_at):
        self._timeline.at(received_at + self._visibility, partial(self._end_flight, messages))

    def _end_flight(self, messages):
        self.in_flight -= len(messages)
        self._show(messages)


class Sqs(Client):
    def __init__(self, timeline, sdk_cpu, queues):
        super().__init__(timeline, sdk_cpu)
        self.queues = {}
        self.queues |= {name: Queue(timeline, properties, self.queues) for name, properties in queues.items()}
        self._ids = count()

    def send_message_batch(self, **request):
        queue, entries, by_delay = self.queues[request["QueueUrl"]], request["Entries"], {}
        if len(entries) > 10 or any(entry.get("DelaySeconds", 0) > 900 for entry in entries):
            raise refusal("InvalidParameterValue", "SendMessageBatch")
        self._arrive("SendMessageBatch", len(entries))
        self._bill("SQS requests")
        now = self._timeline.time
        for entry in entries:
            message = _Message(f"{next(self._ids):036}", entry["MessageBody"], now)
            by_delay.setdefault(entry.get("DelaySeconds", 0), []).append(message)
        for delay, messages in by_delay.items():
            queue.send(messages, delay)
        return self._reply("SendMessageBatch", {})

    def get_queue_attributes(self, **request):
        self._arrive("GetQueueAttributes")
        self._bill("SQS requests")
        queue = self.queues[request["QueueUrl"]]
        counts = {"": len(queue.visible), "Delayed": queue.delayed, "NotVisible": queue.in_flight}
        known = {f"ApproximateNumberOfMessages{name}": str(number) for name, number in counts.items()}
        attributes = {name: known[name] for name in request["AttributeNames"]}
        return self._reply("GetQueueAttributes", {"Attributes": attributes})


class Poller:
    """An event source mapping."""

    def __init__(self, timeline, queue, function, properties):
        self._timeline, self._queue, self._function = timeline, queue, function
        self._batch = int(properties.get("BatchSize", 10))
        self._window = int(properties.get("MaximumBatchingWindowInSeconds", 0))
        most = (properties.get("ScalingConfig") or {}).get("MaximumConcurrency")
        self._most = int(most or 1250)
        # A maximum keeps Lambda from letting its five pollers fall to two.
        self.idle_requests_a_second = (5 if most else 2) / _LONG_POLL_SECONDS
        [self._record] = example_event("worker")["Records"]
        self._running, self._will_look = 0, False
        self._busy_since = self._last_busy = self._last_batch = 0.0
        queue.poller = self

    def look_soon(self, seconds=_POLL_SECONDS):
        if not self._will_look and self._running < self._most:
            self._will_look = True
            self._timeline.at(self._timeline.time + seconds, self._look)

    def _look(self):
        self._will_look, now, visible = False, self._timeline.time, self._queue.visible
        if not self._running and now - self._last_busy > _SCALED_DOWN_SECONDS:
            self._busy_since = now
        allowed = min(self._most, _FIRST_CONCURRENCY + _MORE_A_SECOND * (now - self._busy_since))
        while visible and self._running + 1 <= allowed:
            if len(visible) < self._batch and now < self._last_batch + self._window:
                break
            if messages := self._queue.receive(self._batch):
                self._running += 1
                self._last_batch = self._last_busy = now
                event = {"Records": list(map(self._record_of, messages))}
                self._function.invoke(event, partial(self._ended, messages, now))
        if visible:
            self.look_soon(1 / _MORE_A_SECOND)

    def _record_of(self, message):
        attributes = self._record["attributes"] | {"ApproximateReceiveCount": str(message.receives)}
        return self._record | {"messageId": message.id, "body": message.body, "attributes": attributes}

    def _ended(self, messages, received_at, answer):
        self._running -= 1
        self._last_busy = self._timeline.time
        failed = messages
        if not isinstance(answer, Exception):
            named = {each["itemIdentifier"] for each in (answer or {}).get("batchItemFailures", ())}
            failed = [message for message in messages if message.id in named]
        self._queue.in_flight -= len(messages) - len(failed)
        if failed:
            self._queue.put_back(failed, received_at)
        # A receive, and a delete unless all failed, for each ten.
        self._function.usage.billed["SQS requests"] += -(-len(messages) // 10) * (1 + (failed != messages))
        if self._queue.visible:
            self.look_soon()
