"""The choices in the product's form: which is selected, and what each is called and costs."""

from functools import cached_property

from turbohtml import Axis, Element

from sitefacts.extraction.product.cards import is_elsewhere
from sitefacts.extraction.product.claims import TEXT, Claim, Offer
from sitefacts.extraction.product.mentions import shown_amount
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.shop_words import PLACEHOLDERS
from sitefacts.html.text import text_prefix
from sitefacts.values.money import find_amounts

MAX_OPTIONS = 200


class Options:
    def __init__(self, region: Region, locale: str | None) -> None:
        self._region, self._locale = region, locale

    @cached_property
    def selected_values(self) -> list[set[str]]:
        """For each control that the form would submit, the codes that it carries."""
        return [
            {value.lower() for name in ("value", "data-sku") if (value := control.attr(name))}
            for control in self._controls(
                "option[selected], input[checked], input[name=id]:not([type=radio])"
            )
        ]

    @cached_property
    def offers(self) -> list[Offer]:
        options = [(each, each) for each in self._controls("option")]
        radios = [(each, label) for each in self._controls("input[type=radio]") if (label := _label_of(each))]
        return [offer for control, label in options + radios if (offer := self._offer(control, label))]

    def awaits_choice(self) -> bool:
        """Whether a menu still shows "Choose a size"."""
        shown = (
            menu.select_one("option[selected]") or menu.select_one("option")
            for menu in self._controls("select")
        )
        return any(option and PLACEHOLDERS.labels(text_prefix(option, 60)) for option in shown)

    def is_selected(self, offer: Offer) -> bool:
        """Whether the page shows this option: it is marked, or is the first of a list where none is."""
        element = offer.claims["variant"].element
        if element.tag != "option":
            return any(offer.key.lower() in values for values in self.selected_values)
        menu = element.closest("select") or element
        return element == (menu.select_one("option[selected]") or menu.select_one("option") or element)

    def _offer(self, control: Element, label: Element) -> Offer | None:
        text = text_prefix(label, 200)
        prices = [amount for amount in find_amounts(text, self._locale) if amount.sign]
        name = (text[: prices[0].start] if prices else text).strip(" -–—:(+|")
        if not name:
            return None
        claims = {"variant": Claim(name, TEXT, label, name)}
        is_surcharge = bool(prices) and text[: prices[0].start].rstrip().endswith("+")
        if len(prices) == 1 and not is_surcharge and prices[0].value > 0:
            claims["price"] = shown_amount(prices[0], label)
        return Offer(claims, key=control.attr("value") or "")

    def _controls(self, selector: str) -> list[Element]:
        region = self._region
        controls = region.container.select(selector)[:MAX_OPTIONS]
        return [
            control
            for control in controls
            if not any(map(is_elsewhere, region.branch(control))) and not region.is_about_another(control)
        ]


def _label_of(radio: Element) -> Element | None:
    beside = radio.find(axis=Axis.NEXT_SIBLINGS)
    return radio.closest("label") or (beside if beside and beside.tag == "label" else None)
