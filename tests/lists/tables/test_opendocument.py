import io
import zipfile

from tests.lists.files import read, stated

KIND = "application/vnd.oasis.opendocument.spreadsheet"
SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)


def cell(value):
    typed = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    return f"<table:table-cell office:value-type={typed}><text:p>{value}</text:p></table:table-cell>"


def spreadsheet(rows):
    """As LibreOffice saves it, with the empty rest of each row and of the sheet."""
    rest = '<table:table-cell table:number-columns-repeated="1020"/>'
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}{rest}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1048000">{rest}</table:table-row>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", KIND)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {SPACES}><office:body><office:spreadsheet>"
            f'<table:table table:name="Tarif">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


ROWS = [[], ["Tarif 2027, prix en EUR"], ["Réf.", "Désignation", "Prix HT"], ["R1", "Coude", 12.5]]


def test_a_sheet_gives_its_items_and_evidence_names_the_cell():
    result = read(spreadsheet(ROWS), "tarif.ods")

    assert stated(result, "price", "currency") == {"R1": {"price": "12.50", "currency": "EUR"}}
    assert result.items[0].evidence["price"][0].locator == "Tarif!C4"


def test_one_that_is_cut_short_is_refused():
    assert read(spreadsheet(ROWS)[:-40], "tarif.ods").reason == "list_unreadable"
