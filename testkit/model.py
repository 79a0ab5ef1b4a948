"""An OpenAI-compatible chat endpoint on loopback, as honest or as unreliable as a test needs."""

import json
import re

from testkit.web import Reply, Site


class Model(Site):
    """`reply` is text, a JSON value, or a function of the user's message that gives either."""

    def __init__(self, reply="{}", *, key=None):
        super().__init__()
        self.reply = reply
        self.key = key
        self.faults: list[Reply] = []  # served first, one for each request
        self.window = None  # in tokens. As Ollama does, it cuts a longer prompt and does not say so
        self.finish_reason = "stop"
        self.takes_json_object = True  # LM Studio does not
        self.base_url = self.url("/v1")
        self.handle("/v1/chat/completions", self._complete)

    def throttle(self, seconds=1):
        self.faults.append(failure(429, "Rate limit reached", headers={"Retry-After": str(seconds)}))

    def _complete(self, request):
        given = request.headers.get("Authorization", "")
        if self.key and given != f"Bearer {self.key}":
            return failure(401, f"Incorrect API key provided: {given}", "invalid_api_key")
        if self.faults:
            return self.faults.pop(0)
        asked = request.json()
        if asked.get("response_format") == {"type": "json_object"} and not self.takes_json_object:
            return Reply.json({"error": "'response_format.type' must be 'json_schema' or 'text'"}, 400)
        tokens = sum(len(re.findall(r"\w+|\S", each["content"])) for each in asked["messages"])
        if asked.get("max_tokens") == 1:
            reply = "{"
        else:
            reply = self.reply(asked["messages"][-1]["content"]) if callable(self.reply) else self.reply
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
        return Reply.json(
            {
                "object": "chat.completion",
                "choices": [{"index": 0, "message": message, "finish_reason": self.finish_reason}],
                "usage": {"prompt_tokens": min(tokens, self.window or tokens)},
            }
        )


def failure(status, message, code=None, headers=None):
    return Reply.json({"error": {"message": message, "code": code}}, status, headers)


def copying(**patterns):
    """A mapper that believes all that it reads: a field is its pattern's last match, quoted with its line."""

    def reply(message):
        task = json.loads(message)
        answer = {name: {"value": None, "quotes": []} for name in task["fields"]}
        for line in task["page"].splitlines():
            for name, pattern in patterns.items():
                if found := re.search(pattern, line):
                    answer[name] = {"value": found[1], "quotes": [line]}
        return answer

    return reply
