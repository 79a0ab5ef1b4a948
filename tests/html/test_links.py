import json

import pytest

from sitefacts.documents.reader import read_document
from sitefacts.extraction.audit import recheck
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from tests.extraction.pages import MODEL, TEXT, URL, page, recipe

LINK = TEXT | {"format": "uri"}


@pytest.mark.parametrize(
    ("base", "wanted"),
    [
        ("https://files.example/docs/", "https://files.example/docs/a.pdf"),
        ("/docs/", "https://site.example/docs/a.pdf"),
        ("javascript:go()", "https://site.example/items/a.pdf"),
        ("http://[bad", "https://site.example/items/a.pdf"),
    ],
)
def test_every_reader_starts_a_link_from_the_base(base, wanted):
    head = f'<base href="{base}"><link rel=canonical href=a.pdf>'
    body = page("<h1>Valve</h1><p>See <a href=a.pdf>the sheet</a>.</p>", head=head)
    ruled = recipe({"sheet": LINK}, fields={"sheet": "a"})
    result = extract(body, URL, recipe=ruled)
    assert result.data == {"sheet": wanted}
    assert result.canonical_url == wanted
    assert recheck(Page(body, URL), result.data, result.evidence, ruled) == {"sheet": True}

    answer = json.dumps({"sheet": {"value": wanted, "quotes": [wanted]}})
    mapped = recipe({"sheet": LINK}, mapper="model", model=MODEL)
    assert extract(body, URL, recipe=mapped, answer=answer).outcome == "accepted"
    assert f"[the sheet]({wanted})" in read_document(Page(body, URL, "text/html")).markdown
