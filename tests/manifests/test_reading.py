import io
import json
import zipfile
from contextlib import suppress
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import derived_id
from sitefacts.manifests import reading, workbooks
from sitefacts.manifests.reading import read_manifest

MUG, TEA = "https://shop.example/mug?colour=blue", "https://shop.example/tea"
CLEAN = f"id,url,région\n007,{MUG},Café crème\n12,{TEA},\n"
SPECS = [Spec("007", MUG, labels={"région": "Café crème"}), Spec("12", TEA)]


def read(content, name="sources.csv"):
    return list(read_manifest(content.encode() if isinstance(content, str) else content, name))


def refusal(content, name="sources.csv"):
    with pytest.raises(BadInput) as raised:
        read(content, name)
    assert str(raised.value).startswith(name)
    return str(raised.value)


def workbook(*sheets, at=(0, 0), adjust=None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "d-mmm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(at[0] + index, at[1], row)
        if adjust:
            adjust(book, sheet)
    return file.getvalue()


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("id,url,région", " ID ,Url,RÉGION"),
    "title": 'Suppliers "in May"; draft\nFile,export.csv\n\n' + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",\n,,\n  \n"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "copied from a page": CLEAN.replace(TEA, f"\u200b{TEA}\xa0"),
    "repeated rows": CLEAN + f"12,{TEA}\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_same_sources(form):
    assert read(SAVED[form]) == SPECS


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("id", "cap-10µF"),
        ("variant", "£25"),
        ("sku", "Größe-2"),
        ("groups", "ops|équipe"),
        ("open_url", f"{TEA}é"),
    ],
)
def test_a_name_that_rests_on_a_guessed_encoding_is_refused(column, cell):
    text = f"url,{column}\n{MUG},\n{TEA},{cell}\n"
    message = refusal(text.encode("cp1252"))
    assert f"line 3: the {column} " in message
    assert "Save the file as UTF-8" in message
    assert read(text.encode("utf-16")) == read(text)


@given(st.text(st.characters(codec="cp1252", categories=["L", "N", "Sc"]), min_size=1, max_size=12))
def test_an_id_in_a_legacy_encoding_is_never_misread(name):
    text = f"id,url\nx{name}x,{MUG}\n"
    with suppress(BadInput):
        assert read(text.encode("cp1252")) == read(text)


def test_every_format_gives_the_same_sources():
    entries = [{"id": "007", "url": MUG, "région": "Café crème"}, {"ID": 12, "url": TEA, "sku": None}]
    sheet = [["Suppliers"], [], ["id", "url", "région"], ["007", MUG, "Café crème"], [], [12, TEA]]
    assert read(json.dumps(entries, indent=2), "a.json") == SPECS
    assert read("\r\n\r\n".join(map(json.dumps, entries)), "a.jsonl") == SPECS
    assert read(CLEAN.replace(",", "\t"), "a.TSV") == read(CLEAN.replace(",", "\t"), "a.txt") == SPECS
    assert read(workbook([["Notes"]], sheet, at=(2, 1)), "a.xlsx") == SPECS


def test_every_column_is_read():
    text = f"file,SKU,variant,title,pages,Open URL,groups\nm/a.pdf,V-22,Blue,Manual,3–10,{TEA},ops | hr\n"
    assert read(text) == [
        Spec("file:m/a.pdf", None, "m/a.pdf", "V-22", "Blue", "Manual", (3, 10), TEA, ("ops", "hr"))
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_bare_urls_get_ids_from_their_canonical_form_and_stay_as_written(name):
    tracked = f"{TEA}?utm_source=mail#top"
    assert read(f"{tracked}\n\n{TEA}\n{MUG}", name) == [
        Spec(derived_id(TEA), tracked),
        Spec(derived_id(MUG), MUG),
    ]


def test_a_list_takes_comments_and_commas():
    assert [spec.url for spec in read(f"# Teas\n{TEA}?a=1,2  # green\n", "a.txt")] == [f"{TEA}?a=1,2"]


def test_two_ids_may_share_a_url_and_a_private_address_is_left_to_the_guard():
    assert len(read("id,url\na,http://[::1]:8080/x\nb,http://[::1]:8080/x\nc,http://bücher.example")) == 3


def test_one_id_with_two_urls_names_both_lines():
    message = refusal(f'id,url,note\na,{MUG},"two\nlines"\nb,{MUG}\na,{TEA}\n')
    assert "line 5: the id 'a' has another URL on line 2" in message
    message = refusal(json.dumps([{"id": "a", "url": MUG}, {"id": "a", "url": TEA}], indent=1), "a.json")
    assert "line 6: the id 'a' has another URL on line 2" in message


@pytest.mark.parametrize("text", [f"url,sku\n{MUG},A\n{MUG},B", f"id,url,groups\na,{MUG},hr\na,{MUG},"])
def test_rows_of_one_source_that_differ_are_refused(text):
    assert "on line 2 with other values" in refusal(text)


@pytest.mark.parametrize(
    "column", ["group", "Gruops", "grups", "groups[]", "Allowed groups", "ACL", "permissions"]
)
def test_a_misspelt_access_column_never_becomes_a_label(column):
    assert "access rule" in refusal(f"url,{column}\n{MUG},hr\n")
    assert "access rule" in refusal(json.dumps([{"url": MUG, "labels": {column: "hr"}}]), "a.json")


def test_other_columns_about_groups_are_labels():
    [spec] = read(f'url,groups,group,product group\n{MUG},"[""a, b""]",x,y\n')
    assert (spec.groups, spec.labels) == (("a, b",), {"group": "x", "product group": "y"})


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("url", "shop.example/mug", "must start with http"),
        ("url", "file:///notes.txt", "must start with http"),
        ("url", "https:///mug", "no valid host"),
        ("url", "https://shop example/", "no valid host"),
        ("url", "https://shop.example:99999/", "port"),
        ("url", "https://shop.example:0/", "port"),
        ("url", "https://[oops/", "host"),
        ("url", f"{MUG} {TEA}", "more than one"),
        pytest.param("url", MUG + "x" * 8192, "limit is 8,192", id="long url"),
        ("url", None, "no url or file"),
        ("open_url", "javascript:void(0)", "must start with http"),
        ("file", "a.pdf", "not both"),
        ("id", "a\x1b[31m", "U+001B"),
        ("id", "a\nb", "U+000A"),
        ("id", "\ud800", "U+D800"),
        ("id", "x" * 201, "limit is 200"),
        ("id", "4.00638E+12", "rounded"),
        ("id", True, "must be text"),
        ("groups", "#N/A", "spreadsheet error"),
        ("groups", "sales, legal", "split by |"),
        ("groups", " | ", "name no group"),
        ("pages", "10-3", "rising range"),
        ("pages", "10-Mar", "date"),
        pytest.param("note", "é" * 9000, "labels are larger", id="long label"),
    ],
)
def test_a_bad_value_is_refused_with_its_line_and_cause(column, value, cause):
    message = refusal("\n" + json.dumps({"url": MUG, column: value}), "a.jsonl")
    assert ", line 2: " in message
    assert cause in message
    assert message.isprintable()


@pytest.mark.parametrize(
    "url", ["https://ann:hunter2@shop.example/", "ann:hunter2@shop.example/?key=hunter2"]
)
def test_credentials_are_refused_without_being_repeated(url):
    assert "hunter2" not in refusal(f"url\n{url}")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "lists no sources"),
        ("a.csv", "id,name\na,mug", "line 1: this is not a single URL"),
        ("a.csv", f"url,URL\n{MUG},{TEA}", "line 1: the column 'url' appears twice"),
        ("a.csv", f"id,url\na,{MUG},red", "line 2: column 3 has a value but no name"),
        ("a.csv", f'url,note\n{MUG},"open\n{TEA},x\n', "line 2: a quote"),
        ("a.csv", f"{MUG}\nurl\n{TEA}", "line 1: there is a URL above the header"),
        ("a.txt", f"{MUG} {TEA}", "line 1: a line must be one URL"),
        ("a.json", f'[\n{{"url": "{MUG}"}},\n', "line 3: this is not valid JSON"),
        ("a.json", f'[{{"url": "{MUG}", "url": "{TEA}"}}]', "'url' appears twice"),
        ("a.json", f'["{MUG}", 3]', "line 1 (entry 2): each entry must be an object"),
        ("a.json", '{"sources": []}', "the list itself"),
        pytest.param("a.json", "[" * 100_000, "Nested too deeply", id="deep"),
        ("a.xlsx", CLEAN, "not a readable xlsx"),
        ("a.xls", CLEAN, "must end in one of"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(name, text, cause):
    assert cause in refusal(text, name)


@pytest.mark.parametrize(("cell", "cause"), [(date(2026, 3, 10), "date"), (12345678901234567, "15 digits")])
def test_an_id_that_a_spreadsheet_has_changed_is_refused(cell, cause):
    message = refusal(workbook([["id", "url"], [cell, MUG]], at=(3, 2)), "a.xlsx")
    assert "row 5: the id" in message
    assert cause in message


def test_a_number_shown_with_leading_zeros_is_refused():
    def pad(book, sheet):
        sheet.write(1, 0, 7, book.add_format({"num_format": "000"}))

    assert "may show as 007" in refusal(workbook([["id", "url"], [7, MUG]], adjust=pad), "a.xlsx")


def test_groups_merged_down_several_rows_hold_for_each():
    rows = [["url", "groups"], [MUG], [TEA], [f"{TEA}/2"]]
    data = workbook(rows, at=(1, 1), adjust=lambda _, sheet: sheet.merge_range("C3:C4", "hr"))
    assert [spec.groups for spec in read(data, "a.xlsx")] == [("hr",), ("hr",), ()]


def test_two_sheets_of_sources_are_ambiguous():
    assert "'Sheet1' and 'Sheet2'" in refusal(workbook([["url"], [MUG]], [["url"], [TEA]]), "a.xlsx")


def test_a_damaged_workbook_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("notes.txt", "no sheets here")
    assert "not a readable xlsx" in refusal(file.getvalue(), "a.xlsx")


def test_limits_are_enforced(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100)
    assert "unpacks to more" in refusal(workbook([["url"], [MUG]]), "a.xlsx")
    monkeypatch.setattr(reading, "MAX_MANIFEST_ROWS", 1)
    assert "line 3: there are more rows" in refusal(CLEAN)
    monkeypatch.setattr(reading, "MAX_MANIFEST_BYTES", 10)
    assert "larger than the limit" in refusal(CLEAN)


def test_a_workbook_whose_directory_points_nowhere_is_refused():
    data = workbook([["url"], [MUG]])
    assert "not a readable xlsx" in refusal(data[:-6] + b"\x00\x00\x40\x00" + data[-2:], "a.xlsx")


def test_a_lost_letter_is_kept_in_a_title_or_label_and_refused_in_an_id():
    (spec,) = read(f"url,title,note\n{TEA},Caf\ufffd,Cr\ufffdme\n")
    assert (spec.title, spec.labels) == ("Caf\ufffd", {"note": "Cr\ufffdme"})
    assert "U+FFFD" in refusal(f"id,url\ncaf\ufffd,{TEA}\n")


LINKS = {
    "link": lambda sheet, cell, url: sheet.write_url(cell, url, string="Oak stool"),
    "formula": lambda sheet, cell, url: sheet.write_formula(
        cell, f'=HYPERLINK("{url}","Oak stool")', value="Oak stool"
    ),
}


@pytest.mark.parametrize("kind", LINKS)
def test_a_link_gives_its_address_in_a_column_of_urls_and_its_text_in_any_other(kind):
    def link(_, sheet):
        for cell, url in (("C3", MUG), ("D3", TEA + "#top"), ("E3", TEA)):
            LINKS[kind](sheet, cell, url)

    data = workbook([["notes"]], [["id", "url", "Open URL", "title"], ["a"]], at=(1, 1), adjust=link)
    assert read(data, "a.xlsx") == [Spec("a", MUG, open_url=TEA + "#top", title="Oak stool")]


def test_a_column_of_links_needs_no_header():
    data = workbook([], adjust=lambda _, sheet: LINKS["link"](sheet, "A1", MUG))
    assert read(data, "a.xlsx") == [Spec(derived_id(MUG), MUG)]


def test_a_cell_that_shows_one_url_and_links_to_another_is_refused():
    data = workbook([["url"]], adjust=lambda _, sheet: sheet.write_url("A2", MUG, string=TEA))
    assert f"row 2: the cell shows '{TEA}' but links to" in refusal(data, "a.xlsx")


def test_another_spelling_of_the_link_is_read_as_it_is_shown():
    data = workbook(
        [["url"]], adjust=lambda _, sheet: sheet.write_url("A2", f"{TEA}%20%C3%A9/", string=f"{TEA} é")
    )
    assert read(data, "a.xlsx")[0].url == f"{TEA} é"
