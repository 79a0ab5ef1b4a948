import csv
import io
import json
import os
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from moto import mock_aws
from msgspec.structs import replace

from sitefacts.domain.clock import DAY, timestamp
from sitefacts.domain.errors import StoreError
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.records import records
from sitefacts.pipeline.export import columns, delimited, exporting
from sitefacts.pipeline.export.exporting import Export
from sitefacts.pipeline.removal.remove import remove
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.pipeline.shops import invoke, observe, stock

SCHEMA = {
    "type": "object",
    "properties": {
        "url": {"type": "string"},
        "posted": {"type": "string", "format": "date"},
        "seats": {"type": "integer"},
        "salary": {"type": "object", "properties": {"low": {"type": "string", "format": "decimal"}}},
        "skills": {"type": "array", "items": {"type": "string"}},
    },
}


def written(rig, format="jsonl", **options):
    file = io.BytesIO()
    Export(rig.store, rig.name, format, **options).write(file)
    if format == "parquet":
        return pq.read_table(pa.BufferReader(file.getvalue()))
    text = file.getvalue().decode()
    return list(
        csv.DictReader(io.StringIO(text, newline=""))
        if format == "csv"
        else map(json.loads, text.splitlines())
    )


def set_data(rig, source_id, data):
    rig.store.records(rig.name).update(source_id, lambda record: replace(record, data=data))


def test_every_format_has_a_row_for_each_source(rig, site):
    rig.run(stock(site, 1) | {"lost": site.url("/lost")})
    assert written(rig) == list(records(rig.store, rig.name))
    assert [(row["id"], row["status"], row["price"]) for row in written(rig, "csv")] == [
        ("lost", "missing", ""),
        ("p0", "fresh", "89.00"),
    ]
    assert written(rig, "parquet")["price"].to_pylist() == [None, Decimal(89)]


def test_columns_do_not_depend_on_what_was_accepted(local_rig, site):
    empty = written(local_rig, "parquet").schema
    local_rig.run({"lost": site.url("/lost")})
    header = list(written(local_rig, "csv")[0])
    local_rig.run(stock(site, 1))
    assert (list(written(local_rig, "csv")[0]), written(local_rig, "parquet").schema) == (header, empty)


@pytest.mark.parametrize("amount", ["0.000000000123", "1" * 30 + "." + "9" * 20, "-3.5"])
def test_parquet_holds_any_amount_exactly_even_in_the_last_row(local_rig, site, monkeypatch, amount):
    monkeypatch.setattr(columns, "_BATCH", 1)
    local_rig.run(stock(site, 2))
    set_data(local_rig, "p1", {"price": amount, "gtin": "00012345678905"})
    first, last = written(local_rig, "parquet").to_pylist()
    assert (first["price"], last["price"], last["gtin"]) == (Decimal(89), Decimal(amount), "00012345678905")
    assert last["retrieved_at"] == datetime.fromisoformat(
        local_rig.record("p1")["provenance"]["retrieved_at"]
    )


def test_a_custom_schema_gives_typed_columns_and_an_earlier_schemas_values_are_kept(local_rig, site):
    local_rig.run(stock(site, 3))
    local_rig.configure(dataset={"schema": SCHEMA})
    job = {
        "url": "/apply",
        "posted": "2027-01-31",
        "seats": 2,
        "salary": {"low": "-1.5"},
        "skills": ["=a", "b"],
    }
    set_data(local_rig, "p1", job)
    set_data(local_rig, "p2", {"seats": "several", "salary": "good"})
    old, new, odd = written(local_rig, "parquet").to_pylist()
    assert (new["data.url"], new["posted"], new["salary.low"]) == (
        "/apply",
        date(2027, 1, 31),
        Decimal("-1.5"),
    )
    assert (json.loads(old["other_data"])["price"], new["other_data"]) == ("89.00", None)
    assert (odd["seats"], json.loads(odd["other_data"])) == ("several", {"salary": "good"})
    row = written(local_rig, "csv")[1]
    assert (row["salary.low"], row["seats"], json.loads(row["skills"])) == ("-1.5", "2", ["=a", "b"])


def test_parquet_holds_lists_in_their_own_types(local_rig, site):
    local_rig.run(stock(site, 3))
    tiers = [
        {"quantity": 10, "price": "9.90125", "tax": "excluded"},
        {"quantity": 50, "price": "9", "tax": None},
    ]
    set_data(local_rig, "p0", {"tiers": tiers})
    set_data(local_rig, "p1", {"tiers": []})
    table = written(local_rig, "parquet")
    entry = pa.struct({"quantity": pa.int64(), "price": pa.decimal128(38, 5), "tax": pa.string()})
    assert table.schema.field("tiers").type.value_type == entry
    exact = [tier | {"price": Decimal(tier["price"])} for tier in tiers]
    assert table["tiers"].to_pylist() == [exact, [], None]
    assert json.loads(written(local_rig, "csv")[0]["tiers"]) == tiers


@pytest.mark.parametrize(("other", "column"), [(None, [["a", "b"], None]), ("many", ['["a","b"]', "many"])])
def test_a_list_of_a_custom_schema_is_typed_unless_a_value_is_no_list(local_rig, site, other, column):
    local_rig.run(stock(site, 2))
    local_rig.configure(dataset={"schema": SCHEMA})
    set_data(local_rig, "p0", {"skills": ["a", "b"]})
    set_data(local_rig, "p1", {"skills": other})
    assert written(local_rig, "parquet")["skills"].to_pylist() == column


def test_a_sites_extra_field_has_a_column_of_its_type(local_rig, site):
    extra = {"weight": {"type": "number"}}
    local_rig.configure(dataset={"sites": {"127.0.0.1": {"extra_fields": extra}}})
    observe(local_rig, site, product_page(extra="<p>Weight: 1.5 kg</p>"))
    assert written(local_rig, "parquet")["weight"].to_pylist() == [1.5]


def test_page_text_and_labels_cannot_become_a_formula_or_an_escape_code(local_rig, site):
    site.serve("/a", product_page())
    local_rig.run([Spec("@a", site.url("/a"), labels={"=note": " +1+1", "size": '1/2" - 3, ü\nb'})])
    set_data(local_rig, "@a", {"name": "=HYPERLINK(1)", "brand": "\x1b[2J", "price": "89.00"})
    (row,) = written(local_rig, "csv")
    assert (row["id"], row["name"], row["labels.=note"]) == ("'@a", "'=HYPERLINK(1)", "' +1+1")
    assert (row["brand"], row["price"], row["labels.size"]) == ("\\x1b[2J", "89.00", '1/2" - 3, ü\nb')


@given(st.lists(st.text("=+-@'\"\t\r\n ,;.1aü"), min_size=2, max_size=4))
def test_a_cell_reads_back_as_it_was_or_behind_one_apostrophe(texts):
    file = io.BytesIO()
    delimited._write([delimited._cells(texts)], file)
    (cells,) = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    for text, cell in zip(texts, cells, strict=True):
        assert cell == text or (cell == f"'{text}" and not text[0].isalnum())
        assert not cell.lstrip().startswith(tuple("=+-@")) or Decimal(cell) < 0
    assert not re.search("[;\t]", re.sub('"[^"]*"', "", file.getvalue().decode()))


def test_as_of_gives_each_record_as_it_stood(local_rig, site):
    rig, moments = local_rig, [(timestamp(local_rig.clock.now()), [])]
    pages = [
        CHALLENGE_PAGE,
        product_page("10.00"),
        product_page("10.00"),
        CHALLENGE_PAGE,
        product_page("12.00"),
    ]
    for page in [*pages, None]:
        observe(rig, site, page) if page else remove(rig.store, rig.name, ["a"])
        moments.append((timestamp(rig.clock.now()), written(rig)))
        rig.clock.sleep(DAY)
    for moment, rows in moments[:-1]:
        assert written(rig, as_of=moment) == rows
    rig.store.table.expire(rig.clock.now() + 100 * DAY)
    assert [written(rig, as_of=moment)[0]["status"] for moment, _ in moments[-2:]] == ["fresh", "removed"]


def test_observations_are_a_price_history(local_rig, site):
    for price in ("10.00", "10.00", "12.00"):
        before = datetime.fromtimestamp(local_rig.clock.now(), UTC)
        observe(local_rig, site, product_page(price))
    assert written(local_rig, "parquet", rows="observations")["price"].to_pylist() == [10, 10, 12]
    earlier = written(local_rig, "csv", rows="observations", as_of=before)
    assert [(row["outcome"], row["url"]) for row in earlier] == [
        (name, site.url("/a")) for name in ("changed", "unchanged")
    ]


def test_chunks_carry_their_groups_and_can_be_limited_to_some(local_rig, monkeypatch):
    search = pytest.importorskip("sitefacts.pipeline.search.queries")
    found = [{"groups": groups} for groups in ([], ["sales"], ["legal", "board"])]
    monkeypatch.setattr(search, "chunks", lambda *_, **__: iter(found))
    assert written(local_rig, rows="chunks") == found
    assert written(local_rig, rows="chunks", groups=("board",)) == [found[0], found[2]]


@pytest.mark.parametrize(
    ("words", "start"),
    [
        (["a.CSV"], b"id,url"),
        (["a.parquet"], b"PAR1"),
        (["a.txt"], b'{"id"'),
        (["a.csv", "--format=jsonl"], b"{"),
    ],
)
def test_the_format_follows_the_extension_unless_it_is_given(local_rig, site, tmp_path, words, start):
    local_rig.run(stock(site, 1))
    assert invoke(tmp_path, "export", "--output", tmp_path / words[0], *words[1:]).exit_code == 0
    assert (tmp_path / words[0]).read_bytes().startswith(start)


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_a_failed_export_leaves_the_earlier_file_and_nothing_else(
    local_rig, site, tmp_path, monkeypatch, format
):
    def failing(*arguments):
        yield from records(*arguments)
        raise StoreError("The disk is gone.")

    local_rig.run(stock(site, 1))
    monkeypatch.setattr(exporting, "records", failing)
    (output := tmp_path / f"out.{format}").write_text("yesterday's")
    assert invoke(tmp_path, "export", "--output", output).exit_code == 1
    assert (output.read_text(), {each.name for each in tmp_path.iterdir()}) == (
        "yesterday's",
        {"store", output.name},
    )


def test_a_replaced_file_keeps_its_link_and_its_permissions(local_rig, site, tmp_path):
    local_rig.run(stock(site, 1))
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    invoke(tmp_path, "export", "--output", link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, real.read_text()[:3]) == (True, 0o600, "id,")


@pytest.mark.parametrize(
    "words",
    [
        "--output=no/such/folder.csv",
        "--output=.",
        "--output=a.xlsx",
        "--output=s3://bucket",
        "--as-of=soon --output=a.csv",
        "--chunks --format=csv",
        "--chunks --observations",
        "--group=sales",
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(local_rig, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    assert invoke(tmp_path, "export", *words.split()).exit_code == 2
    assert [each.name for each in tmp_path.iterdir()] == ["store"]


def test_an_export_goes_to_s3(local_rig, site, tmp_path):
    local_rig.run(stock(site, 1))
    with mock_aws():
        s3 = boto3.client("s3")
        s3.create_bucket(Bucket="warehouse")
        assert invoke(tmp_path, "export", "--output", "s3://warehouse/a/b.parquet").exit_code == 0
        body = s3.get_object(Bucket="warehouse", Key="a/b.parquet")["Body"].read()
    assert pq.read_table(pa.BufferReader(body))["id"].to_pylist() == ["p0"]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_closed_pipe_ends_quietly(local_rig, site, tmp_path, format):
    local_rig.run(stock(site, 1))
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "sitefacts", "export", "--format", format, "--store", tmp_path / "store"]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert result.stderr == b""


def test_a_record_that_changes_during_an_export_is_not_paired_with_the_older_one(
    local_rig, site, monkeypatch
):
    observe(local_rig, site, product_page("10.00"))
    scan = local_rig.store.table.scan

    def overtaken(pk, **options):
        if pk.startswith("SOURCE"):
            monkeypatch.undo()
            observe(local_rig, site, product_page("12.00"))
        return scan(pk, **options)

    monkeypatch.setattr(local_rig.store.table, "scan", overtaken)
    assert [row["data"]["price"] for row in written(local_rig)] == ["12.00"]
