import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts import check_citations
from sitefacts.search.citations import Hit
from sitefacts.search.claim_values import has_values_of


@pytest.mark.parametrize(
    ("claim", "quote"),
    [
        ("The timeout is 48 hours", "| View Lambda"),
        ("The timeout is 48 hours", "after 148 hours"),
        ("The timeout is 48 hours", "after 48.5 hours"),
        ("The timeout is forty-eight hours", "after forty hours"),
        ("It takes 5 or 6 days", "It takes 5 days"),
        ("It works at 5 °C", "down to −5 °C"),
        ("It costs $5", "It costs $5 million"),
        ("It costs $50", "It costs €50"),
        ("There are 106", "There are 10⁶"),
        ("Tighten to 22 Nm", "Tighten the V-22"),
        ("Use the V-22", "Use the V-220"),
        ("Use the V-22", "Use the V-22-B"),
        ("Use the V-22", "Use the W-22"),
        ("Use the 22-V", "Use the 22-W"),
        ("It is 316L steel", "316Ti steel"),
        ("Set max_wal_size", "Set min_wal_size"),
        ("Install 1.2.3", "Install 1.2.4"),
        ("Due on 5 April 2026", "Due on 5 March 2026"),
        ("Due on 2026-05-03", "Due on 2026-03-05"),
        ("Due in April 2026", "Due in March 2026"),
        ("Due in April", "Due in March"),
        ("Due on March 5, 2027", "Due on March 5"),
        ("Fällig am 5. Juni 2026", "Fällig am 5. März 2026"),
        ("It takes 5 hours", "Due on 5 March 2026"),
        ("期限は48時間です", "期限は148時間です"),
    ],
)
def test_a_value_that_the_quote_lacks_is_noticed(claim, quote):
    assert not has_values_of(claim, quote)


@pytest.mark.parametrize(
    ("claim", "quote"),
    [
        ("Tape is one of the things you need", "Use sealing tape"),
        ("It costs $1299", "only $1,299.00"),
        ("It costs 1,299.50 euros", "1.299,50 €"),
        ("It costs $1,200,000", "$1.2 million"),
        ("There is a 30-day limit", "within thirty days"),
        ("Up to 250 of them", "two hundred and fifty"),
        ("It lasts 1 year", "for one year"),
        ("It takes 10 to 20 days", "10–20 days"),
        ("It takes 5-to-10 days", "5 to 10 days"),
        ("It is 40Nm", "| torque | **40** Nm |"),
        ("It needs 230 volts", "230V"),
        ("It needs 230V", "230 V"),
        ("It covers 5 m²", "5 square metres"),
        ("Use the v22", "the V‑22/V‑23 range"),
        ("It meets ISO 9001", "ISO9001"),
        ("It is V-22-compatible", "V-22-compatible"),
        ("Due on March 5th, 2026", "Due 2026-03-05"),
        ("Due on 5 March 2026", "Fällig am 05.03.2026"),
        ("Due on 5 March 2026", "le 5 mars 2026"),
        ("Due in March 2026", "Due on 5 March 2026"),
        ("Due in 2026", "Due on 5 March 2026"),
        ("May I? Up to 5 may be sent", "send up to 5"),
        ("It weighs 2 kg", "weight:2kg"),
        ("Install version 2.1", "Install v2.1"),
        ("Opens at 10:30", "from 10:30"),
    ],
)
def test_another_spelling_of_a_value_will_do(claim, quote):
    assert has_values_of(claim, quote)


@given(st.text("0123456789 .,-/:$aVx_%²") | st.text())
def test_a_quote_has_its_own_values(text):
    assert has_values_of(text, text)


@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_two_counts_agree_only_if_they_are_equal(claimed, quoted):
    assert has_values_of(f"{claimed} hours", f"{quoted:,} hours") == (claimed == quoted)


def test_the_public_check_drops_such_a_claim():
    place = {"source_id": "a", "url": "", "title": "", "heading": "", "page": None, "retrieved_at": ""}
    hit = Hit(chunk_id="c", text="It ends after 148 hours.", start=0, end=24, score=1, stale=False, **place)
    claims = [{"text": f"It lasts {n} hours.", "chunk_id": "c", "quote": "148 hours"} for n in (48, 148)]
    checked = check_citations(claims, [hit])
    assert [claim.text for claim in checked.claims] == ["It lasts 148 hours."]
    assert [claim.reason for claim in checked.dropped] == ["value_not_in_quote"]
