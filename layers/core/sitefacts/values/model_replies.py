"""The JSON object in a model's reply."""

import json
import re
from typing import Any

_REASONING = "think|thinking|thought|reasoning"
_OPENS_REASONING = re.compile(rf"\s*[<\[](?:{_REASONING})[>\]]", re.IGNORECASE)
_CLOSES_REASONING = re.compile(rf"[<\[]/(?:{_REASONING})[>\]]", re.IGNORECASE)
_OPENS_ANSWER = re.compile(r"\s*(?:```\w*\s*)?\{")


def reply_object(reply: str) -> dict[str, Any]:
    """Empty if there is none. Models put their reasoning before it, and a code fence or words around it."""
    text = _after_reasoning(reply)
    try:
        found: dict[str, Any] = json.loads(text[text.index("{") : text.rindex("}") + 1])
        json.dumps(found, allow_nan=False, ensure_ascii=False).encode()  # what cannot be stored is broken
    except (ValueError, RecursionError):
        return {}
    return found


def _after_reasoning(reply: str) -> str:
    """The opening tag may be missing, since some servers put it in the prompt. An answer may quote a tag."""
    start = 0
    while not _OPENS_ANSWER.match(reply, start) and (closing := _CLOSES_REASONING.search(reply, start)):
        start = closing.end()
    return "" if _OPENS_REASONING.match(reply, start) else reply[start:]
