import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.recovery.verify import verify
from sitefacts.pipeline.search.labels import search_labels, where_notes
from tests.pipeline.search.library import RETURNS, SALARIES, TORQUE

LABELS = {
    "a": {"maker": "acme", "year": "2026"},
    "b": {"maker": "acme", "year": "2027"},
    "c": {"maker": "bolt & co", "year": "2027"},
    "d": {},
}


def fill(library):
    for name, labels in LABELS.items():
        library.fetch({name: TORQUE}, labels=labels)
    library.add({"secret": SALARIES}, labels={"maker": "zenith", "deal": "merger"}, groups=("board",))


def notes(library, where, groups=None):
    return where_notes(library.store, library.name, where, groups)


def test_labels_narrow_and_values_widen(library):
    fill(library)
    assert sorted(library.found("torque", where={"Maker": "acme"})) == ["a", "b"]
    assert library.found("torque", where={"maker": "acme", "year": "2027"}) == ["b"]
    assert sorted(library.found("torque", where={"maker": ["acme", "bolt & co"]})) == ["a", "b", "c"]
    assert [each.source_id for each in library.ask("maximum torque?", where={"year": "2026"}).claims] == ["a"]
    assert library.ask("maximum torque?", where={"year": "1900"}).reason == "nothing_found"


def test_any_filter_gives_just_the_open_sources_that_meet_it(local):
    fill(local)
    values = st.lists(st.sampled_from(["acme", "bolt & co", "zenith", "2026", "2027", "*"]), min_size=1)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(st.sampled_from(["maker", "year", "deal"]), values))
    def check(where):
        meet = {name for name, has in LABELS.items() if all(has.get(each) in where[each] for each in where)}
        assert set(local.found("torque salary", where=where)) == meet

    check()


def test_the_filter_comes_before_ranking(local):
    local.fetch({f"near-{number}": TORQUE for number in range(12)}, labels={"kind": "manual"})
    local.add({"far": RETURNS}, labels={"kind": "terms"})
    assert local.found("maximum torque", limit=1, where={"kind": "terms"}) == ["far"]


def test_new_labels_hold_with_no_fetch_and_no_embedding(library):
    library.add({"a": TORQUE}, labels={"state": "draft"})
    library.rig.run([library.spec("a", labels={"state": "final"})])
    assert library.found("torque", where={"state": "draft"}) == []
    assert search_labels(library.store, library.name) == {"state": ["final"]}
    library.model.texts.clear()
    library.index()
    assert library.model.texts == []
    assert library.found("torque", where={"state": "final"}) == ["a"]
    assert search_labels(library.store, library.name) == {"state": ["final"]}


def test_verify_finds_an_index_that_lacks_a_label(local):
    local.add({"a": TORQUE}, labels={"state": "draft"})
    local.rig.run([local.spec("a", labels={"state": "final"})])
    local.store.table.commit([local.store.index_outbox(local.name).delete("a")])
    assert len(verify(local.store).problems) == 1


def test_what_no_source_has_gets_a_note(local):
    fill(local)
    assert notes(local, {"maker": "acme", "year": ["2026", "2027"]}) == []
    assert notes(local, {"makre": "acme"})[0].endswith("the label 'makre'. Did you mean 'maker'?")
    assert notes(local, {"maker": "ACME"})[0].endswith("Did you mean 'acme'?")
    assert notes(local, {"colour": "red"})[0].endswith("The labels are 'maker', 'year'.")


def test_notes_tell_nothing_of_hidden_sources(local):
    fill(local)
    assert notes(local, {"maker": "zenith"})[0].endswith("The values are 'acme', 'bolt & co'.")
    assert notes(local, {"maker": "zenith"}, ["board"]) == []
    local.rig.run([local.spec("c", labels=LABELS["c"], groups=("board",))])  # and not yet indexed
    assert search_labels(local.store, local.name) == {"maker": ["acme"], "year": ["2026", "2027"]}


@pytest.mark.parametrize(
    "where", ["a=b", {"a": 1}, {"a": []}, {"a": ""}, {" ": "b"}, {1: "b"}, {"a": {"b": "c"}}]
)
def test_a_bad_filter_is_refused(local, where):
    with pytest.raises(BadInput, match="where"):
        local.search("torque", where=where)
