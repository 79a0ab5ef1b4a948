"""Where a page states a mapper's value, and whether it states it of the field and of the page's subject."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence
from sitefacts.extraction.fields.findings import brief
from sitefacts.extraction.fields.labels import is_answer, looseness, verdict
from sitefacts.extraction.fields.reader import Reader, fold
from sitefacts.extraction.fields.shapes import NUMERIC, Shape
from sitefacts.extraction.proposals.layout import Zone
from sitefacts.extraction.proposals.visible_lines import Clause, VisibleLines
from sitefacts.extraction.results import Finding
from sitefacts.html.linked_data import scalars
from sitefacts.values.lexicon import words_of_name

# Any page has many of these, so being on it is not enough.
_COMMON = (*NUMERIC, "date", "date-time", "boolean")
_MONEY_WORDS = {"salary", "pay", "wage", "price", "cost", "rent", "fee", "revenue", "budget", "deposit"}
_OPENS_WITH_VALUE = re.compile(r"\D*\d[\d.,]*+(?! ?%|: )")  # unlike "5% of salary" and "Room 1: 12 m²"
_LOOSE = 2  # words besides the field's name, from which on a label is only a mention


class Occurrence(NamedTuple):
    evidence: Evidence
    is_labelled: bool
    zone: Zone = Zone.MAIN
    looseness: int = _LOOSE


def find_occurrences(
    reader: Reader, visible: VisibleLines, shape: Shape, value: Any, *, loosely: bool = False
) -> Iterator[Occurrence]:
    """Each place in the text or the markup that states a scalar."""
    if shape.kind in ("text", "link"):
        for line in visible.find_all(str(value)):
            yield Occurrence(line.cite("text"), False, visible.layout.zone(line.element))
    else:
        for clause in visible.clauses:
            if _states(reader, clause, shape, value, loosely):
                yield _occurrence(reader, visible, clause, shape)
    for datum in scalars(reader.page.markup):
        text = datum.text
        # A description in markup is prose that nobody sees, so only a whole value counts.
        if shape.kind == "text":
            is_stated = fold(text) == fold(str(value))
        else:
            is_stated = len(text.split()) <= 3 and reader.supports(text, shape, value, loosely=True)
        if is_stated and ((is_labelled := _has_label(reader, shape, datum.path)) or shape.kind != "boolean"):
            yield Occurrence(datum.cite(text), is_labelled, Zone.MAIN if is_labelled else Zone.MARGIN)


def weigh(reader: Reader, visible: VisibleLines, shape: Shape, value: Any, *, is_quoted: bool) -> Finding:
    """A scalar with its best evidence, and the doubt that its place or a rival raises.

    A value that `is_quoted` needs no label.
    """
    occurrences = find_occurrences(reader, visible, shape, value)
    best = min(
        occurrences,
        key=lambda o: (o.zone == Zone.OTHERS, not o.is_labelled, o.zone, o.looseness),
        default=None,
    )
    finding = Finding(value, [best.evidence] if best else [])
    if reader.recipe.record_schema == "product" and shape.path not in reader.recipe.extra_fields:
        return finding  # the product extractor judges its role
    if problem := best and _misplacement(reader, visible, shape, best, is_quoted):
        finding.doubts.append(Doubt("evidence_mismatch", f"{brief(value)} is on the page, but {problem}."))
    elif best is None and shape.kind == "boolean":
        detail = f"Nothing on the page plainly says {'yes' if value else 'no'} to {shape.path}."
        finding.doubts.append(Doubt("evidence_mismatch", detail))
    if best and not shape.is_listed and (rival := _rival(reader, visible, shape, value, best)):
        quote = brief(rival.evidence[0].quote)
        detail = f"The mapper gives {brief(value)} for {shape.path}, but the page says {quote}."
        finding.doubts.insert(0, Doubt("evidence_mismatch", detail))
        finding.rivals = [rival, Candidate(value=value, evidence=finding.evidence)]
    return finding


def labelled_values(
    reader: Reader, visible: VisibleLines, shape: Shape
) -> Iterator[tuple[Occurrence, Clause, Any]]:
    """Each number, date, yes or no that stands under the field's own name."""
    names = reader.names(shape)
    for clause in visible.clauses if shape.kind in _COMMON else ():
        if shape.kind == "boolean":
            values = [said for said in [_verdict(reader, clause, shape)] if said is not None]
        elif _OPENS_WITH_VALUE.match(clause.text) and _looseness(clause, names) < _LOOSE:
            values = [readings[0] for readings in reader.mentions(clause.text, shape, priced_first=True)]
        else:
            continue
        if values:
            yield _occurrence(reader, visible, clause, shape), clause, values[0]


def _misplacement(
    reader: Reader, visible: VisibleLines, shape: Shape, best: Occurrence, is_quoted: bool
) -> str | None:
    if best.zone == Zone.OTHERS and not shape.is_listed:
        return "only among other items"
    if shape.kind not in _COMMON or best.looseness < _LOOSE:
        return None
    if _MONEY_WORDS.intersection(words_of_name(shape.path)) and _is_no_sum(reader, visible, shape, best):
        return "as no sum of money"
    if best.is_labelled:
        return None
    may_do = is_quoted or _stands_alone(reader, visible, shape, best)
    if may_do and best.zone != Zone.MARGIN and not _is_answered(reader, visible, shape):
        return None
    return f"nothing there calls it {shape.path}"


def _is_no_sum(reader: Reader, visible: VisibleLines, shape: Shape, occurrence: Occurrence) -> bool:
    """Whether a number in the text has no currency, on a page that gives its sums one."""
    is_bare = occurrence.evidence.method == "text" and not _has_sum(reader, occurrence.evidence.quote)
    return shape.kind in NUMERIC and is_bare and _has_sum(reader, visible.text)


def _has_sum(reader: Reader, text: str) -> bool:
    return any(number.is_money for number in reader.numbers(text))


def _is_answered(reader: Reader, visible: VisibleLines, shape: Shape) -> bool:
    """Whether the page gives the field in words, as in "Salary: competitive"."""
    names = reader.names(shape)
    return any(
        looseness(found[1], names) == 0 and visible.layout.zone(clause.line.element) == Zone.MAIN
        for clause in visible.clauses
        if (found := re.fullmatch(r"([^:\d]{1,40}): \D+", clause.text))
    )


def _stands_alone(reader: Reader, visible: VisibleLines, shape: Shape, occurrence: Occurrence) -> bool:
    """Whether this is the only sum of money, or the only date, that the page gives of its subject."""

    def found_in(text: str) -> set[Any]:
        if shape.kind in NUMERIC:
            return {tuple(reader.readings(number)) for number in reader.numbers(text) if number.is_money}
        return set(map(tuple, reader.mentions(text, shape)))

    own, label = found_in(occurrence.evidence.quote), re.split(r"\d", occurrence.evidence.quote)[0]
    if len(own) != 1 or re.search(r"[^\W\d]{4}", label):  # "Bonus: £2,000" is another field's
        return False
    return all(
        found <= own or visible.layout.zone(clause.line.element) > occurrence.zone
        for clause in visible.clauses
        if (found := found_in(clause.text))
    )


def _rival(
    reader: Reader, visible: VisibleLines, shape: Shape, value: Any, own: Occurrence
) -> Candidate | None:
    """Another value that is at least as plainly the field's."""
    reach = own.zone if own.is_labelled else max(own.zone, Zone.SIDE)
    for occurrence, clause, other in labelled_values(reader, visible, shape):
        is_as_plain = occurrence.zone <= reach and occurrence.looseness < max(own.looseness, 1)
        if (
            occurrence.looseness
            and _has_sum(reader, own.evidence.quote)
            and not _has_sum(reader, clause.text)
        ):
            continue  # "Salary band 7"
        if is_as_plain and not _states(reader, clause, shape, value, loosely=True):
            return Candidate(value=other, evidence=[occurrence.evidence])
    return None


def _states(reader: Reader, clause: Clause, shape: Shape, value: Any, loosely: bool) -> bool:
    if shape.kind == "boolean":
        return value is _verdict(reader, clause, shape)
    return reader.supports(clause.text, shape, value, loosely=loosely)


def _verdict(reader: Reader, clause: Clause, shape: Shape) -> bool | None:
    if ruled := reader.ruled_values(clause.text, shape):
        return bool(ruled[0])
    names = reader.names(shape)
    if (said := verdict(clause.text, names)) is not None:
        return None if clause.is_qualified and said else said
    return verdict(f"{clause.label} {clause.text}", names) if is_answer(clause.text) else None


def _occurrence(reader: Reader, visible: VisibleLines, clause: Clause, shape: Shape) -> Occurrence:
    element = clause.line.element
    evidence = clause.line._replace(text=clause.text).cite("text")
    if shape.kind == "boolean":
        return Occurrence(evidence, True, visible.layout.zone(element), 0)
    names = [element.attr(name) or "" for name in ("class", "id", "itemprop")]
    loose = _looseness(clause, reader.names(shape))
    if _has_label(reader, shape, " ".join(names)):
        loose = min(loose, _LOOSE - 1)
    is_labelled = loose < _LOOSE or _has_label(reader, shape, f"{clause.label} {clause.text}")
    return Occurrence(evidence, is_labelled, visible.layout.zone(element), loose)


def _looseness(clause: Clause, names: list[list[str]]) -> int:
    counts = (looseness(text, names) for text in (clause.text, f"{clause.label} {clause.text}"))
    return min([_LOOSE, *(count for count in counts if count is not None)])


def _has_label(reader: Reader, shape: Shape, text: str) -> bool:
    words = {word for name in reader.names(shape) for word in name} - {"is", "has", "of", "at", "in", "the"}
    return not words.isdisjoint(words_of_name(text))
