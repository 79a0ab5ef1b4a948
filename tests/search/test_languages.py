import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.documents.document import Document
from sitefacts.search.languages import language_of
from sitefacts.search.terms import query_stems, query_terms, stems

GERMAN = "Die Dichtungen der Ventile werden jedes Jahr geprüft und bei Bedarf von uns ersetzt. "
POLISH = "Uszczelki zaworów są sprawdzane co roku i w razie potrzeby wymieniane przez nasz serwis. "
PARTS = "Pumps, valves, hoses, fittings, elbows, tees, nipples, unions, bushes, sockets, flanges. "


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (GERMAN, None, "german"),
        ("Ventile", "de-CH", "german"),
        ("Ventiler", "nb_NO", "norwegian"),
        (GERMAN * 3, "en-US", "german"),
        (
            "The seals of the valves are checked every year, and we replace them if need be. " * 3,
            "de",
            "english",
        ),
        ("Las válvulas se instalan con cinta.", None, "spanish"),
        ("Клапаны устанавливаются на трубу.", None, "russian"),
        (POLISH * 3, None, "english"),
        (PARTS * 30, None, "english"),
        ("Order V-22", None, "english"),
        ("12 345", "x-unknown", "english"),
        ("最大トルクは四十です。", "ja", "english"),
    ],
)
def test_a_document_gets_the_stemmer_of_its_language(text, declared, language):
    assert language_of(Document("", text, language=declared)) == language


@pytest.mark.parametrize(
    ("language", "written", "typed"),
    [
        ("german", "Häusern", "Haus"),
        ("french", "chevaux", "cheval"),
        ("french", "sécurité", "securite"),
        ("french", "re\u0301gle\u0301es", "régler"),
        ("spanish", "instalaciones", "instalación"),
        ("russian", "клапанами", "клапан"),
        ("turkish", "vanalar", "vana"),
        ("english", "밸브를", "밸브"),
    ],
)
def test_forms_of_a_word_share_a_stem(language, written, typed):
    assert set(stems(written, language)) & set(query_terms(typed, [language]))


def test_a_querys_stop_words_count_in_no_language():
    assert query_stems("Wie ist die Dichtung?", ["english", "german"])["english"] == ["dichtung"]
    assert "die" in query_stems("thread die", ["english", "german"])["english"]


@given(st.text(), st.sampled_from(["english", "french", "arabic", "turkish"]))
def test_no_stem_holds_a_space_at_which_the_index_would_split_it(text, language):
    assert not any(" " in stem for stem in stems(text, language))


def test_each_document_is_found_by_other_forms_of_its_words(local):
    local.add(
        {
            "de": "# Pflege\nDie Dichtungen in den Häusern werden jedes Jahr geprüft.",
            "fr": "# Entretien\nLes chevaux sont nourris dans les prés.",
            "en": "# Care\nThe valves are tightened every year.",
            "ja": "京都の工場で作ります。",
            "scattered": "東の都。京の都。",
        }
    )
    for query, source in [("Haus", "de"), ("cheval", "fr"), ("tightening", "en"), ("京都", "ja")]:
        assert local.found(query)[0] == source, query
    assert local.ask("Wann wird die Dichtung im Haus geprüft?").claims[0].source_id == "de"
