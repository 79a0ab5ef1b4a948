"""Why a product's page has no price. Without a reason that it states, the page has not been read."""

from itertools import islice, pairwise

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.product.claims import Claim, Draft
from sitefacts.extraction.product.mentions import class_labels
from sitefacts.extraction.product.price_words import ALERTS, ON_REQUEST, PRICES, SIGN_IN
from sitefacts.extraction.product.region import NEAR_HEADING, Line, Region
from sitefacts.extraction.product.stock import UNAVAILABLE
from sitefacts.html.text import text_prefix

PRICE_MISSING = "price_missing"
LOGIN_REQUIRED = "login_required"
NEEDS_JAVASCRIPT = "needs_javascript"
WITHOUT_PRICE = (PRICE_MISSING, LOGIN_REQUIRED, NEEDS_JAVASCRIPT)

_NODES_AT_PRICE = 40
_AT_PRICE = 300  # characters from the heading, within which a notice stands in for the price


def notice_of(line: Line) -> str | None:
    """Whether a line says "sign in to see prices" or "price on request"."""
    if PRICES.search(line.text) and SIGN_IN.search(line.text) and not ALERTS.search(line.text):
        return LOGIN_REQUIRED
    return "on_request" if ON_REQUEST.find(line.words) else None


def price_notice(region: Region, reach: int = _AT_PRICE) -> Claim | None:
    """Such a line by the heading. A price that a sign-in would show is not on request."""
    lines = [line for line in region.lines if line.distance < reach]
    lines += [
        replace(label, text=f"{label.text}\n{value.text}", words=label.words + value.words)
        for label, value in pairwise(lines)
        if len(label.words) == 1 and label.passage is value.passage and PRICES.search(label.text)
        if ON_REQUEST.find(label.words + value.words)  # "Price" above "on request"
    ]
    said = [line.claim(notice) for line in lines if (notice := notice_of(line))]
    return min(said, key=lambda claim: claim.value != LOGIN_REQUIRED, default=None)


def says_price_is_on_request(region: Region) -> bool:
    notice = price_notice(region)
    return notice is not None and _is_in_place_of_price(notice)


def _is_in_place_of_price(notice: Claim) -> bool:
    """Unlike "Request a quote" or "Sign in for trade prices", which shops put beside a price too."""
    return "on_request" in ON_REQUEST.labels(notice.quote)


def explain_no_price(draft: Draft, region: Region) -> None:
    """Fill `no_price` or raise a doubt, unless there is a price or a doubt about it."""
    if "price" in draft.fields or draft.doubts:
        return
    if low := draft.fields.get("price_low"):
        draft.fill("no_price", [replace(low[0], value="range")])
        return
    notice, is_gone = price_notice(region), draft.value("availability") in UNAVAILABLE
    notice = notice or (None if is_gone else price_notice(region, NEAR_HEADING))
    if notice and notice.value == LOGIN_REQUIRED:
        draft.doubts.append(Doubt(LOGIN_REQUIRED, f'The page says "{notice.quote}" in place of a price.'))
    elif notice and not _only_invites(notice, region):
        draft.fill("no_price", [notice])
    elif is_gone:
        draft.fill("no_price", [replace(claim, value="sold_out") for claim in draft.fields["availability"]])
    else:
        draft.doubts.append(Doubt(PRICE_MISSING, "The page shows no price, and does not say why."))


def has_empty_price_box(region: Region) -> bool:
    return _empty_price_box(region) is not None


def _only_invites(notice: Claim, region: Region) -> bool:
    """Whether it is "Request a quote", on a page that keeps another place for a price."""
    box = None if _is_in_place_of_price(notice) else _empty_price_box(region)
    return box is not None and not ON_REQUEST.labels(text_prefix(box, 100))


def _empty_price_box(region: Region) -> Element | None:
    """The box after the heading that is named for the price, if it shows no number."""
    after = islice(region.heading.following, _NODES_AT_PRICE) if region.heading else ()
    boxes = (node for node in after if isinstance(node, Element) and node.tag not in ("a", "script"))
    box = next((each for each in boxes if "price" in class_labels(each)), None)
    return None if box is None or any(map(str.isdecimal, text_prefix(box, 100))) else box


def waiting_for_scripts(draft: Draft, region: Region) -> list[Doubt]:
    """For a page with no amount that could be its price: the doubt, if scripts may yet bring one."""
    if not draft.doubts or draft.doubts[0].reason not in (PRICE_MISSING, "ambiguous_price"):
        return []
    scripts = region.page.document.select("script")
    if not any("json" not in (script.attr("type") or "") for script in scripts):
        return []
    return [Doubt(NEEDS_JAVASCRIPT, "The page shows no price until its scripts run.")]
