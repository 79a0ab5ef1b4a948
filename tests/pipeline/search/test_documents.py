import io
import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.export.exporting import Export
from sitefacts.pipeline.search.queries import chunks
from sitefacts.pipeline.search.texts import documents
from tests.documents.office_files import pptx, xlsx
from tests.documents.test_markdown_files import PIECES


def add_file(library, path, body, **columns):
    path.write_bytes(body)
    outcomes = library.rig.run([Spec(path.name, file=str(path), **columns)], refresh=True)
    library.index()
    return outcomes


def test_a_citation_names_its_slide_or_sheet(local, tmp_path):
    add_file(local, tmp_path / "talk.pptx", pptx("Welcome to all", "The maximum torque is 40 Nm."))
    add_file(local, tmp_path / "stock.xlsx", xlsx({"Depot": [["Part", "Count"], ["V-22", 7]]}))
    assert local.search("maximum torque")[0].heading == "Slide 2"
    assert local.search("V-22")[0].heading == "Sheet Depot"


def test_a_document_is_given_with_its_source_title_groups_and_date(local, tmp_path):
    add_file(local, tmp_path / "a.md", b"# Set\\-up\nWords ![](a.png)", groups=("staff",))
    [document] = documents(local.store, local.name)
    assert document["url"] == (tmp_path / "a.md").as_uri()
    assert document["title"] == "Set-up"
    assert document["groups"] == ["staff"]
    assert document["retrieved_at"] == local.search("words", groups=["staff"])[0].retrieved_at
    assert local.rig.record("a.md")["data"]["unread"] == ["1 picture"]


def test_an_export_of_documents_can_be_limited_to_a_group(local, tmp_path):
    for name, groups in {"open.md": (), "staff.md": ("staff",), "board.md": ("board",)}.items():
        add_file(local, tmp_path / name, b"Words", groups=groups)
    Export(local.store, local.name, rows="documents", groups=["staff"]).write(file := io.BytesIO())
    assert [json.loads(line)["source_id"] for line in file.getvalue().splitlines()] == ["open.md", "staff.md"]


def test_an_export_of_documents_says_that_it_needs_search(local):
    local.configure({"search": False})
    with pytest.raises(BadInput, match="search = true"):
        Export(local.store, local.name, rows="documents").write(io.BytesIO())


NUMBERS = itertools.count()


@settings(max_examples=4, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.sampled_from([*PIECES, "\r\n", "é𝄞 ", "A sentence ends. " * 40]), min_size=40).map("".join)
)
def test_the_offsets_of_every_passage_refer_to_its_documents_text(local, tmp_path, source):
    add_file(local, tmp_path / f"{next(NUMBERS)}.md", f"Words\\. {source}".encode())
    texts = {each["source_id"]: each["markdown"] for each in documents(local.store, local.name)}
    passages = list(chunks(local.store, local.name))
    assert {each["source_id"] for each in passages} == texts.keys() != set()
    for each in passages:
        assert texts[each["source_id"]][each["start"] : each["end"]] == each["text"]


def test_a_cleaner_reading_by_a_new_release_is_no_news(local, tmp_path):
    store, path = local.store, tmp_path / "a.md"
    add_file(local, path, b"It ends\\.")

    def as_released(record):
        provenance = replace(record.provenance, extractor_version="1+rules")
        return replace(record, data=record.data | {"text_hash": "with escapes"}, provenance=provenance)

    store.records(local.name).update("a.md", as_released)
    store.sources(local.name).update(
        "a.md", lambda each: replace(each, page=replace(each.page, judged_by="1"))
    )
    assert add_file(local, path, b"It ends\\.") == {"unchanged": 1}
    assert list(store.change_outbox(local.name).scan()) == []
    assert add_file(local, path, b"It goes on\\.") == {"changed": 1}
