import csv
import unicodedata
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.domain.errors import BadInput
from sitefacts.domain.urls import derived_id
from sitefacts.manifests.reading import read_manifest
from sitefacts.manifests.writing import write_manifest

URL = "https://shop.example/mug"
TABLES = ["json", "jsonl", "csv", "tsv", "xlsx"]

ids = st.text("07aé弧 ,;|\"'=+-@<&_x", min_size=1, max_size=12).filter(lambda text: text == text.strip())
urls = st.text("aZ9é,;|\"'=&?#/%", max_size=20).map(lambda path: f"{URL}/{path}")


def read_back(path):
    return list(read_manifest(path.read_bytes(), path.name))


@pytest.mark.parametrize("extension", TABLES)
@settings(max_examples=30)
@given(sources=st.dictionaries(ids, urls, min_size=1, max_size=5), note=st.text(max_size=20))
def test_what_is_written_reads_back(tmp_path_factory, extension, sources, note):
    path = tmp_path_factory.getbasetemp() / f"sources.{extension}"
    write_manifest(({"id": id, "url": url, "note": note} for id, url in sources.items()), path)
    assert {spec.id: spec.url for spec in read_back(path)} == sources


@pytest.mark.parametrize("extension", [*TABLES, "txt"])
@settings(max_examples=60)
@given(data=st.binary(max_size=30) | st.text('url,id;"\n[]{}:htps/.1\\', max_size=60).map(str.encode))
def test_any_bytes_give_sources_or_a_refusal(extension, data):
    with suppress(BadInput):
        specs = list(read_manifest(b"url,id\n" * (extension == "csv") + data, f"a.{extension}"))
        assert all(unicodedata.is_normalized("NFC", spec.id) and (spec.url or spec.file) for spec in specs)


def test_a_list_keeps_derived_ids_and_refuses_to_lose_others(tmp_path):
    path = tmp_path / "sources.txt"
    write_manifest([{"id": derived_id(URL), "url": URL, "title": "Mug"}], path)
    with pytest.raises(BadInput, match="holds only URLs"):
        write_manifest([{"id": "mug", "url": URL}], path)
    assert [(spec.id, spec.url) for spec in read_back(path)] == [(derived_id(URL), URL)]


@pytest.mark.parametrize("extension", TABLES)
def test_a_column_that_only_a_later_row_has_is_kept(tmp_path, extension):
    path = tmp_path / f"sources.{extension}"
    write_manifest([{"url": URL}, {"url": f"{URL}/2", "groups": "hr"}], path)
    assert [spec.groups for spec in read_back(path)] == [(), ("hr",)]


def test_a_title_from_a_page_never_becomes_a_formula(tmp_path):
    for name in ("a.csv", "a.xlsx"):
        write_manifest([{"url": URL, "title": "=1+1"}], tmp_path / name)
        assert read_back(tmp_path / name)[0].title == "=1+1"
    assert list(csv.reader((tmp_path / "a.csv").read_text("utf-8").splitlines()))[1] == [URL, "'=1+1"]
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("extension", [*TABLES, "txt"])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, extension):
    def rows():
        yield {"url": URL}
        raise KeyboardInterrupt

    path = tmp_path / f"sources.{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_manifest(rows(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(BadInput, match="cannot be written"):
        write_manifest([{"url": URL}], tmp_path / "absent" / "a.csv")
