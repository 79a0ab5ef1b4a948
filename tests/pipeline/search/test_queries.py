import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sitefacts.demo.pdf import write_pdf
from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.removal.remove import remove
from sitefacts.pipeline.search.queries import chunks
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.harness import Rig
from tests.pipeline.search.library import RETURNS, SALARIES, TORQUE, Library


def test_a_hit_cites_the_true_page_of_a_pdf(library):
    library.add(
        {"manual": write_pdf("V-22 manual", ["# Safety\nDrain the pipe.", TORQUE]), "returns": RETURNS}
    )
    hit = library.search("maximum torque")[0]
    assert (hit.source_id, hit.title, hit.heading, hit.page) == ("manual", "V-22 manual", "Fitting", 2)
    assert hit.url == library.spec("manual").url + "#page=2"
    assert "40 Nm" in hit.text
    assert not hit.stale
    assert hit.retrieved_at == library.rig.record("manual")["provenance"]["retrieved_at"]


def test_a_file_opens_by_its_open_url_or_else_its_own(local, tmp_path):
    file = tmp_path / "my notes.md"
    file.write_text(TORQUE)
    local.rig.run([Spec("a", file=str(file)), Spec("b", file=str(file), open_url="https://wiki.test/b")])
    local.index()
    assert {hit.url for hit in local.search("torque")} == {file.as_uri(), "https://wiki.test/b"}


def test_a_product_page_gives_a_record_and_its_text(local):
    local.configure({"schema": "product"})
    local.add({"valve": product_page(extra="<p>The lever is made of stainless steel.</p>")})
    assert local.rig.record("valve")["data"]["price"] == "89.00"
    assert "stainless steel" in local.search("lever")[0].text


def test_meaning_finds_what_keywords_miss(local):
    local.add({"returns": RETURNS, "car": "Wash the car weekly.", "torque": TORQUE})
    assert local.found("automobile")[0] == "car"


def test_a_code_is_found_exactly_among_its_neighbours(local):
    codes = ["V-22", "V-220", "V-22-B", "22-V", "E4012", "AB-1-23", "AB-12-3", "max_wal_size", "wal_max_size"]
    filler = "This long list names spare seals, nuts and washers for the workshop."
    local.add({"parts": "\n".join(f"# Part\n{filler} Order {code}." for code in codes)})
    local.add({"decoy": "V 22. E 4012. AB 1 23. The max wal size."})
    for query, code in [*zip(codes, codes, strict=True), ("v22", "V-22"), ("what is e‑4012?", "E4012")]:
        assert local.search(query)[0].text.endswith(f" {code}."), query


def test_text_without_spaces_is_found(local):
    local.add({"japanese": "最大トルクは四十です。", "other": "返品は三十日以内です。"})
    assert local.found("トルク")[0] == "japanese"


def test_contents_pages_and_repeats_of_one_page_give_way(local):
    contents = "\n".join(f"Valve torque {name} . . . . . . . . 2" for name in ("limits", "tables", "tools"))
    local.add({"manual": write_pdf("Manual", [contents, "\n".join([TORQUE] * 6), TORQUE + " Then rest."])})
    pages = [hit.page for hit in local.search("valve torque", limit=3)]
    assert pages == [2, 3, 2]


def test_any_query_is_only_words(local):
    local.add({"returns": RETURNS})
    local.add({"salaries": SALARIES}, groups=("board",))
    syntax = [
        '"',
        "(",
        "*",
        "group::board",
        " OR ",
        "source:salaries",
        "-",
        "\\",
        "\0",
        "\ud800",
        "salary",
        "[a TO",
    ]

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(syntax), min_size=1).map("".join))
    def check(query):
        assert local.found(query) == ["returns"]

    check()


@pytest.mark.parametrize(("query", "limit"), [(" ", 10), ("x" * 2001, 10), ("a", 0), ("a", 1001)])
def test_a_bad_query_is_refused(local, query, limit):
    with pytest.raises(BadInput):
        local.search(query, limit=limit)


def test_search_says_how_to_turn_it_on(local):
    assert local.search("anything") == []
    local.configure({"search": False})
    with pytest.raises(BadInput, match="search = true"):
        local.search("anything")


def test_groups_filter_before_ranking(local):
    local.add(
        {"secret": "\n".join(f"# Pay {n}\nSalary of the director." for n in range(450))}, groups=("board",)
    )
    local.add({"star": SALARIES}, groups=("*",))
    local.add({"public": "Jobs are listed here."})
    assert local.found("director salary", limit=1) == ["public"]
    assert local.found("director salary", groups=["b", "", "Board"]) == ["public"]
    assert local.found("director salary", groups=["sales", "board"], limit=1) == ["secret"]


def test_restricted_sources_cannot_crowd_out_a_visible_one(local, tmp_path):
    file = tmp_path / "pay.md"
    file.write_text(SALARIES)
    local.rig.run([Spec(f"pay{n}", file=str(file), groups=("board",)) for n in range(12)])
    local.add({"public": "Jobs are listed here."})
    assert local.found("director salary", limit=1) == ["public"]


def test_a_narrower_rule_holds_at_once_and_a_wider_one_embeds_nothing(library):
    library.add({"salaries": SALARIES, "returns": RETURNS})
    library.rig.start([library.spec("salaries", groups=("board",))])
    assert library.found("director salary", limit=1) == ["returns"]
    assert library.ask("What salary does the director earn?").status == "unknown"
    library.index()
    assert library.found("director salary", groups=["board"])[0] == "salaries"

    library.model.texts.clear()
    library.rig.start([library.spec("salaries")])
    library.index()
    assert library.model.texts == []
    assert library.found("director salary")[0] == "salaries"


def test_one_dataset_never_sees_anothers_documents(library):
    other = Library(Rig(library.store, "other"), library.site, library.model)
    library.add({"page": RETURNS})
    other.add({"page": SALARIES})
    assert [hit.title for hit in library.search("director salary")] == ["Returns"]
    assert [hit.title for hit in other.search("return an order")] == ["Salaries"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("Down", 503),
        ("Gone", 404),
        (CHALLENGE_PAGE, 200),
        ("", 200),
        ("# Fitting\nLoading…", 200),
        (b"%PDF-1.4\nbroken", 200),
    ],
    ids=["error", "gone", "challenge", "empty", "placeholder", "corrupt"],
)
def test_a_failed_source_keeps_its_chunks_and_they_say_stale(local, body, status):
    local.add({"torque": f"{TORQUE} Check both joints for leaks."})
    good = local.search("torque")
    local.serve("torque", body, status)
    local.rig.run(refresh=True)
    local.index()
    assert local.search("torque") == [hit.model_copy(update={"stale": True}) for hit in good]


def test_old_text_cites_its_own_url_and_time(local):
    local.add({"page": TORQUE})
    before = local.search("torque")[0]
    local.rig.run([Spec("page", local.site.url("/moved"))])
    assert local.search("torque")[0].url == before.url
    local.fetch({"page": RETURNS})
    assert local.search("torque") == [before.model_copy(update={"stale": True})]


def test_a_removal_holds_before_the_index_has_seen_it(library):
    library.add({"torque": TORQUE, "returns": RETURNS})
    remove(library.store, library.name, ["torque"])
    assert library.found("torque") == ["returns"]
    assert [chunk["source_id"] for chunk in chunks(library.store, library.name)] == ["returns"]


def test_chunks_are_exported_with_their_groups_and_vectors(local):
    local.add({"salaries": SALARIES}, groups=("board",))
    [chunk] = chunks(local.store, local.name, vectors=True)
    assert chunk["chunk_id"] == local.search("salary", groups="board")[0].chunk_id
    assert (chunk["groups"], chunk["text"], chunk["model"]) == (["board"], SALARIES, "words-256")
    assert sum(value**2 for value in chunk["vector"]) == pytest.approx(1, abs=0.02)


def test_a_read_only_store_is_searched_without_a_write(local, monkeypatch):
    local.add({"returns": "# Returns\n\nParcels may be sent back within thirty days."})
    folder = local.store.blobs.root / "index"
    for lock in folder.rglob(".tantivy*.lock"):
        lock.unlink()
    before = set(folder.rglob("*"))
    monkeypatch.setattr("os.access", lambda *_: False)
    assert local.found("parcels".ljust(2000, "?"), limit=1000) == ["returns"]
    assert set(folder.rglob("*")) == before
