"""Shadow roots and streamed blocks stand where a browser shows them."""

import pytest

from sitefacts.html.page import Page


def page_of(body):
    return Page(f"<!doctype html><body>{body}".encode(), "https://shop.example/")


def lines(body):
    return page_of(body).text.split("\n")


def shadow(inside, children="", mode="open"):
    return f'<x-box><template shadowrootmode="{mode}">{inside}</template>{children}</x-box>'


@pytest.mark.parametrize("mode", ["open", "closed"])
def test_a_shadow_root_shows_in_place_of_its_hosts_children(mode):
    assert lines(f"<p>a</p>{shadow('<p>b</p>', '<p>unslotted</p>', mode)}<p>c</p>") == ["a", "b", "c"]


def test_slots_take_their_children_or_keep_their_own():
    inside = '<p><slot name="x">unused</slot></p><p><slot></slot></p><p><slot name="y">c</slot></p>'
    assert lines(shadow(inside, 'b<i slot="x">a</i>')) == ["a", "b", "c"]


def test_a_slot_passes_its_children_to_an_inner_root():
    inner = shadow('<p>a</p><p><slot name="in"></slot></p>', '<slot slot="in"></slot>')
    assert lines(shadow(inner, "b")) == ["a", "b"]


def test_a_shadow_roots_styles_hold_only_within_it():
    styles = "<style>.off{display:none}.was{text-decoration:line-through}</style>"
    page = page_of(shadow(f'{styles}<p class="off">x</p><p class="was">a</p>') + '<p class="off was">b</p>')
    assert page.text == "a\nb"
    assert [page.visibility.strikes(each) for each in page.document.select(".was")] == [True, False]


def test_a_plain_template_stays_unseen():
    assert lines("<p>a</p><template><p>x</p></template>") == ["a"]


BOUNDARY = '<!--$?--><template id="B:0"></template><!--$--><p>Wait</p><!--/$--><p>Loading</p><!--/$-->'


def test_streamed_blocks_replace_their_fallbacks_and_placeholders():
    blocks = """<div hidden id="S:0"><p>b</p><template id="P:1"></template></div>
        <div hidden id="S:1"><p>c</p></div><script>$RS("S:1","P:1");$RC("B:0","S:0")</script>"""
    assert lines(f"<main><p>a</p>{BOUNDARY}<p>d</p></main>{blocks}") == ["a", "b", "c", "d"]


def test_a_block_that_no_script_moves_stays_hidden():
    assert lines(f'<main>{BOUNDARY}</main><div hidden id="S:0"><p>b</p></div>') == ["Wait", "Loading"]


@pytest.mark.parametrize("call", ['$RC("B:0","S:0")', '$RC("B:0","B:0")', '$RS("S:9","B:0")'])
def test_a_move_that_cannot_be_made_is_left_out(call):
    assert lines(f'<p>a</p><div hidden id="S:0">{BOUNDARY}</div><script>{call}</script>') == ["a"]
