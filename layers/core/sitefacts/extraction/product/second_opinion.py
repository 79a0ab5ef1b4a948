"""How likely each visible amount is to be the price, by logistic regression on its signs.

`training/amounts.py` learns the weights from labelled pages. The rules ask only where they are in doubt.
"""

import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, cached_property
from importlib.resources import files

from sitefacts.extraction.product.mentions import Mention, Role
from sitefacts.extraction.product.visible_prices import NEAR_PRICE, VisiblePrices, may_be_reduction

WEIGHTS_FILE = "amount_weights.json"
BIAS = "(bias)"
IN_SCRIPTS = "in scripts"
MAX_AMOUNTS = 40

_DISTANCES = (30, 100, 300, 600, 1200)  # characters from the heading
_WORD_COUNTS = (0, 3)
# The signs that speak for an amount itself, and not only for its place among the others.
_MARKS = {IN_SCRIPTS, "stressed", "tax note", "has a former price"}
_PRICE_KEY = re.compile(r"""(?:pric|preis|prix|amount)\w{0,12}\\?["']?\s?[:=]\s?\\?["']?\Z""", re.IGNORECASE)
_MAX_SCRIPT_HITS = 30


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())
    return weights


def probability(signs: set[str]) -> float:
    total = math.fsum(_weights().get(sign, 0) for sign in (BIAS, *signs))
    return 1 / (1 + math.exp(-total))


class SecondOpinion:
    def __init__(self, visible: VisiblePrices, is_declared: Callable[[Mention], bool] | None = None) -> None:
        """`is_declared` tells the amounts that markup confirms, on a page whose markup has a price."""
        self._visible, self._is_declared = visible, is_declared
        self.mentions = visible.mentions[:MAX_AMOUNTS]

    @cached_property
    def probabilities(self) -> dict[Mention, float]:
        """Each value once, where it is likeliest, the likeliest first."""
        judged = {each: probability(self.signs(each)) for each in self.mentions}
        by_value: dict[Decimal, Mention] = {}
        for each in sorted(judged, key=judged.__getitem__, reverse=True):
            by_value.setdefault(each.value, each)
        return {each: judged[each] for each in by_value.values()}

    def leader(self, margin: float) -> Mention | None:
        """The likeliest amount, if it leads every other value by so much."""
        first, second, *_ = *self.probabilities.values(), 0, 0
        return next(iter(self.probabilities), None) if first - second >= margin else None

    def signs(self, mention: Mention) -> set[str]:
        flags = self._own_flags(mention) | self._flags_among_others(mention)
        return {
            f"role {mention.role.value}",
            *(f"farther than {limit}" for limit in _DISTANCES if mention.distance > limit),
            *(f"over {limit} words" for limit in _WORD_COUNTS if mention.words > limit),
            *(f"over {limit} unknown words" for limit in _WORD_COUNTS if mention.unknown_words > limit),
            *(name for name, holds in flags.items() if holds),
        }

    def marks(self, mention: Mention) -> set[str]:
        return self.signs(mention) & _MARKS

    def _is_in_scripts(self, mention: Mention) -> bool:
        """Whether a script gives the amount under a key such as `price`."""
        number = f"{mention.value.normalize():f}"
        ends = re.compile(rf"{re.escape(number)}{'0*' if '.' in number else r'(?:[.]0+)?'}(?![\d.])")
        for count, found in enumerate(ends.finditer(self._scripts)):
            if _PRICE_KEY.search(self._scripts, max(found.start() - 24, 0), found.start()):
                return True
            if count == _MAX_SCRIPT_HITS:
                break
        return False

    def _own_flags(self, mention: Mention) -> dict[str, bool]:
        button, is_declared = self._visible.region.button_distance, self._is_declared
        to_button = None if button is None or mention.passage.before else button - mention.distance
        is_confirmed = is_declared is not None and is_declared(mention)
        return {
            "styled": mention.styled,
            "stressed": mention.stressed,
            "labelled": mention.is_labelled,
            "set apart": mention.is_set_apart,
            "no sign": not mention.amount.sign,
            "tax note": mention.tax is not None,
            "before the heading": mention.passage.before,
            "just before the button": to_button is not None and 0 < to_button <= 2 * NEAR_PRICE,
            "after the button": to_button is not None and to_button < 0,
            "in a label": mention.element.closest("label") is not None,
            "in a link": mention.element.closest("a") is not None,
            "in a list": mention.element.closest("li") is not None,
            "declared": is_confirmed,
            "another is declared": is_declared is not None and not is_confirmed,
            IN_SCRIPTS: mention.role != Role.ANOTHER and self._is_in_scripts(mention),
        }

    def _flags_among_others(self, mention: Mention) -> dict[str, bool]:
        visible, value = self._visible, mention.value
        others = [each for each in visible.prices if each.value != value]
        beside = [each for each in others if each.is_beside(mention) and each.prominence]
        return {
            "payable": mention in visible.prices,
            "the rules' choice": visible.best is not None and visible.best.value == value,
            "the only payable": mention in visible.prices and not others,
            "one of many": len({each.value for each in others}) >= 3,
            "repeated": sum(each.value == value for each in visible.own) > 1,
            "a lower beside": any(may_be_reduction(value, each.value) for each in beside),
            "a higher beside": any(may_be_reduction(each.value, value) for each in beside),
            "far below another": any(each.value > value * 4 for each in others if each.styled),
            "has a former price": any(may_be_reduction(m.value, value) for m in visible.list_prices(mention)),
        }

    @cached_property
    def _scripts(self) -> str:
        """Markup is weighed as such, and is left out."""
        scripts = self._visible.region.page.scripts
        return "\n".join(each.text for kind in ("", "application/json") for each in scripts.get(kind, ()))
