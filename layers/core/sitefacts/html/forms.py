"""A page's form, filled in as a browser would send it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from turbohtml import Element

from sitefacts.html.page import Page

_CONTROLS = "input, select, textarea"
_BUTTONS = "button:not([type]), button[type=submit i], input[type=submit i]"


class Form(NamedTuple):
    action: str | None  # None where it leads to no web address
    entries: list[tuple[str, str]]
    is_post: bool
    is_multipart: bool
    has_handler: bool  # a script runs when it is sent

    @property
    def is_ordinary(self) -> bool:
        return self.is_post and self.action is not None


def fill_form(page: Page, values: dict[str, str]) -> Form | None:
    """The form that has these fields, by name or id, with its other fields as it gives them."""
    forms = [form for form in page.document.select("form") if _names(form, values) is not None]
    if not forms:
        return None
    form = min(forms, key=lambda each: _unlike_a_sign_in(page, each))
    names = _names(form, values) or {}
    filled = {names[key]: value for key, value in values.items()}
    entries = [(name, value) for name, value in form.form_data() if name not in filled]
    entries += filled.items()
    # Enter presses the first button.
    button = form.select_one(_BUTTONS)
    if button and (name := button.attr("name")) and name not in filled:
        entries.append((name, button.attr("value") or ""))

    def setting(name: str) -> str:
        return ((button.attr(f"form{name}") if button else None) or form.attr(name) or "").strip()

    action = page.resolve(setting("action"))
    return Form(
        action if action and action.lower().startswith(("http://", "https://")) else None,
        entries,
        is_post=setting("method").lower() == "post",
        is_multipart=setting("enctype").lower() == "multipart/form-data",
        has_handler=bool(form.attr("onsubmit") or (button and button.attr("onclick"))),
    )


def place_of_form(forms: Sequence[Page], keys: Collection[str]) -> int | None:
    """Which to fill in, where each form of a browser's page is given as a page of its own."""
    ranks = {
        place: _unlike_a_sign_in(page, form)
        for place, page in enumerate(forms)
        if (form := page.document.select_one("form")) and not absent_fields(page, keys)
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def absent_fields(page: Page, keys: Collection[str]) -> list[str]:
    """Those that name no field anywhere on the page."""
    present = {each.attr(name) for each in page.document.select(_CONTROLS) for name in ("name", "id")}
    return [key for key in keys if key not in present]


def _names(form: Element, keys: Collection[str]) -> dict[str, str] | None:
    """The name under which each key's field is sent, if the form has them all."""
    named = [(each, name) for each in form.select(f"{_CONTROLS}, button") if (name := each.attr("name"))]
    known = {each.attr("id"): name for each, name in named} | {name: name for _, name in named}
    return {key: known[key] for key in keys} if all(key in known for key in keys) else None


def _unlike_a_sign_in(page: Page, form: Element) -> tuple[bool, bool, int, bool]:
    """A form for registering has the same fields, and asks for more."""
    asked = form.select("input:not([type=hidden i], [type=checkbox i], [type=submit i]), select, textarea")
    is_for_registering = form.select_one("[autocomplete=new-password]") is not None
    is_sure = form.select_one("[autocomplete=current-password]") is not None
    target = " ".join(form.attr(name) or "" for name in ("action", "id", "name", "class")).lower()
    is_for_registering |= any(word in target for word in ("regist", "signup", "sign-up", "sign_up", "create"))
    return not is_sure, is_for_registering, len(asked), not page.visibility.shows(form)
