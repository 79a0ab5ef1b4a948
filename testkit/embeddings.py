"""An OpenAI-compatible embeddings endpoint on loopback, whose vectors count words."""

import re
import zlib

from testkit.web import Reply, Site

SYNONYMS = {"automobile": "car", "faucet": "tap"}  # all the meaning that this model knows


class Embeddings(Site):
    """Set `[embedding] base_url` to `base_url`. A model's name may end in its dimensions, as "words-64"."""

    def __init__(self):
        super().__init__()
        self.base_url = self.url("/v1")
        self.texts: list[str] = []
        self.refuses = None  # a word: a request that holds it gets a 400
        self.handle("/v1/embeddings", self._embed)

    def settings(self, model="words-256"):
        return {"model": model, "base_url": self.base_url}

    def _embed(self, request):
        asked = request.json()
        if self.refuses and any(self.refuses in text for text in asked["input"]):
            return Reply.json({"error": {"message": f"No, {request.headers['Authorization']}"}}, 400)
        self.texts += asked["input"]
        dimensions = int(asked["model"].rpartition("-")[2])
        rows = [
            {"index": at, "embedding": vector(text, dimensions)} for at, text in enumerate(asked["input"])
        ]
        return Reply.json({"data": rows[::-1]})  # their order is not promised


def vector(text, dimensions):
    counts = [0.01] * dimensions
    for word in re.findall(r"[^\W\d]{3,}", text.lower()):
        if word not in ("the", "and", "what", "how"):
            counts[zlib.crc32(SYNONYMS.get(word, word).encode()) % dimensions] += 1
    return counts
