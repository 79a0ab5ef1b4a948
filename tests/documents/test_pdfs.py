import sys

import pytest

from sitefacts.demo.pdf import write_pdf
from sitefacts.documents import child_process
from sitefacts.documents.ocr import tesseract
from sitefacts.documents.pdf_layout import lay_out
from sitefacts.documents.pdfium import Bookmark
from sitefacts.documents.reader import read_document
from sitefacts.domain.retrieval import SourceFault
from sitefacts.html.page import Page
from sitefacts.pipeline.worker import services as scans
from testkit.context_dev import FakeContextDev
from tests.pipeline.search.library import scanned

PAGES = ["# Fitting\nWrap the thread.", "", "Tighten it to 40 Nm.\n# Faults\nFlush the line."]
MANUAL = write_pdf("Valve manual", PAGES)
LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>>/ID[<00><00>]" % (b"11" * 32, b"22" * 32)


def read(body, **options):
    return read_document(Page(body, "manual.pdf"), **options)


def page_of(document, words):
    return document.page_at(document.markdown.index(words))


def test_text_keeps_its_true_page_and_a_blank_page_is_no_scan():
    document = read(MANUAL)
    assert [page_of(document, words) for words in ("Wrap", "Tighten", "Flush")] == [1, 3, 3]
    assert [document.markdown[each.offset :].split("\n")[0] for each in document.headings] == [
        "# Fitting",
        "# Faults",
    ]
    assert (document.title, document.unread_pages) == ("Valve manual", [])


def test_a_range_keeps_the_files_page_numbers_and_the_heading_above_it():
    document = read(MANUAL, pages=(3, 99))
    assert "Wrap" not in document.markdown
    assert page_of(document, "Tighten") == 3
    assert [each.text for each in document.headings] == ["Fitting", "Faults"]


@pytest.mark.parametrize(
    ("body", "pages", "reason"),
    [
        (MANUAL.replace(b"/Root", LOCK + b"/Root"), None, "pdf_encrypted"),
        (MANUAL[:200], None, "pdf_corrupt"),
        (write_pdf("Blank", [""]), None, "retrieval_empty"),
        (MANUAL, (4, 9), "pages_out_of_range"),
        (scanned(["One", "Two"], [1, 2]), None, "ocr_required"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_unreadable_pdf_has_its_own_reason(body, pages, reason):
    with pytest.raises(SourceFault) as fault:
        read(body, pages=pages)
    assert fault.value.reason == reason


@pytest.mark.parametrize(
    ("script", "reason"), [("exec sleep 60", "pdf_timeout"), ("kill -KILL $$", "pdf_corrupt")]
)
def test_a_reader_that_hangs_or_dies_costs_only_its_file(script, reason, tmp_path, monkeypatch):
    reader = tmp_path / "python"
    reader.write_text(f"#!/bin/sh\n{script}\n")
    reader.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(reader))
    monkeypatch.setattr(child_process, "TIME_LIMIT_SECONDS", 0.2 if reason == "pdf_timeout" else 60)
    with pytest.raises(SourceFault, match=reason):
        read(MANUAL)


def test_a_table_drawn_by_columns_is_read_by_rows():
    columns = [[f"{name}{row}" for row in range(15)] for name in ("part", "size", "cost")]
    body = write_pdf("Table", ["\n".join(cell for column in columns for cell in column)])
    for first in (b"size0", b"cost0"):  # back to the top, and to the right
        body = body.replace(b"/F 11 Tf <%b>" % first.hex().encode(), b"99 270 Td<%b>" % first.hex().encode())
    assert "part7 size7 cost7" in read(body).markdown.splitlines()


def test_a_right_to_left_word_is_read_in_its_own_order():
    letters = b"1 beginbfchar <61> <05E905DC05D505DD> endbfchar"  # one glyph for the word, as in a ligature
    table = b"99 0 obj<</Length %d>>stream\n%b\nendstream endobj\nxref\n0" % (len(letters), letters)
    body = write_pdf("Hebrew", ["The word a."]).replace(b"/Encoding/WinAnsiEncoding", b"/ToUnicode 99 0 R")
    assert "\u05e9\u05dc\u05d5\u05dd" in read(body.replace(b"xref\n0", table)).markdown


def test_running_headers_and_page_numbers_go_and_the_text_stays():
    body = "\n".join(f"Line {n} of the text" for n in range(10))
    texts = {page: f"Valve manual {page + 10}\n{body}\nPart X-10{page}\n{page + 10}" for page in range(1, 7)}
    markdown, _, _ = lay_out(texts, [])
    assert markdown.count("Valve manual") == 1
    assert not any(line.isdigit() for line in markdown.splitlines())
    assert [markdown.count(words) for words in ("Line 0", "Line 9", "Part X-10")] == [6, 6, 6]


def test_broken_words_are_joined_and_numbered_headings_are_found():
    text = "Intro . . . . . . . . 4\r\nThe ﬁt\ufffeting of V\ufffe22.\r\n2.1. Seals\r\nNitrile."
    markdown, _, headings = lay_out({1: text}, [Bookmark(1, 2, "Seals")])
    assert markdown == "Intro … 4\nThe fitting of V-22.\n## 2.1. Seals\nNitrile.\n\n"
    assert headings[0].offset == markdown.index("##")


def test_the_documents_own_words_decide_whether_a_hyphen_stays():
    markdown, _, _ = lay_out(
        {1: "High pressure: CREATE a high\ufffepressure line, or CRE\ufffeATE none."}, []
    )
    assert "a high-pressure line, or CREATE none" in markdown


def test_scanned_pages_in_a_readable_file_are_listed(local):
    local.add({"manual": scanned(["Wrap the thread.", "Hidden words.", "Flush the line."], [2])})
    assert local.rig.record("manual")["data"]["unread_pages"] == [2]
    assert local.search("flush")[0].page == 3


def test_a_long_scan_is_read_over_several_attempts_and_no_page_twice(local, monkeypatch):
    asked = []

    def slow(_, pages):
        asked.extend(pages)
        local.rig.clock.sleep(50)
        return {page: f"Sheet {'abcde'[page - 1] * 3}." for page in pages}

    monkeypatch.setattr(scans, "tesseract", slow)
    local.configure({"ocr": "tesseract"})
    assert local.add({"scan": scanned(["x"] * 5, range(1, 6))}) == {"changed": 1}
    assert asked == [1, 2, 3, 4, 5]
    assert local.search("eee")[0].page == 5


@pytest.mark.parametrize("numbered", [True, False])
def test_context_dev_reads_scans_and_no_page_is_guessed(local, monkeypatch, numbered):
    pages = ["Wrap the thread.", "Tighten the nut.", "Flush the line."]
    body = scanned(pages, [2, 3])

    class Service(FakeContextDev):
        def _parse(self, request):
            request.path = (
                request.path if numbered else request.path.replace("includeNumberedPages", "unknown")
            )
            return super()._parse(request)

    with Service() as service:
        service.documents[body], service.scans = pages, {body}
        monkeypatch.setenv("CONTEXT_DEV_BASE_URL", service.base_url)
        local.rig.secrets["CONTEXT_DEV_API_KEY"] = service.key
        local.configure({"ocr": "context-dev"})
        local.add({"scan": body})
    assert [local.search(word)[0].page for word in ("thread", "nut", "flush")] == [1, 2, 3]
    assert local.rig.record("scan")["data"]["unread_pages"] == []


@pytest.mark.extras
def test_tesseract_reads_a_scanned_page():
    document = read(scanned(["Wrap the thread.", "Tighten the valve with a spanner."], [2]), ocr=tesseract)
    assert page_of(document, "Tighten the valve with a spanner") == 2
    assert document.unread_pages == []
