import sys

import pytest

from sitefacts.documents import child_process, office_child, office_package
from sitefacts.documents.kinds import OLD_OFFICE_START, kind_of
from sitefacts.documents.office_child import read_office
from sitefacts.documents.reader import read_document
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.specs import Spec
from sitefacts.html.page import Page
from tests.documents.office_files import WORD, archive, docx, heading, item, paragraph, pptx, table, xlsx

REPORT = docx(heading("Fitting"), paragraph("Use V_22 *only*."))


def place_of(document, words):
    return document.place_at(document.markdown.index(words))


def test_a_word_file_keeps_its_structure_and_gains_no_escapes():
    rows = table(["Part", "Size"], ["V_22*", "1|2"])
    document = read_office(docx(heading("Fitting"), item("Drain"), item("Slowly", 1), rows), "docx")
    assert document.markdown == (
        "# Fitting\n\n1. Drain\n   - a. Slowly\n\n| Part | Size |\n| --- | --- |\n| V_22* | 1\\|2 |\n\n"
    )
    assert document.title == "Fitting"
    assert document.language == "de-DE"
    assert document.unread == []


def test_comments_and_page_headers_are_named_as_unread():
    parts = {
        "word/comments.xml": f'<w:comments {WORD}><w:comment w:id="0">{paragraph("No")}</w:comment>'
        "</w:comments>",
        "word/header1.xml": f"<w:hdr {WORD}>{paragraph('Draft')}</w:hdr>",
        "word/footer1.xml": f"<w:ftr {WORD}>{paragraph('12')}</w:ftr>",
    }
    assert read_office(docx(paragraph("Text"), parts=parts), "docx").unread == [
        "1 comment",
        "1 page header or footer",
    ]


def test_slides_keep_their_numbers_past_empty_and_hidden_ones():
    document = read_office(pptx("Welcome", "", "Layoffs", "Thanks", hidden=[3]), "pptx")
    assert document.markdown == "# Slide 1\n\nWelcome\n\n# Slide 4\n\nThanks\n\n"
    assert place_of(document, "Thanks") == "slide 4"
    assert document.unread == ["hidden slide 3"]


@pytest.mark.parametrize("others", [{}, {"Empty": []}, {"First": [["a", "b"]]}])
def test_a_sheet_is_named_whatever_stands_beside_it(others):
    document = read_office(xlsx(others | {"Q1 & Q2": [["Part", "Stock"], ["V-22", 7]]}), "xlsx")
    assert place_of(document, "| V-22 | 7 |") == "sheet Q1 & Q2"


def test_what_a_workbook_hides_is_named_and_not_read():
    def hide(book):
        book.get_worksheet_by_name("Costs").hide()
        book.get_worksheet_by_name("Stock").set_row(1, options={"hidden": True})

    sheets = {"Stock": [["Part", "Count"], ["secret", 1], ["V-22", 7]], "Costs": [["secret"]]}
    document = read_office(xlsx(sheets, hide), "xlsx")
    assert "secret" not in document.markdown
    assert place_of(document, "V-22") == "sheet Stock"
    assert document.unread == ["1 hidden row", "hidden sheet Costs"]


def test_raised_digits_stay_apart_and_hidden_words_stay_out():
    looks = {"Rated 10": "", "6": '<w:vertAlign w:val="superscript"/>', "secret": "<w:vanish/>"}
    runs = "".join(f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>" for text, look in looks.items())
    document = read_office(docx(f"<w:p>{runs}</w:p>"), "docx")
    assert document.markdown == "Rated 10⁶\n\n"
    assert document.unread == ["1 hidden text run"]


def test_rows_may_differ_in_length():
    assert "| 1 |  |  |\n| 1 | 2 | 3 |" in read_office(b"a,b\n1\n1,2,3\n", "csv").markdown


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_too_many_cells_are_refused_before_they_fill_the_memory(kind, monkeypatch):
    monkeypatch.setattr(office_child, "MAX_CELLS", 3)
    with pytest.raises(SourceFault, match="too_large"):
        read_office(b"a,b\n1,2\n" if kind == "csv" else xlsx({"A": [["a", "b"], [1, 2]]}), kind)


def test_a_csv_file_as_excel_saves_it_is_a_table():
    body = "sep=;\r\nTeil;Maß\r\nV-22;1,5\r\n".encode("utf-16")
    document = read_document(Page(body, "https://a.test/parts.csv", "application/vnd.ms-excel"))
    assert document.markdown == "| Teil | Maß |\n| --- | --- |\n| V-22 | 1,5 |\n\n"


@pytest.mark.parametrize(
    ("body", "reason", "words"),
    [
        (REPORT[:-40], "office_corrupt", "damaged"),
        (b"no archive", "office_corrupt", "damaged"),
        (archive({"notes.txt": "words"}), "office_corrupt", "no office file"),
        (OLD_OFFICE_START + "EncryptedPackage".encode("utf-16-le"), "office_encrypted", "password"),
        (OLD_OFFICE_START + "WordDocument".encode("utf-16-le"), "unsupported_content", "before 2007"),
        (docx(paragraph("Text"), parts={"word/vbaProject.bin": "code"}), "unsupported_content", "macros"),
        (docx(paragraph("Text"), parts={"filler": "0" * 20_000}), "too_large", "unpacks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_unreadable_file_has_its_own_reason(body, reason, words, monkeypatch):
    monkeypatch.setattr(office_package, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(SourceFault, match=f"{reason}.*{words}"):
        read_office(body, "docx")


@pytest.mark.parametrize(
    ("script", "reason"), [("exec sleep 60", "office_timeout"), ("kill -KILL $$", "office_corrupt")]
)
def test_a_reader_that_hangs_or_dies_costs_only_its_file(script, reason, tmp_path, monkeypatch):
    reader = tmp_path / "python"
    reader.write_text(f"#!/bin/sh\n{script}\n")
    reader.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(reader))
    monkeypatch.setattr(child_process, "TIME_LIMIT_SECONDS", 0.1 if reason == "office_timeout" else 60)
    with pytest.raises(SourceFault, match=reason):
        read_document(Page(REPORT, "report.docx"))


@pytest.mark.parametrize("media_type", [None, "application/zip", "application/force-download"])
def test_a_download_is_known_by_its_content(media_type):
    assert kind_of(REPORT, media_type, "https://a.test/get.php?id=3") == "docx"


def test_a_schema_of_ones_own_cites_the_slide(local_rig, tmp_path):
    (tmp_path / "pump.pptx").write_bytes(pptx("Pump P-7", "Material: bronze"))
    schema = {"type": "object", "properties": {"material": {"type": "string"}}}
    local_rig.configure(dataset={"schema": schema, "fields": {"material": {"labels": ["Material"]}}})
    local_rig.run([Spec("pump", file=str(tmp_path / "pump.pptx"))])
    record = local_rig.record("pump")
    assert record["data"] == {"material": "bronze"}
    assert record["evidence"]["material"][0]["locator"] == "slide 2"
