import io
import json

import pytest
import xlsxwriter

from sitefacts import BadInput
from sitefacts.manifests.reading import read_entries

MUG, PHOTO = "https://shop.example/mug", "https://shop.example/mug.jpg"


def specs(data, name="sources.csv", url_column=None):
    data = data.encode() if isinstance(data, str) else data
    return [entry.spec for entry in read_entries(data, name, url_column)]


@pytest.mark.parametrize(
    "heading",
    ["Link", "Product URL", "product_link", "Website", "Produkt-Link", "Lien du produit", "Enlace", "Ссылка"],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_heading_that_means_an_address_wins_over_other_columns_of_urls(heading, delimiter):
    rows = [["Our suppliers"], ["Name", "Image link", heading], ["Mug", PHOTO, MUG]]
    [spec] = specs("\n".join(map(delimiter.join, rows)))
    assert spec.url == MUG
    assert spec.labels == {"name": "Mug", "image link": PHOTO}


def test_the_only_column_of_urls_is_found_whatever_its_name():
    assert specs(f"Where;Website\n{MUG};shop.example\n")[0].url == MUG


def test_two_that_could_be_meant_are_named_with_the_option():
    with pytest.raises(BadInput, match=r"'Link' and 'Website'.*--url-column"):
        specs(f"Link,Website\n{MUG},https://shop.example/\n")


def test_the_option_chooses_even_beside_a_column_named_url():
    [spec] = specs(f"url,Buy at\n{PHOTO},{MUG}\n", url_column="buy at")
    assert spec.url == MUG
    assert spec.labels == {"other url": PHOTO}


def test_an_option_that_names_no_column_says_which_there_are():
    with pytest.raises(BadInput, match=r"no column 'Buy'\. There are 'id' and 'url'"):
        specs(f"id,url\na,{MUG}\n", url_column="Buy")


def test_a_key_of_json_is_found_too():
    assert specs(json.dumps([{"productUrl": MUG, "image": PHOTO}]), "sources.json")[0].url == MUG


def test_a_workbooks_column_of_labelled_links_is_found():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "Where"])
        sheet.write(1, 0, "mug")
        sheet.write_url(1, 1, MUG, string="Open")
    assert specs(data.getvalue(), "sources.xlsx")[0].url == MUG


def test_a_refusal_lists_every_bad_row():
    with pytest.raises(BadInput) as refusal:
        specs(f"id,url\na,mug\nb,{MUG}\nc,{MUG},stray\nb,{PHOTO}\nd,\n")
    places = [line.split(":")[0] for line in str(refusal.value).splitlines()]
    assert places == [f"sources.csv, line {number}" for number in (2, 4, 5, 6)]


def test_a_long_refusal_is_cut_with_a_count():
    with pytest.raises(BadInput, match="And 950 more, of 1,000 bad rows"):
        specs("url\n" + "mug\n" * 1000)
