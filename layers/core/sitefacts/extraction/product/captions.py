"""What a short line above or below an amount says of it, where no listed phrase does."""

import re
from itertools import islice

from sitefacts.extraction.product.basis_words import label_words
from sitefacts.extraction.product.mentions import MAX_LABEL_WORDS, Mention, Role, class_labels
from sitefacts.extraction.product.price_words import BEFORE, CONNECTIVES, PRICES, STEMS, WAIVERS
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.shop_words import STOCK
from sitefacts.extraction.product.wording import MAX_CAPTION_CHARS, is_boxed_with, strange_words
from sitefacts.html.text import as_quote, text_prefix
from sitefacts.values.lexicon import count_words, squash, words_of, words_outside

# A rating or a code, a label with its own value, or a sentence.
_STATEMENT = re.compile(r"\A\W*\d|\d\W*\Z|[:：]\s*\S|[.!?\"]\Z")
_COSTS = (Role.EXTRA, Role.DELIVERY)
_NO_LABEL = "a, button, h1, [class*=brand i], [class*=vendor i], [class*=badge i], [class*=subtitle i]"


def role_by_caption(mention: Mention) -> Role | None:
    """The role that the stems of such a line point to, if the line plainly goes with the amount."""
    above, below = mention.context.above, mention.context.below
    opening = words_of(below[:MAX_CAPTION_CHARS])[:1]
    is_restricted = bool(opening) and BEFORE.labels(opening[0]) == ["only"]  # "only for card holders"
    if is_restricted and _role_of_price(below) == Role.MEMBER:
        return Role.MEMBER
    for caption in (above, "" if CONNECTIVES.isdisjoint(opening) else below):
        if (role := _role_of_price(caption)) and (caption.endswith(":") or is_boxed_with(mention, caption)):
            return role
    return _role_of_cost(mention) if 0 < len(above) <= MAX_CAPTION_CHARS else None


def _role_of_price(caption: str) -> Role | None:
    said = " ".join(words_of(caption)) if 0 < len(caption) <= MAX_CAPTION_CHARS else ""
    return next((role for role in (Role.MEMBER, Role.HISTORY) if said and STEMS[role].search(said)), None)


def _role_of_cost(mention: Mention) -> Role | None:
    """Whether the line above labels a fee or a threshold. One such as "No hidden fees" is only a note."""
    caption = mention.context.above
    if PRICES.search(caption):
        return None
    if STEMS["delivery"].search(caption.lower()):
        words = words_of(caption)
        if any(each.label in ("start", "limit") and each.end == len(words) for each in BEFORE.find(words)):
            return Role.DELIVERY  # "Free delivery from"
    if not STEMS["extra"].search(caption.lower()) or WAIVERS.labels(caption):
        return None
    opens_box = not mention.styled and is_boxed_with(mention, caption, opens=True)
    return Role.EXTRA if opens_box or _is_plainly_label(mention) else None


def has_strange_caption(mention: Mention, region: Region) -> bool:
    """Whether an amount that is alone on its line has a label that is not understood: "Blade sharpening".

    Above a bare amount, any such line may be its label. One that a class calls a price needs a closer tie.
    """
    above, below, amount = mention.context.above, mention.context.below, mention.amount
    if _is_strange(above, mention, amount.start - len(mention.context.before) - 2, region):
        return not mention.styled or _is_plainly_label(mention) or _is_paired(mention, above, region)
    is_strange = not mention.styled and _is_strange(below, mention, amount.end + 1, region)
    return is_strange and _is_paired(mention, below, region)


def _is_strange(line: str, mention: Mention, at: int, region: Region) -> bool:
    """`at` is a place within the line."""
    if not 0 < len(line) <= MAX_CAPTION_CHARS or _STATEMENT.search(line) or PRICES.search(line):
        return False
    words = label_words(line)
    if mention.styled and count_words(words) > MAX_LABEL_WORDS:
        return False
    labels = {phrase.label for phrase in BEFORE.find(words)}
    names_cost = not labels.isdisjoint(_COSTS) or any(STEMS[role].search(line.lower()) for role in _COSTS)
    if names_cost and ("free" in labels or WAIVERS.find(words)):
        return False
    strange = strange_words(words_outside(words, STOCK.find(words)), region)
    is_unknown = strange == words if mention.styled else bool(strange)
    is_own_text = mention.passage.visible.element_at(at).closest(_NO_LABEL) is None
    return (names_cost or is_unknown) and is_own_text


def _is_plainly_label(mention: Mention) -> bool:
    return mention.context.above.endswith((":", "：")) or mention.element.closest("td, dd") is not None


def _is_paired(mention: Mention, line: str, region: Region) -> bool:
    """Whether a box that no class calls a price holds the amount, the line, and nothing else."""
    length = len(squash(as_quote(line + mention.amount.text)))
    for box in islice(region.branch(mention.element), 4):
        if (held := len(squash(text_prefix(box, 2 * MAX_CAPTION_CHARS)))) >= length:
            return held == length and "price" not in class_labels(box)
    return False
