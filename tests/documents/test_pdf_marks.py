import io
from pathlib import Path

import pypdfium2
import pytest

from sitefacts.demo.pdf import write_pdf
from sitefacts.documents.reader import read_document
from sitefacts.domain.retrieval import SourceFault
from sitefacts.html.page import Page

NOTE = b"/Subtype/FreeText/Contents(Impeller cracked)"


def case(name):
    return (Path(__file__).with_name("files") / f"{name}.pdf").read_bytes()


def read(body):
    return read_document(Page(body, "report.pdf"))


def form(field):
    fields = b"/Type/Catalog/Lang(de)/AcroForm<</Fields[100 0 R]>>"
    return case("freetext").replace(NOTE, b"/Subtype/Widget" + field).replace(b"/Type/Catalog", fields)


def test_a_typed_note_stands_after_its_label():
    assert "Finding: Impeller cracked" in read(case("freetext")).markdown


def test_a_filled_field_stands_after_its_label():
    document = read(form(b"/FT/Tx/T(finding)/V(Seal worn)"))
    assert "Finding: Seal worn" in document.markdown
    assert document.language == "de"


def test_a_field_with_no_label_has_its_own_name():
    body = form(b"/FT/Tx/T(f1)/TU(Inspector)/V(Ines)").replace(
        b"Rect[160 636 360 652]", b"Rect[160 136 360 152]"
    )
    assert "Inspector: Ines" in read(body).markdown


def test_a_hidden_note_is_not_read():
    assert "Impeller" not in read(case("freetext").replace(b"/F 4", b"/F 2")).markdown


def test_ligatures_that_map_to_nothing_are_read_by_their_names():
    document = read(case("ligature-null"))
    assert document.markdown.strip() == "The office flow meter is certified for cold water only."
    assert document.unread == []


def test_a_nameless_ligature_is_mended_by_the_other_words_or_else_named():
    document = read(case("ligature-null").replace(b"/fi/fl", b"/g1/g2").replace(b"for cold", b"for flow"))
    assert "of\ufffdce flow meter" in document.markdown
    assert document.unread == ["2 letters on page 1"]


def test_a_scan_under_a_typed_header_is_a_scan():
    with pytest.raises(SourceFault, match="ocr_required"):
        read(case("scan-with-header"))


def test_a_photograph_under_a_caption_is_a_picture():
    pdf = pypdfium2.PdfDocument(write_pdf("Pump", ["The pump in its housing."]))
    page, image, dark = pdf[0], pypdfium2.PdfImage.new(pdf), pypdfium2.PdfBitmap.new_native(8, 8, 1)
    image.set_bitmap(dark)
    image.set_matrix(pypdfium2.PdfMatrix().scale(595, 500))
    page.insert_obj(image)
    page.gen_content()
    pdf.save(saved := io.BytesIO())
    assert read(saved.getvalue()).unread == ["1 picture on page 1"]
