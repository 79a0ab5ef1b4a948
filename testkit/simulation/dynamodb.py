"""DynamoDB's client, for the requests that sitefacts makes. Any other raises an error that names it."""

import math
from collections import Counter
from itertools import takewhile

from testkit.simulation.clients import LATENCY, Client, refusal
from testkit.simulation.items import PLACE, SIZE, Items, index_bytes, kept, kind_of, unpacked
from testkit.simulation.usage import Rate

WRITE_UNITS_A_KEY, READ_UNITS_A_KEY = 1000, 3000  # in a second

_WRITE_BYTES, _READ_BYTES = 1024, 4096
_PAGE_BYTES = 2**20
_ITEM_BYTES = 400 * 1024
_INDEX = "index "  # starts the name of one of its keys


class DynamoDb(Client):
    def __init__(self, timeline, sdk_cpu, index_lag):
        super().__init__(timeline, sdk_cpu)
        self.items = Items(index_lag)
        self.write_rate, self.read_rate = Rate(), Rate()
        self.throttled = Counter()  # requests, by key
        self.refused = Counter()  # writes, by the kind of row and the reason
        self._in_transaction = set()

    def get_item(self, **request):
        self._arrive("GetItem")
        found = self._read([_key(request["Key"])], request)
        return self._reply("GetItem", {"Item": found[0]} if found else {})

    def batch_get_item(self, **request):
        [(table, asked)] = request["RequestItems"].items()
        keys = [_key(each) for each in asked["Keys"]]
        if len(keys) > 100 or len(set(keys)) < len(keys):
            raise refusal("ValidationException", "BatchGetItem")
        self._arrive("BatchGetItem", len(keys))
        return self._reply("BatchGetItem", {"Responses": {table: self._read(keys, asked)}})

    def _read(self, keys, request):
        units, found = {}, []
        for pk, sk in keys:
            entry = self.items.get(pk, sk)
            units[pk] = units.get(pk, 0) + _read_units(entry[SIZE] if entry else 0, request)
            if entry:
                found.append(unpacked(entry))
        self._count_reads(units, len(keys))
        return found

    def query(self, **request):
        self._arrive("Query")
        key, found = self._from_index(request) if "IndexName" in request else self._from_table(request)
        reply, size = {"Items": []}, 0
        for item_size, item in found:
            size += item_size
            reply["Items"].append(item)
            if size >= _PAGE_BYTES or len(reply["Items"]) == request.get("Limit"):
                reply["LastEvaluatedKey"] = item
                break
        self._count_reads({key: _read_units(size, request)}, len(reply["Items"]))
        return self._reply("Query", reply, len(reply["Items"]), size)

    def _from_table(self, request):
        values, forward = request["ExpressionAttributeValues"], request.get("ScanIndexForward", True)
        beyond = f"pk = :pk AND sk {'>' if forward else '<'} :after"
        _check_known(request["KeyConditionExpression"], "pk = :pk", beyond)
        after = request.get("ExclusiveStartKey", {}).get("sk") or values.get(":after")
        entries = self.items.in_order(values[":pk"]["S"], after and after["S"], forward)
        return values[":pk"]["S"], ((entry[SIZE], unpacked(entry)) for _, entry in entries)

    def _from_index(self, request):
        _check_known(request["KeyConditionExpression"], "lane = :lane AND due_at BETWEEN :since AND :until")
        values, last = request["ExpressionAttributeValues"], request.get("ExclusiveStartKey")
        lane, since, until = values[":lane"]["S"], float(values[":since"]["N"]), float(values[":until"]["N"])
        after = (float(last["due_at"]["N"]), last["sk"]["S"], last["pk"]["S"]) if last else (since,)
        due = takewhile(lambda each: each[0] <= until, self.items.in_lane(lane, after, self._timeline.time))
        return _INDEX + lane, (
            (index_bytes(pk, sk, lane), {"pk": {"S": pk}, "sk": {"S": sk}, "due_at": {"N": repr(due_at)}})
            for due_at, sk, pk in due
        )

    def _pages_of_scan(self, **request):
        """A page for each partition, which is more requests than DynamoDB would need."""
        for pk in list(self.items.partitions):
            self._arrive("Scan")
            entries = list(self.items.partitions.get(pk, {}).values())
            size = sum(entry[SIZE] for entry in entries)
            self._count_reads({pk: _read_units(size, request)}, len(entries))
            yield self._reply("Scan", {"Items": list(map(unpacked, entries))}, len(entries), size)

    def _count_reads(self, units, rows):
        process = self._timeline.process
        process.rows_read += rows
        for key, amount in units.items():
            process.usage.reads[kind_of(key)] += amount
            process.usage.billed["read units"] += amount
        self._admit(self.read_rate, units, READ_UNITS_A_KEY)

    def put_item(self, **request):
        self._write_one("PutItem", request)

    def delete_item(self, **request):
        self._write_one("DeleteItem", request)

    def _write_one(self, operation, request):
        self._arrive(operation)
        [reason] = self._write([request], 1)
        self._reply(operation, None)
        if reason != "None":
            raise refusal(f"{reason}Exception", operation)

    def transact_write_items(self, **request):
        writes = [each.get("Put") or each["Delete"] for each in request["TransactItems"]]
        self._timeline.process.usage.requests["TransactWriteItems"] += 1
        cpu, cpu_each = self._sdk_cpu["TransactWriteItems"]
        seconds, seconds_each = LATENCY["TransactWriteItems"]
        half = (seconds + len(writes) * seconds_each) / 2
        self._timeline.wait(half, cpu + len(writes) * cpu_each)
        reasons = self._write(writes, 2, locked_for=half)
        self._reply("TransactWriteItems", None)
        if set(reasons) != {"None"}:
            cancellations = [{"Code": reason} for reason in reasons]
            raise refusal("TransactionCanceledException", "Transact", CancellationReasons=cancellations)

    def _write(self, requests, factor, locked_for=0.0):
        """Gives the reason for which each was refused, or "None". A refused write is billed too."""
        timeline, items = self._timeline, self.items
        keys = [_key(each.get("Item") or each["Key"]) for each in requests]
        entries = [kept(each["Item"]) if "Item" in each else None for each in requests]
        if len(keys) > 100 or any(entry and entry[SIZE] > _ITEM_BYTES for entry in entries):
            raise refusal("ValidationException", "Write")
        units, index_units = self._write_units(keys, entries, factor)
        self._admit(self.write_rate, units | index_units, WRITE_UNITS_A_KEY)
        reasons = [self._objection(key, request) for key, request in zip(keys, requests, strict=True)]
        holds = set(reasons) == {"None"}
        for key, amount in (units | index_units if holds else units).items():
            timeline.process.usage.writes[kind_of(key)] += amount
            timeline.process.usage.billed["write units"] += amount
        if locked_for:
            locked = keys if holds else ()
            self._in_transaction.update(locked)
            timeline.wait_until(timeline.time + locked_for)
            self._in_transaction.difference_update(locked)
        for (pk, sk), entry, reason in zip(keys, entries, reasons, strict=True):
            if holds:
                items.set(pk, sk, entry, timeline.time)
            elif reason != "None":
                self.refused[f"{kind_of(pk)} {reason}"] += 1
        return reasons

    def _write_units(self, keys, entries, factor):
        """By key, of the table and of the index. A move in the index is a delete and a put."""
        units, index_units = {}, {}
        for (pk, sk), new in zip(keys, entries, strict=True):
            old = self.items.get(pk, sk)
            size = max(old[SIZE] if old else 1, new[SIZE] if new else 1)
            units[pk] = units.get(pk, 0) + factor * math.ceil(size / _WRITE_BYTES)
            before, after = old and old[PLACE], new and new[PLACE]
            if before != after:
                for lane, _ in filter(None, (before, after)):
                    index_units[_INDEX + lane] = index_units.get(_INDEX + lane, 0) + 1
        return units, index_units

    def _objection(self, key, request):
        if key in self._in_transaction:
            return "TransactionConflict"
        if (condition := request.get("ConditionExpression")) is None:
            return "None"
        old = self.items.get(*key)
        if condition == "attribute_not_exists(pk)":
            holds = old is None
        else:
            _check_known(condition, "etag = :etag")
            holds = old and unpacked(old)["etag"] == request["ExpressionAttributeValues"][":etag"]
        return "None" if holds else "ConditionalCheckFailed"

    def _admit(self, rate, units, limit):
        """A request for a key that has had its units waits for the next second."""
        timeline = self._timeline
        while full := [key for key in units if not rate.has_room(timeline.time, key, units[key], limit)]:
            self.throttled.update(full)
            timeline.wait_until(math.floor(timeline.time) + 1)
        for key, amount in units.items():
            rate.add(timeline.time, key, amount)


def _key(item):
    return item["pk"]["S"], item["sk"]["S"]


def _read_units(size, request):
    units = max(math.ceil(size / _READ_BYTES), 1)
    return units if request.get("ConsistentRead") else units / 2


def _check_known(expression, *known):
    if expression not in known:
        raise NotImplementedError(f"The simulated table does not know the expression {expression!r}.")
