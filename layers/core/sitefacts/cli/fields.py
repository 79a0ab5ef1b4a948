"""Values beside their evidence, as text."""

from typing import Any

from sitefacts.api.display import INFERRED
from sitefacts.cli.output import say, shortened, table

_OF_A_PRODUCT = ("name", "variant", "price", "currency", "price_quantity", "tax", "no_price")
_MOST_FIELDS = 5  # of a schema of one's own


def shown_fields(records: list[dict[str, Any]]) -> list[str]:
    """The few columns for a table of records."""
    names = _OF_A_PRODUCT if set(_OF_A_PRODUCT) <= set(records[0]) else list(records[0])[:_MOST_FIELDS]
    return [name for name in names if any(data.get(name) is not None for data in records)]


def show_fields(data: dict[str, Any], evidence: dict[str, Any], found: dict[str, bool] | None = None) -> None:
    """With `found`, say for each field whether its evidence is still on the stored page."""
    rows: list[tuple[object, ...]] = []
    unknown = [field for field, value in data.items() if value is None and not evidence.get(field)]
    for field, value in data.items():
        if field in unknown:
            continue
        check = "" if found is None or field not in found else "found" if found[field] else "NOT FOUND"
        if check == "found" and any(each["method"] == INFERRED for each in evidence.get(field, ())):
            check = INFERRED
        lead: tuple[object, ...] = (field, shortened(value, 40), check)
        for each in evidence.get(field) or [None]:
            rows.append((*lead, _quoted(each) if each else ""))
            lead = ("", "", "")
    table(rows, indent=2)
    if unknown:
        say(f"  Unknown: {', '.join(unknown)}")


def show_candidates(candidates: dict[str, Any]) -> None:
    for field, rivals in candidates.items():
        say(f"Candidates for {field}:")
        table(
            [
                (shortened(rival["value"]), rival["role"], "; ".join(map(_quoted, rival["evidence"])))
                for rival in rivals
            ],
            indent=2,
        )


def _quoted(evidence: dict[str, str]) -> str:
    if evidence["method"] == INFERRED:
        grounds = f'"{shortened(evidence["quote"])}" at {shortened(evidence["locator"])}'
        return f"inferred by a model from {grounds if evidence['quote'] else 'the page as a whole'}"
    return f'{evidence["method"]}: "{shortened(evidence["quote"])}" at {shortened(evidence["locator"])}'
