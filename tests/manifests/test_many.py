"""The column that marks a list."""

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec, amended
from sitefacts.manifests.reading import read_entries, read_listed, read_manifest
from sitefacts.manifests.writing import write_manifest

URL = "https://shop.example/c/elbows"


def entry(columns, cells):
    return next(iter(read_entries(f"id,url{columns}\nelbows,{URL}{cells}\n".encode(), "m.csv")))


@pytest.mark.parametrize("cell", ["yes", " Yes ", "Y", "TRUE", "1", "x", "ja"])
def test_yes_is_read_as_people_type_it(cell):
    assert entry(",Many", f",{cell}").spec == Spec("elbows", URL, many=True)


@pytest.mark.parametrize("cell", ["no", "FALSE", "0", ""])
def test_no_or_an_empty_cell_makes_a_list_one_record_again(cell):
    row = entry(",many", f",{cell}")
    assert not amended(Spec("elbows", URL, many=True), row.spec, row.blank).many


def test_a_manifest_without_the_column_leaves_a_list_a_list():
    row = entry("", "")
    assert amended(Spec("elbows", URL, many=True), row.spec, row.blank).many


def test_a_program_gives_a_boolean():
    [row] = read_listed([{"url": URL, "many": True}])
    assert row.spec.many


@pytest.mark.parametrize(
    ("columns", "cells", "complaint"),
    [
        (",many", ",perhaps", "yes or no"),
        (",many,sku", ",yes,A1", "a list has no sku"),
        (",many", f",yes\nelbows,{URL},no", "other values"),
    ],
)
def test_what_is_unclear_is_refused(columns, cells, complaint):
    with pytest.raises(BadInput, match=complaint):
        list(read_entries(f"id,url{columns}\nelbows,{URL}{cells}\n".encode(), "m.csv"))


def test_a_manifest_that_is_written_keeps_the_column_or_is_refused(tmp_path):
    rows = [{"url": URL, "many": "yes"}]
    write_manifest(rows, tmp_path / "m.csv")
    assert next(iter(read_manifest((tmp_path / "m.csv").read_bytes(), "m.csv"))).many
    with pytest.raises(BadInput, match="only URLs"):
        write_manifest(rows, tmp_path / "m.txt")
