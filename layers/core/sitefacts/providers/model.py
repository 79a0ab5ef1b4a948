"""Any OpenAI-compatible chat endpoint."""

import re
from typing import Any

from pydantic import Field

from sitefacts.domain.retrieval import ProviderFault, SourceFault
from sitefacts.fetch.deadlines import Deadline, retry_after_seconds
from sitefacts.providers.api import Answer, Api, quoted
from sitefacts.providers.wire import Wire
from sitefacts.settings.rules import ModelSettings

MAX_ANSWER_CHARS = 2**20

_NO_KEY = "none"  # servers on one's own machine take any key
_PAUSE_SECONDS = 10.0
# Services agree on neither the status nor a code for these, so their wording counts.
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance|insufficient (balance|credits|funds)", re.IGNORECASE
)
_BAD_KEY = re.compile(r"api.key.{0,5}(not valid|invalid)|(invalid|incorrect).api.key", re.IGNORECASE)
MODEL_KEY = "SITEFACTS_MODEL_API_KEY"


class _Message(Wire):
    content: str | None = None  # None is a refusal


class _Choice(Wire):
    message: _Message


class _Completion(Wire):
    choices: list[_Choice] = Field(min_length=1)


class _Chat(Api):
    name = "model"
    title = "The model service"
    key_variable = "SITEFACTS_MODEL_API_KEY"
    base_url_variable = "base_url under [model]"
    default_base_url = "https://api.example.com/v1"  # only shown: the settings always name one
    key_header = ("Authorization", "Bearer ")

    def complete(self, request: dict[str, Any], timeout: float) -> str:
        answer = self.send("POST", "/chat/completions", Deadline(timeout), json=request)
        if answer.status != 200:
            raise self._fault(answer)
        content = self.read(_Completion, answer.body).choices[0].message.content or ""
        if len(content) > MAX_ANSWER_CHARS:
            raise self.bad_reply(f"it is longer than {MAX_ANSWER_CHARS:,} characters")
        return content.encode(errors="replace").decode()

    def _fault(self, answer: Answer) -> Exception:
        status, words = answer.status, answer.body[:2000].decode(errors="replace")
        if status == 408 or status >= 500:
            return self.bad_reply(f"HTTP {status}")
        self.check_account(402 if _NO_CREDIT.search(words) else 401 if _BAD_KEY.search(words) else 0, answer)
        if status == 429:
            asked = retry_after_seconds(answer.headers.get("retry-after"))
            pause = _PAUSE_SECONDS if asked is None else asked
            return ProviderFault(
                self.name,
                "provider_rate_limited",
                f"{self.title} is limiting our requests.",
                retry_after=pause,
            )
        self.check_account(status, answer)
        if status in (404, 405):
            message = f"{self.title} has no such path or model. Check base_url and name under [model]."
            return ProviderFault(self.name, "provider_misconfigured", message)
        return SourceFault(
            "model_refused", f"{self.title} refused the request (HTTP {status}): {quoted(words)}"
        )


def ask_model(
    settings: ModelSettings, request: dict[str, Any], *, api_key: str | None, timeout: float
) -> str:
    """The text of the model's reply. `request` is a chat request, and need not name the model.

    Raises ProviderFault if no call can work for now, and SourceFault if this one did not.
    """
    with _Chat(api_key or _NO_KEY, settings.base_url) as chat:
        return chat.complete({"model": settings.name, **settings.options, **request}, timeout)
