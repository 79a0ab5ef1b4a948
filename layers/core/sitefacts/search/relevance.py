"""Whether retrieved passages bear on a question at all, and which of their sentences do most."""

import math
import re
from typing import NamedTuple

from sitefacts.documents.markdown import TABLE_HEADER, plain_text, statement
from sitefacts.search.answers import Sentence
from sitefacts.search.chunks import sentences
from sitefacts.search.codes import passage_codes, query_codes
from sitefacts.search.embedder import Vectors
from sitefacts.search.embeddings import embed_passages
from sitefacts.search.index import Identity, Passage
from sitefacts.search.index_reader import Match
from sitefacts.search.terms import stems

_COVERAGE_WEIGHT = 0.42
_JUDGED = 5  # passages
_MOST_SENTENCES = 3
_NEARLY_AS_GOOD = 0.75


class Question(NamedTuple):
    text: str
    vector: Vectors
    rarities: dict[str, dict[str, float]]  # of its stems, by language

    def support(self, text: str, language: str, similarity: float) -> float:
        """Closeness in meaning, plus the share of the question's telling words that the text has."""
        held, rarities = set(stems(text, language)), self.rarities[language]
        covered = sum(rarity for word, rarity in rarities.items() if word in held)
        return similarity + _COVERAGE_WEIGHT * covered / (sum(rarities.values()) or 1)


def why_unknown(question: Question, matches: list[Match], chunks: int) -> str | None:
    """The reason to answer "unknown", if there is one. `chunks` is how many the caller may see."""
    if not matches:
        return "nothing_found"
    # Among few chunks, none comes close to a question by chance, so less will do.
    needed = min(0.37 + 0.025 * math.log(chunks), 0.53)
    supports = (
        question.support(_whole(passage), passage.language, similarity)
        for passage, _, similarity in matches[:_JUDGED]
    )
    if max(supports) < needed:
        return "weak_evidence"
    # What is said of V-22 is close to a question about V-99, and is no answer to it.
    held = {code for match in matches for code in passage_codes(_whole(match.passage))}
    missing = [code for code in query_codes(question.text) if code not in held and code[0].isalpha()]
    offered = passage_codes(_whole(matches[0].passage))
    return "code_not_found" if set(map(_family, missing)) & set(map(_family, offered)) else None


def best_sentences(question: Question, matches: list[Match], identity: Identity) -> list[Sentence]:
    """The sentences that bear most on the question, best first."""
    asked = set(query_codes(question.text))
    on_subject = [match for match in matches if asked & passage_codes(_whole(match.passage))] or matches
    origins: dict[str, Match] = {}
    for match in on_subject[:_JUDGED]:
        for sentence in _statements(match.passage.text):
            origins.setdefault(sentence, match)
    texts = {sentence: statement(sentence, match.passage.text) for sentence, match in origins.items()}
    similarities = identity.closeness(embed_passages(identity.settings, [*texts.values()]) @ question.vector)
    scores = {
        sentence: question.support(text, match.passage.language, float(similarity))
        + match.score
        + bool(asked & passage_codes(text)) / 2
        for (sentence, match), text, similarity in zip(
            origins.items(), texts.values(), similarities, strict=True
        )
    }
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_SENTENCES]
    good = [sentence for sentence in best if scores[sentence] >= scores[best[0]] * _NEARLY_AS_GOOD]
    return [Sentence(texts[each], each, origins[each].passage.chunk_id) for each in good]


def _statements(text: str) -> list[str]:
    """Headings and questions resemble a question more than its answer does, so they are a last resort."""
    blocks = re.split(r"(?m)^#{1,6} .*$", TABLE_HEADER.sub("", text))
    found = [
        sentence for block in blocks for sentence in sentences(block) if re.search(r"\w.*\s.*\w", sentence)
    ]
    return [sentence for sentence in found if not sentence.rstrip("*").endswith("?")] or found or [text]


def _whole(passage: Passage) -> str:
    return "\n".join((passage.title, *passage.headings, plain_text(passage.text)))


def _family(code: str) -> str:
    return re.sub(r"\d+", "0", code)
