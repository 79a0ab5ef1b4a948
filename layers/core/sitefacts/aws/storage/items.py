"""How a row is kept as a DynamoDB item."""

import hashlib
import math
import zlib
from typing import Any

from sitefacts.aws.storage.packing import pack, unpack
from sitefacts.storage.keys import is_wide, is_wide_lane, partition_of
from sitefacts.storage.protocols import ANYTHING, WIDE, Key, Put, Row

Item = dict[str, Any]

# Each takes 1,000 writes a second, and DynamoDB splits a busy one further by sort key. A listing costs a
# query for each, so more would only slow every tick. The number is part of the store's format.
SHARDS = 4

_PLAIN_BYTES = 200  # a shorter value gains too little by packing


def partitions(pk: str) -> list[str]:
    return [f"{pk[:-1]}{shard}" for shard in range(SHARDS)] if pk.endswith(WIDE) else [pk]


def lanes(lane: str) -> list[str]:
    """The keys of the index that hold a lane. A row may stand under any, and moves when it is written."""
    return [lane, *(f"{lane}#{shard}" for shard in range(1, SHARDS))] if is_wide_lane(lane) else [lane]


def can_exist(key: Key) -> bool:
    """DynamoDB refuses even to look for a key that it could not hold, such as a mistyped id can make."""
    return 0 < len(key.sk.encode()) <= 1024 and len(key.pk.encode()) <= 2048


def item_key(key: Key) -> Item:
    return {"pk": {"S": _shard(partitions(key.pk), key.sk)}, "sk": {"S": key.sk}}


def _shard(shards: list[str], sk: str) -> str:
    return shards[int.from_bytes(hashlib.sha256(sk.encode()).digest()[:4]) % len(shards)]


def to_item(put: Put) -> Item:
    item = item_key(put.key) | {"etag": {"S": put.etag}}
    if len(put.value) > _PLAIN_BYTES and len(packed := pack(put.value)) < len(put.value):
        item["zlib"] = {"B": packed}
    else:
        item["json"] = {"B": put.value}
    if put.key.pk.endswith(WIDE) and not is_wide(partition_of(put.key.pk)):
        item["wide"] = {"BOOL": True}  # a source's id ends so, which the shard's key no longer shows
    if put.tag is not None:
        item["tag"] = {"S": put.tag}
    if put.lane is not None and put.due_at is not None:
        item |= {"lane": {"S": _shard(lanes(put.lane), put.key.sk)}, "due_at": {"N": repr(put.due_at)}}
    if put.expires_at is not None:
        item["expires_at"] = {"N": str(math.ceil(put.expires_at))}
    return item


def to_row(item: Item) -> Row:
    try:
        value = item["json"]["B"] if "json" in item else unpack(item["zlib"]["B"])
    except zlib.error:
        value = item["zlib"]["B"]  # whoever decodes it names the row as damaged
    return Row(item["sk"]["S"], item["etag"]["S"], value)


def to_put(item: Item) -> Put:
    pk, row = item["pk"]["S"], to_row(item)
    if "wide" in item or is_wide(partition_of(pk)):
        pk = pk.rpartition("#")[0] + WIDE
    tag, lane = (item[name]["S"] if name in item else None for name in ("tag", "lane"))
    if lane and is_wide_lane(lane):
        lane = "#".join(lane.split("#")[:2])
    due_at, expires_at = (
        float(item[name]["N"]) if name in item else None for name in ("due_at", "expires_at")
    )
    return Put(Key(pk, row.sk), ANYTHING, row.etag, row.value, tag, lane, due_at, expires_at)
