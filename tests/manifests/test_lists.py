import json
from enum import Enum

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.errors import BadInput
from sitefacts.manifests.reading import read_entries, read_listed

URL = "https://shop.example/mug"
values = st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1 |é", max_size=4)
columns = st.sampled_from(["id", "sku", "Groups", "pages", "supplier"])


def outcome(entries):
    try:
        return list(entries)
    except BadInput as error:
        return str(error).partition(": ")[2]


@given(st.dictionaries(columns, values | st.lists(values, max_size=2)))
def test_an_entry_is_read_as_the_same_one_in_json(cells):
    entries = [{"url": URL, **cells}]
    assert outcome(read_listed(entries)) == outcome(read_entries(json.dumps(entries).encode(), "a.json"))


def test_a_value_that_reads_like_a_place_is_quoted_as_it_is():
    with pytest.raises(BadInput, match="entry 1: the pages 'see on line 3 with other' must"):
        list(read_listed([{"url": URL, "pages": "see on line 3 with other"}]))


def test_an_enum_gives_its_value():
    group = Enum("Group", {"STAFF": "staff"}, type=str).STAFF
    [entry] = read_listed([{"url": URL, "groups": [group]}])
    assert json.dumps(entry.spec.groups) == '["staff"]'
    assert type(entry.spec.groups[0]) is str


def test_an_entry_that_holds_itself_is_refused():
    entry = {"url": URL}
    entry["note"] = entry
    with pytest.raises(BadInput, match="entry 1: it is nested too deeply"):
        list(read_listed([entry]))
