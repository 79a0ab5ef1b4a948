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
_REFUSALS = (400, 413, 422)
# Services agree on neither the status nor a code for these, so their wording counts.
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance|insufficient (balance|credits|funds)", re.IGNORECASE
)
_BAD_KEY = re.compile(r"api.key.{0,5}(not valid|invalid)|(invalid|incorrect).api.key", re.IGNORECASE)
_TOO_LONG = re.compile(r"context|too (long|large|many)|exceed", re.IGNORECASE)
_BAD_SETTING = re.compile(
    r"(unsupported|unrecognized|unknown) (request )?(parameter|argument|field|value|model)|invalid model"
    r"|model.{0,80}(not found|does not exist|is invalid)|not a valid model|no models? loaded",
    re.IGNORECASE,
)
_NO_JSON_MODE = re.compile(r"response.format|json.object|json mode", re.IGNORECASE)

# A server that cuts a prompt says so only by counting fewer tokens.
_SMALLEST_WINDOW = 512
_USUAL_WINDOWS = [_SMALLEST_WINDOW << doublings for doublings in range(10)]
_WINDOW_SLACK = 8  # Ollama keeps a few tokens more or less than its window, or than half of it
_MOST_CHARS_A_TOKEN = 6
_PADDING_WORDS = 64

MODEL_KEY = "SITEFACTS_MODEL_API_KEY"


class _Part(Wire):
    type: str = "text"
    text: str = ""


class _Message(Wire):
    content: str | list[_Part] = ""  # a refusal has none

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "".join(part.text for part in self.content if part.type == "text")


class _Choice(Wire):
    message: _Message
    finish_reason: str = "stop"


class _Usage(Wire):
    prompt_tokens: int = 0


class _Completion(Wire):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage = _Usage.model_construct()


class _Chat(Api):
    name = "model"
    title = "The model service"
    key_variable = MODEL_KEY
    base_url_variable = "base_url under [model]"
    default_base_url = "https://api.example.com/v1"  # only shown: the settings always name one
    key_header = ("Authorization", "Bearer ")

    def __init__(self, settings: ModelSettings, key: str, timeout: float) -> None:
        super().__init__(key, settings.base_url)
        self._options = settings.options
        self._deadline = Deadline(timeout)

    def complete(self, request: dict[str, Any]) -> str:
        answer = self._post(request)
        if self._lacks_json_mode(request, answer):  # the prompt asks for JSON too
            request = request | {"response_format": None}
            answer = self._post(request)
        if answer.status != 200:
            raise self._fault(answer)
        completion = self.read(_Completion, answer.body)
        choice, tokens = completion.choices[0], completion.usage.prompt_tokens
        if _looks_cut(request, tokens) and self._reads_no_more(request, tokens):
            advice = "Give the model a longer context; in Ollama, set OLLAMA_CONTEXT_LENGTH."
            raise SourceFault(
                "model_cut_short", f"The model read only {tokens:,} tokens of its prompt. {advice}"
            )
        if choice.finish_reason == "length":
            advice = "Give the model a longer context, or raise max_tokens in options under [model]."
            raise SourceFault("model_cut_short", f"The model's reply was cut off. {advice}")
        if choice.finish_reason == "content_filter":
            raise SourceFault("model_refused", f"{self.title}'s content filter stopped the reply.")
        if len(choice.message.text) > MAX_ANSWER_CHARS:
            raise self.bad_reply(f"it is longer than {MAX_ANSWER_CHARS:,} characters")
        return choice.message.text.encode(errors="replace").decode()

    def _post(self, request: dict[str, Any]) -> Answer:
        return self.send("POST", "/chat/completions", self._deadline, json=request)

    def _lacks_json_mode(self, request: dict[str, Any], answer: Answer) -> bool:
        is_ours = "response_format" in request and "response_format" not in self._options
        return is_ours and answer.status in _REFUSALS and bool(_NO_JSON_MODE.search(_words(answer)))

    def _reads_no_more(self, request: dict[str, Any], tokens: int) -> bool:
        """Ask again with a longer prompt. Only a server that cuts prompts counts the same."""
        *earlier, last = request["messages"]
        padded = last | {"content": last["content"] + " more" * _PADDING_WORDS}
        limit = "max_completion_tokens" if "max_completion_tokens" in request else "max_tokens"
        answer = self._post(request | {"messages": [*earlier, padded], limit: 1})
        if answer.status in _REFUSALS:
            return False
        if answer.status != 200:
            raise self._fault(answer)
        return abs(self.read(_Completion, answer.body).usage.prompt_tokens - tokens) <= _WINDOW_SLACK

    def _fault(self, answer: Answer) -> Exception:
        status, words = answer.status, _words(answer)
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
        refusal = f"{self.title} refused the request (HTTP {status}): {quoted(words)}"
        if self._blames_settings(words):
            return ProviderFault(self.name, "provider_misconfigured", f"Check [model]. {refusal}")
        return SourceFault("model_refused", refusal)

    def _blames_settings(self, words: str) -> bool:
        """Whether every other request would be refused too."""
        names_option = any(re.search(rf"\b{re.escape(name)}\b", words) for name in self._options)
        return (names_option or bool(_BAD_SETTING.search(words))) and not _TOO_LONG.search(words)


def _words(answer: Answer) -> str:
    return answer.body[:2000].decode(errors="replace")


def _looks_cut(request: dict[str, Any], tokens: int) -> bool:
    """Whether the count is that of a full window, or less than the prompt is likely to have."""
    prompt = " ".join(message["content"] for message in request["messages"])
    fewest = max(len(re.findall(r"\w+", prompt)), len(prompt) // _MOST_CHARS_A_TOKEN)
    fills_window = any(abs(tokens - window) <= _WINDOW_SLACK for window in _USUAL_WINDOWS)
    return fills_window or _SMALLEST_WINDOW <= tokens < fewest


def ask_model(
    settings: ModelSettings, request: dict[str, Any], *, api_key: str | None, timeout: float
) -> str:
    """The text of the model's reply. `request` is a chat request, and need not name the model.

    Raises ProviderFault if no call can work for now, and SourceFault if this one did not.
    """
    with _Chat(settings, api_key or _NO_KEY, timeout) as chat:
        return chat.complete({"model": settings.name, **settings.options, **request})
