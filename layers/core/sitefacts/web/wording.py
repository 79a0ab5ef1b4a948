"""Reason codes and site rules in plain words."""

import re

# A code that is not here reads well enough with spaces.
_REASONS = {
    "evidence_mismatch": "The page and its markup disagree",
    "suspicious_change": "A change that is hard to believe",
    "price_missing": "No price was found",
    "price_moved": "The price is not in its usual place",
    "prices_collapsed": "Different prices have become the same",
    "challenge_page": "The site asked for a human check",
    "access_denied": "The site refused access",
    "not_found": "The page is gone",
    "soft_404": "The page says that it is gone",
    "removal_wave": "Many pages are gone at once",
    "server_error": "The site had an error",
    "http_error": "The site sent no page",
    "rate_limited": "The site asked to slow down",
    "robots_denied": "robots.txt forbids the page",
    "robots_unavailable": "robots.txt could not be read",
    "address_forbidden": "A private address",
    "host_unavailable": "The site is down",
    "dns_failed": "The site's name was not found",
    "tls_failed": "No secure connection",
    "truncated_body": "The page was cut short",
    "retrieval_empty": "The page is empty",
    "needs_javascript": "The page needs a browser",
    "schema_invalid": "The values do not fit the schema",
    "ambiguous_column": "Unclear which column to read",
    "duplicate_key": "Listed twice with different values",
    "list_shrank": "The list has lost many items",
    "list_collapsed": "The list's different prices have become the same",
    "list_incomplete": "The list was not read whole",
}
_METHODS = {"text": "what the page shows", "state": "the data of the page's scripts"}
_RANK = re.compile(r"(\d+) of (\d+)")
_ROLE = re.compile(r"[a-z_]+")
_NAME = re.compile(r"[.#]([\w-]+)")  # a class or an id


def reason(code: str | None) -> str:
    return _REASONS.get(code or "") or (code or "").replace("_", " ").capitalize()


def rule(name: str, setting: str) -> str:
    """What a remembered rule does, as a sentence."""
    kind, _, field = name.partition(".")
    if kind == "trust":
        source = _METHODS.get(setting, f"the page's {setting} markup")
        return f"Where a page disagrees with itself, take the {field.replace('_', ' ')} from {source}."
    if kind == "price_at":
        return _place(setting)
    if kind == "locale":
        return f"Read numbers as the locale {setting} writes them."
    return f"Take prices to be in {setting}." if kind == "currency" else f"Set {name} to {setting}."


def _place(place: str) -> str:
    """A place is a selector, which a role and a rank may follow in brackets."""
    selector, _, remarks = place.partition(" (")
    rank, role, names = _RANK.search(remarks), _ROLE.match(remarks), _NAME.findall(selector)
    amount = f"{role[0].replace('_', ' ')} amount" if role else "amount"
    which = f"{amount} {rank[1]} of {rank[2]}" if rank else f"the {amount}"
    where = f"in the part that the site calls “{names[-1]}”" if names else f"at {selector}"
    return f"On each page that has it, the price is {which} {where}."
