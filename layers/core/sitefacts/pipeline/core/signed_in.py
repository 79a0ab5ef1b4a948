"""Whether a page is one that a signed-in visitor is shown."""

from sitefacts.html.page import Page
from sitefacts.lists.formats import format_of

LOGIN_REQUIRED = "login_required"


def shows_sign_in(page: Page, selector: str) -> bool | None:
    """None for a feed or a file, which no selector can match."""
    if format_of(page) != "web page":
        return None
    return page.document.select_one(selector) is not None


def not_signed_in(selector: str) -> str:
    return f"Nothing on the page matches signed_in ({selector}), so it may be what the public sees."
