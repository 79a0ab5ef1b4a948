"""What a reader sees of a page, with the element behind each stretch of text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import islice

from turbohtml import Axis, Element, Node, Text

from sitefacts.html.visibility import UNSEEN_TAGS
from sitefacts.values.currencies import SIGNS
from sitefacts.values.numbers import RAISED_CENTS
from sitefacts.values.superscripts import (
    CONTEXT_CHARS,
    NOTE_LETTERS,
    WHOLE_NUMBER_END,
    completes_sum,
    spell_lowered,
    spell_raised,
    write_cents,
)

MAX_CHARS = 5_000_000
# Stands between two elements' words or numbers, which would otherwise run together.
JOINT = "\u2063"

_LOWERED = 'sub, [style*="vertical-align:sub"], [style*="vertical-align: sub"]'
OFF_THE_LINE = f'sup, [style*="vertical-align:super"], [style*="vertical-align: super"], {_LOWERED}'

_BLOCK_TAGS = frozenset(
    """address article aside blockquote br button caption dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section select summary
    table tr ul td th""".split()  # noqa: SIM905
)
_CENTS = re.compile(r"\d\d(?: ?(?:[^\w\s%]|zł|Kč|kr|lei|лв\.?|TL))?")
_CENTS_CLASS = re.compile(r"cents?(?![a-z])|decimal|fraction|penn|minor|sup(?![a-z])", re.IGNORECASE)
_PRICE_CLASS = re.compile(rf"price|preis|prix|{_CENTS_CLASS.pattern}", re.IGNORECASE)
_SPLIT_PRICE = re.compile(r"(?P<before>[^\d\s]{1,4})? ?\d[\d.,\s]*\s\d\d ?(?P<after>[^\d\s*]{1,4})?[ *]*")
_SPLIT_DEPTH = 4
_NO_PART = "del, s, strike, input, button, [class*=old-price i], [class*=qty i], [class*=quantity i]"
_NEARBY_NODES = 6
_CONTROLS = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def tidy(text: str) -> str:
    """One line with single spaces, and nothing that cannot be seen or stored."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_CONTROLS.sub("", text).split())


class VisibleText:
    """The visible text of some nodes, a block to a line.

    Reading stops at `max_chars` or `max_nodes`, and leaves out each element that `skip` picks.
    """

    def __init__(
        self,
        nodes: Iterable[Node],
        *,
        skip: Callable[[Element], bool],
        max_chars: int = MAX_CHARS,
        max_nodes: int = 1_000_000,
    ) -> None:
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._nodes: list[Text] = []
        self._respelled: list[int] = []  # the pieces whose digits would otherwise join those before
        self._length = 0
        self.nodes_read = self._read(nodes, skip, max_chars, max_nodes)
        self.marked = "".join(self._pieces)  # with JOINT and RAISED_CENTS

    @property
    def text(self) -> str:
        return _written(self.marked)

    def write_back(self) -> None:
        """Spell the numbers in the tree as they are in `text`, for a reader that takes the tree."""
        for at in self._respelled:
            node, last = self._nodes[at], self._pieces[at - 1][-1]
            node.data = _written(last + self._pieces[at])[1:] + node.data[len(node.data.rstrip()) :]

    def element_at(self, offset: int) -> Element:
        parent = self._nodes[max(bisect_right(self._starts, offset) - 1, 0)].parent
        assert isinstance(parent, Element)
        return parent

    def element_around(self, start: int, end: int) -> Element:
        """The smallest element that holds all of a stretch."""
        first, last = self.element_at(start), self.element_at(end - 1)
        if first == last:
            return first
        above_last = {last, *last.ancestors}
        common = next(node for node in (first, *first.ancestors) if node in above_last)
        return common if isinstance(common, Element) else first

    def _read(
        self, nodes: Iterable[Node], skip: Callable[[Element], bool], max_chars: int, max_nodes: int
    ) -> int:
        stack = [(iter(nodes), False)]
        gap, count = "", 0
        while stack and self._length < max_chars and count < max_nodes:
            children, is_block = stack[-1]
            for node in children:
                count += 1
                if type(node) is Text:
                    data = node.data
                    if data.isspace() or not (words := tidy(data[: max_chars + 5000])):
                        gap = gap or " "
                        continue
                    self._add(node, words, gap or (" " if data[0].isspace() else ""))
                    gap = " " if data[-1].isspace() else ""
                elif type(node) is Element and (tag := node.tag) not in UNSEEN_TAGS:
                    opens_block = tag in _BLOCK_TAGS
                    if next(node.stripped_strings, None) is None:  # such as a gallery: no need to look inside
                        gap = "\n" if opens_block else _gap_of(node, gap)
                        continue
                    if skip(node):
                        continue
                    gap = "\n" if opens_block else gap
                    stack.append((iter(node), opens_block))
                    break
            else:
                stack.pop()
                gap = "\n" if is_block else gap
        return count

    def _add(self, node: Text, words: str, gap: str) -> None:
        if not self._pieces:
            gap = ""
        elif not (gap and words[:2].isalpha() and words not in NOTE_LETTERS):  # most words stand apart
            gap, words = self._attach(node, words, gap)
        self._starts.append(self._length + len(gap))
        self._nodes.append(node)
        self._pieces.append(gap + words)
        self._length += len(gap) + len(words)

    def _attach(self, node: Text, words: str, gap: str) -> tuple[str, str]:
        """What separates these words from the last, and their spelling there."""
        if gap != "\n" and (spelled := self._off_the_line(node, words)) != words:
            self._respelled.append(len(self._pieces))
            return gap, spelled
        joint = self._join(node, words, gap)
        if joint != gap and words[0].isdecimal() and not self._pieces[-1][-1].isalpha():
            self._respelled.append(len(self._pieces))
        return joint, words

    def _off_the_line(self, node: Text, words: str) -> str:
        may_be_mark = (words[-1].isdecimal() and len(words) <= CONTEXT_CHARS) or words in NOTE_LETTERS
        if not may_be_mark or not isinstance(parent := node.parent, Element):
            return words
        mark = parent.closest(OFF_THE_LINE)
        if not mark or mark in self._nodes[-1].ancestors:
            return words
        before = "".join(piece[-CONTEXT_CHARS:] for piece in self._pieces[-3:])
        return words if _are_cents(mark, before, words) else _spell(mark, before, words)

    def _join(self, node: Text, words: str, gap: str) -> str:
        """What separates these words from the last, given the white space between them."""
        last = self._pieces[-1]
        if words[0].isdecimal() and last[-1] in "0123456789.,":
            may_be_cents = _CENTS.fullmatch(words) and self._ends_in_whole_number()
            if may_be_cents and (not gap or _holds_cents(node) or _splits_price(self._nodes[-1], node)):
                return RAISED_CENTS
            if last[-1].isdecimal() and gap != "\n" and node.parent != self._nodes[-1].parent:
                return gap + JOINT
        if words[0].isdecimal() and not gap and _is_footnote(node, words, last):
            return f" {JOINT}"
        if words[0] in ".," and last[-1].isdecimal() and words[1:3].isdecimal() == (len(words) > 1):
            return ""
        if not gap and last[-1].isalnum() and words[0].isalnum() and node.parent != self._nodes[-1].parent:
            return JOINT
        return gap

    def _ends_in_whole_number(self) -> bool:
        tail = "".join(piece[-20:] for piece in self._pieces[-2:])
        number = WHOLE_NUMBER_END.search(tail)
        return number is not None and not tail[: number.start()].endswith(RAISED_CENTS)


def _written(marked: str) -> str:
    return write_cents(re.sub(rf"(?<=\d){JOINT}(?=\d)", " ", marked).replace(JOINT, ""))


def _gap_of(wordless: Element, gap: str) -> str:
    if not len(wordless):
        return gap
    return "\n" if wordless.select_one("br, div, p") else gap or (" " if wordless.text else "")


def _is_footnote(node: Text, words: str, last: str) -> bool:
    """Whether digits straight after a currency sign are neither its amount nor its cents: 49 €¹."""
    if last[-1] not in "€$£" or _CENTS.fullmatch(words):
        return False
    is_raised = isinstance(node.parent, Element) and node.parent.tag == "sup"
    return is_raised or last[:-1].rstrip()[-1:].isdecimal()


def _are_cents(mark: Element, before: str, digits: str) -> bool:
    """Whether digits off the line end a price, as in $64<sup>99</sup>, and are no exponent or note."""
    before = before.rpartition("\n")[2].replace(JOINT, "").rstrip()
    if re.fullmatch(r"[.,]\d{2,3}|[€$£]\d\d", before[-1:] + digits):  # 12,<sup>50</sup> and 12€<sup>50</sup>
        return True
    if not _CENTS.fullmatch(digits) or not WHOLE_NUMBER_END.search(before):
        return False
    after = " ".join(node.data for node in islice(mark.following, _NEARBY_NODES) if type(node) is Text)
    stands_alone = before != "10" and not any(map(str.isalpha, before)) and not _words_follow(mark)
    nearest = (mark, *mark.find_all(axis=Axis.ANCESTORS, limit=2))
    is_priced = any(_PRICE_CLASS.search(node.attr("class") or "") for node in nearest)
    return stands_alone or is_priced or completes_sum(before, digits, tidy(f"|{after}")[1:CONTEXT_CHARS])


def _spell(mark: Element, before: str, digits: str) -> str:
    return (spell_lowered if mark.matches(_LOWERED) else spell_raised)(before, digits)


def _words_follow(mark: Element) -> bool:
    return any(node.text.strip() for node in islice(mark.next_siblings, _NEARBY_NODES))


def _holds_cents(node: Text) -> bool:
    parent = node.parent
    return isinstance(parent, Element) and (
        parent.tag in ("sup", "small") or _CENTS_CLASS.search(parent.attr("class") or "") is not None
    )


def _splits_price(whole: Text, cents: Text) -> bool:
    """Whether a box holds only a number, two digits in another element, and one currency sign."""
    above = set(islice(whole.ancestors, _SPLIT_DEPTH))
    box = next((node for node in islice(cents.ancestors, 1, _SPLIT_DEPTH) if node in above), None)
    first, second = whole.parent, cents.parent
    if not (isinstance(box, Element) and isinstance(first, Element) and isinstance(second, Element)):
        return False
    if box.tag in ("tr", "ul", "ol", "dl", "select") or first == second or box.select_one(_NO_PART):
        return False
    for near in (box, *box.find_all(axis=Axis.ANCESTORS, limit=1)):
        if found := _SPLIT_PRICE.fullmatch(" ".join(islice(near.stripped_strings, _NEARBY_NODES + 1))):
            signs = [each for each in (found["before"], found["after"]) if each]
            is_priced = _PRICE_CLASS.search(near.attr("class") or "") or first.tag not in _BLOCK_TAGS
            if len(signs) == 1:
                return signs[0] in SIGNS and bool(is_priced)
    return False


def text_prefix(element: Node, max_chars: int) -> str:
    """The start of an element's text, hidden or not, at a cost that does not grow with the element."""
    pieces, length = [], 0
    for piece in islice(element.strings, 3 * max_chars):
        pieces.append(piece[: 20 * max_chars])
        length += len(pieces[-1].strip())
        if length > max_chars:
            break
    return tidy("".join(pieces))[:max_chars]


def as_quote(marked: str) -> str:
    """A stretch of `VisibleText.marked` as the page spells it."""
    return tidy(marked.replace(JOINT, "").replace(RAISED_CENTS, ""))
