import time

from hypothesis import given
from hypothesis import strategies as st

from sitefacts.documents.document import Document
from sitefacts.documents.passages import changed_passages


def passages(old, new, **more):
    return list(changed_passages(Document("T", old, **more), Document("T", new, **more)))


def test_lines_that_break_anew_are_no_change():
    assert passages("One two\nthree. Four.", "One\ntwo three.  Four.") == []


def test_a_row_is_a_passage_and_has_its_page():
    (passage,) = passages("| a | 1 |\n| b | 2 |", "| a | 1 |\n| b | 3 |", first_page=4, page_offsets=[0, 10])
    assert "3" in passage.new
    assert "a" not in passage.new
    assert passage.page == 5


def test_a_long_passage_is_shown_where_it_differs():
    (passage,) = passages("word " * 1000 + "old " + "word " * 1000, "word " * 1000 + "new " + "word " * 1000)
    assert " old " in passage.old
    assert len(passage.new) < 700


@given(st.sets(st.integers(0, 30)), st.sets(st.integers(0, 30)))
def test_the_passages_hold_just_the_sentences_that_came_and_went(old, new):
    found = passages(*(" ".join(f"S{number}." for number in sorted(each)) for each in (old, new)))
    assert {word for each in found for word in (each.new or "").split()} == {f"S{n}." for n in new - old}
    assert {word for each in found for word in (each.old or "").split()} == {f"S{n}." for n in old - new}


def test_a_long_document_with_many_edits_takes_no_quadratic_time():
    old = " ".join(f"Rule {number} holds." for number in range(15_000))
    started = time.process_time()
    assert len(passages(old, old.replace("0 holds", "0 fell"))) == 1500
    assert time.process_time() - started < 1
