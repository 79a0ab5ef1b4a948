import random
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.documents.document import Document
from sitefacts.documents.markdown import find_headings
from sitefacts.search.chunks import split_document


def count_tokens(text):
    return len(re.findall(r"\w{1,4}|\S", text))


def split(markdown, window=256, source="a", **parts):
    return split_document(
        source, Document("Guide", markdown, find_headings(markdown), **parts), count_tokens, window
    )


def prose(sentences):
    words = random.Random(1).choices(["valve", "seal", "pump", "brass", "turns", "holds"], k=sentences * 9)
    return [f"Number {n} {' '.join(words[n * 9 : n * 9 + 9])}." for n in range(sentences)]


PIECES = [
    "word ",
    "x" * 300,
    ". ",
    "\n",
    "\n\n",
    "\n# Head\n",
    "\n## Sub\n",
    "```",
    "| a |",
    "語" * 90,
    "[a](b)",
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.sampled_from([64, 256]))
def test_chunks_fit_the_model_and_hold_every_word_once(markdown, window):
    chunks = split(markdown, window)
    assert all(markdown[chunk.start : chunk.end] == chunk.text for chunk in chunks)
    assert all(count_tokens(chunk.embedded_text) <= window for chunk in chunks)
    assert re.sub(r"\W", "", "".join(chunk.text for chunk in chunks)) == re.sub(r"\W", "", markdown)
    assert len({chunk.id for chunk in chunks}) == len(chunks)


def test_chunks_follow_headings_and_sentences():
    chunks = split(f"# Valves\n## Fitting\n{' '.join(prose(40))}\n## Faults\nFlush it.\n# Pumps\nPrime it.")
    assert all(chunk.text.endswith(".") for chunk in chunks)
    assert chunks[0].text.startswith("# Valves\n## Fitting\nNumber 0")
    assert [chunk.headings for chunk in chunks[-3:]] == [
        ("Valves", "Fitting"),
        ("Valves", "Faults"),
        ("Pumps",),
    ]


def test_no_chunk_crosses_a_page():
    chunks = split("One half\n\nof a sentence.", first_page=7, page_offsets=[0, 10])
    assert [(chunk.page, chunk.text) for chunk in chunks] == [(7, "One half"), (8, "of a sentence.")]


@settings(max_examples=25)
@given(st.integers(0, 300))
def test_an_inserted_sentence_changes_only_the_chunks_near_it(place):
    sentences = prose(300)
    before = split(" ".join(sentences))
    after = split(
        " ".join([*sentences[:place], "A new sentence says something else here.", *sentences[place:]])
    )
    assert len(before) > 30
    assert 1 <= len({chunk.id for chunk in after} - {chunk.id for chunk in before}) <= 4


def test_the_same_text_in_two_sources_has_two_ids():
    assert split("Words.", source="a")[0].id != split("Words.", source="b")[0].id
