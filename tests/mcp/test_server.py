import json
import sqlite3
import sys
from contextlib import closing

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from msgspec.structs import replace

from sitefacts import open_dataset
from sitefacts.api.view import View
from sitefacts.domain.errors import StoreError
from sitefacts.domain.specs import Spec
from sitefacts.mcp.server import build_server
from sitefacts.mcp.sizes import MAX_CHARS, as_text, fitted
from sitefacts.pipeline.changes import sequence_changes
from sitefacts.pipeline.removal.remove import remove
from sitefacts.storage.read_only import read_only
from testkit.pages import product_page
from tests.pipeline.search.library import SALARIES, TORQUE

TOOLS = ["search", "read_passage", "find_records", "explain_value", "list_changes"]
GUIDE = "\n".join(f"# Step {number}\nTurn the lever to mark {number}." for number in range(9))


def observe(library, prices, **columns):
    library.fetch({name: product_page(price) for name, price in prices.items()}, **columns)
    sequence_changes(library.store, library.name)


@pytest.fixture
def shop(local):
    """Two open products and a restricted one, each with one change of price."""
    local.configure({"schema": "product"})
    for price in ("10.00", "12.00"):
        observe(local, {"a": price}, labels={"supplier": "acme"})
        observe(local, {"hidden": price}, labels={"supplier": "zenith"}, groups=("board",))
        observe(local, {"z": price}, labels={"supplier": "bolt"})
    local.index()
    return local


def ids(items):
    return [item["source_id"] for item in items]


def test_a_client_drives_the_command_which_writes_and_fetches_nothing(shop, tmp_path):
    shop.add({"torque": "<title>Fitting</title><p>Tighten the valve to a maximum torque of 40 Nm.</p>" * 9})
    store, strays = tmp_path / "store", []

    def contents():
        with closing(sqlite3.connect(store / "table.sqlite")) as table:
            rows = table.execute("SELECT * FROM rows").fetchall()
        files = (path for path in store.rglob("*") if path.is_file() and "sqlite" not in path.name)
        return rows, {path: path.read_bytes() for path in files}, len(shop.site.requests)

    async def note(message):
        strays.append(message)  # a line that is not the protocol's arrives here

    async def session():
        command = ["-m", "sitefacts", "mcp", "--store", str(store), "--group", "board"]
        async with Client(
            StdioServerParameters(command=sys.executable, args=command), message_handler=note
        ) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == TOOLS
            assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
            arguments = [{"query": "valve"}, {"source_id": "a"}, {}, {"source_id": "hidden"}, {}]
            return [await client.call_tool(*each) for each in zip(TOOLS, arguments, strict=True)]

    before = contents()
    hits, passage, records, explained, changes = (each.structured_content for each in anyio.run(session))
    assert contents() == before
    assert strays == []
    assert "hidden" in ids(records["records"])
    for result in (hits["hits"][0], passage, records["records"][0], explained, changes["changes"][0]):
        assert result["source_id"]
        assert result["url"].startswith("http://")
        assert result.get("retrieved_at") or result["at"]
        assert result["stale"] is False


def test_a_passage_is_read_with_its_neighbours_and_on_from_there(local, call):
    local.add({"guide": GUIDE, "torque": TORQUE})
    hit = call("search", query="lever mark 4", limit=1)["hits"][0]
    read = call("read_passage", source_id="guide", chunk_id=hit["chunk_id"], context=1)
    assert [each["heading"] for each in read["passages"]] == ["Step 3", "Step 4", "Step 5"]
    further = call("read_passage", source_id="guide", chunk_id=read["next_chunk_id"], context=0)
    assert [each["heading"] for each in further["passages"]] == ["Step 6"]
    assert "previous_chunk_id" not in call("read_passage", source_id="guide")
    assert "no such passage" in call("read_passage", source_id="torque", chunk_id=hit["chunk_id"])


def test_records_are_found_by_words_and_labels_a_page_at_a_time(shop, call):
    name = shop.rig.record("a")["data"]["name"]
    first = call("find_records", query=name.upper(), limit=1)
    assert first["records"][0]["data"]["price"] == "12.00"
    last = call("find_records", query=name, limit=1, cursor=first["next_cursor"])
    assert ids(first["records"] + last["records"]) == ["a", "z"]
    assert "next_cursor" not in last
    assert call("find_records", query="kettle") == {"records": []}
    assert ids(call("find_records", query="válve v22")["records"]) == ["a", "z"]
    assert ids(call("find_records", where={"supplier": "bolt"})["records"]) == ["z"]


def test_a_call_searches_only_so_many_sources_and_says_where_to_go_on(shop, call, monkeypatch):
    everything = ids(call("find_records")["records"])
    monkeypatch.setattr("sitefacts.mcp.tools._SOURCES_A_CALL", 1)
    answers = [call("find_records")]
    while cursor := answers[-1].get("next_cursor"):
        assert "Not every source" in answers[-1]["notes"][0]
        answers.append(call("find_records", cursor=cursor))
    assert [ids(each["records"]) for each in answers] == [[name] for name in everything]
    notes = call("find_records", where={"supplier": "bolt"})["notes"]
    assert not any("No source" in note for note in notes)


def test_a_value_is_explained_and_says_when_it_is_stale(shop, call):
    shop.serve("a", "<p>Down</p>", 500)
    shop.rig.run([shop.spec("a")], refresh=True)
    explained = call("explain_value", source_id="a", field="price")
    assert explained["stale"] is True
    assert explained["reason"]
    (price,) = explained["fields"]
    assert price["value"] == "12.00"
    assert price["found_on_stored_page"] is True
    assert any("12.00" in each["quote"] for each in price["evidence"])
    assert "Its fields are: " in call("explain_value", source_id="a", field="cost")
    assert call("list_changes", source_id="a")["changes"][0]["stale"] is True


def test_changes_come_newest_first_a_page_at_a_time(shop, call):
    first = call("list_changes", field="price", limit=1)
    last = call("list_changes", field="price", limit=1, cursor=first["next_cursor"])
    assert ids(first["changes"] + last["changes"]) == ["z", "a"]
    assert "next_cursor" not in last
    assert "10.00 -> 12.00" in first["changes"][0]["summary"]
    assert call("list_changes", min_change=0.5) == call("list_changes", since="2999-01-01") == {"changes": []}


def test_a_hidden_source_is_one_that_does_not_exist(shop, call):
    for tool in ("read_passage", "explain_value", "list_changes"):
        assert call(tool, source_id="hidden") == call(tool, source_id="absent").replace("absent", "hidden"), (
            tool
        )
        assert isinstance(call(tool, ["board"], source_id="hidden"), dict), tool


def test_no_list_or_note_tells_of_a_hidden_source(shop, call):
    for tool, asked in (("search", {"query": "valve"}), ("find_records", {}), ("list_changes", {})):
        assert "hidden" not in json.dumps(call(tool, **asked)), tool
        assert "hidden" in json.dumps(call(tool, ["board"], **asked)), tool
        assert call(tool, where={"supplier": "zenith"}, **asked)["notes"][0].endswith("'acme', 'bolt'."), tool


def test_a_hidden_source_stays_hidden_when_it_is_purged(shop, call):
    remove(shop.store, shop.name, ["hidden"], purge=True)
    sequence_changes(shop.store, shop.name)
    assert "hidden" not in ids(call("list_changes")["changes"])
    assert "no source" in call("explain_value", source_id="hidden")


def test_an_argument_cannot_widen_the_groups(shop, tmp_path):
    async def session():
        async with Client(build_server(View(open_dataset(store=tmp_path / "store")))) as client:
            return await client.call_tool("find_records", {"groups": ["board"], "group": "board"})

    assert "hidden" not in anyio.run(session).content[0].text


def test_what_a_source_held_while_restricted_stays_hidden_when_it_names_an_open_page(local, call):
    for text in (SALARIES, SALARIES.replace("90,000", "95,000")):
        local.add({"pay": text}, groups=("board",))
    local.serve("open", TORQUE)
    local.rig.run([replace(local.spec("open"), id="pay")])
    sequence_changes(local.store, local.name)
    assert "40 Nm" not in json.dumps(call("read_passage", source_id="pay"))  # the index has yet to follow
    assert ",000" not in json.dumps([call("read_passage", source_id="pay"), call("list_changes")])


def test_an_item_is_hidden_as_soon_as_its_list_is(local, call, tmp_path):
    local.configure({"schema": "product", "search": False})
    for rows in ("A-1,Brass elbow,3.50,EUR", "A-1,Brass elbow,3.60,EUR\nA-2,Brass tee,4.00,EUR"):
        (tmp_path / "list.csv").write_text(f"sku,name,price,currency\n{rows}\n")
        local.rig.run([Spec("list", file=str(tmp_path / "list.csv"), many=True)], refresh=True)
    sequence_changes(local.store, local.name)
    assert len(call("find_records", query="elbow")["records"]) == 1
    assert [each["name"] for each in call("list_changes", field="price")["changes"]] == ["Brass elbow"]
    assert [each["name"] for each in call("list_changes", kind="added")["changes"]] == ["Brass tee"]
    assert call("list_changes", source_id="list") == call("list_changes")
    sources = local.store.sources(local.name)
    sources.update("list", lambda old: replace(old, spec=replace(old.spec, groups=("buyers",))))
    assert call("find_records") == {"records": []}
    assert call("list_changes") == {"changes": []}


def test_records_need_neither_an_index_nor_the_search_extra(local, call, monkeypatch):
    local.configure({"schema": "product", "search": False})
    observe(local, {"a": "10.00"})
    assert "Search is off" in call("search", query="valve")
    for name in [
        name for name in sys.modules if name.startswith(("sitefacts.search.", "sitefacts.pipeline.search."))
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "tantivy", None)
    monkeypatch.setitem(sys.modules, "numpy", None)
    assert ids(call("find_records")["records"]) == ["a"]
    assert call("explain_value", source_id="a")["fields"]
    assert '"search" extra' in call("search", query="valve")


def test_the_store_of_a_view_refuses_a_write(local):
    with pytest.raises(StoreError, match="only for reading"):
        read_only(local.store).versions().update("format", lambda _: 1)


def test_a_long_result_is_cut_and_says_so(local, call):
    local.add({"long": "\n".join(f"# Part {number}\n" + "Pull the lever. " * 35 for number in range(50))})
    found = call("search", query="lever", limit=50)
    assert len(as_text(found["hits"])) < MAX_CHARS + 100
    assert "passages fit" in found["notes"][0]


_VALUES = st.recursive(
    st.sampled_from([None, 1, "a", "é" * 5000]),
    lambda inner: (
        inner.map(lambda each: [each] * 12) | st.dictionaries(st.text(max_size=3), inner, max_size=4)
    ),
    max_leaves=4,
)


@settings(max_examples=20)
@given(_VALUES.filter(lambda value: len(str(value)) < 10**6))
def test_any_item_is_made_to_fit_and_keeps_its_source(data):
    item = fitted({"data": data, "source_id": "a"}, 3000)
    assert len(as_text(item)) < 3100
    assert item["source_id"] == "a"
    assert item.get("truncated", False) == ("éé" in str(data))
