"""Requests and replies of API Gateway's HTTP API."""

import base64
from typing import Any

import msgspec

Event = dict[str, Any]


def raw_body(event: Event) -> bytes:
    body = event.get("body") or ""
    return base64.b64decode(body) if event.get("isBase64Encoded") else body.encode()


def reply(status: int, content: object) -> Event:
    body = msgspec.json.encode(content).decode()
    return {"statusCode": status, "headers": {"Content-Type": "application/json"}, "body": body}
