import json
import sys
from typing import Any

import click

from sitefacts.api import Dataset
from sitefacts.api.display import spelled_attempt, spelled_basis
from sitefacts.cli.fields import show_candidates, show_fields
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, say, table
from sitefacts.cli.summary import describe_list


@click.command("explain")
@click.argument("source_id", metavar="ID")
@on_dataset
def command(dataset: Dataset, source_id: str, as_json: bool) -> None:
    """Show each value beside its evidence, checked again against the stored page, and recent attempts.

    \b
    sitefacts explain supplier-a:valve-22
    """
    account = dataset.explain(source_id)
    if as_json:
        emit([account])
    else:
        _show(account)
    audit = account["audit"]
    if audit and not (audit["page_intact"] and audit["extractor"] and all(audit["evidence_found"].values())):
        sys.exit(NOT_WHOLE)


def _show(account: dict[str, Any]) -> None:
    say(f"{account['id']}  {account['url']}")
    say(f"Status: {account['status']}" + (f" ({account['reason']})" if account["reason"] else ""))
    if list_id := account.get("listed_by"):
        say(f"Listed by: {list_id}")
    if listed := account.get("list"):
        say(f"List: {describe_list(listed)}")
    if account["data"]:
        _show_record(account)
    if held := account["held"]:
        say(f"\nHeld for review as {held['reason']}. {held['detail'] or ''}")
        show_fields(held["best"]["data"], held["best"]["evidence"])
        show_candidates(held.get("candidates", {}))
    say("\nRecent attempts:")
    table(
        [
            (
                each["started_at"][:19],
                spelled_attempt(each),
                each["http_status"],
                each["reason"],
                each["detail"] or "",
            )
            for each in account["attempts"]
        ],
        indent=2,
    )


def _show_record(account: dict[str, Any]) -> None:
    audit, provenance = account["audit"], account["provenance"]
    check = account["quality"]["evidence_check"] or "text only"
    say(f"\nRecord of {provenance['retrieved_at'][:19]} ({check}):")
    show_fields(account["data"], account["evidence"], audit["evidence_found"])
    if last := account["last_known_price"]:
        say(f"  Last known price: {last['price']} {spelled_basis(last)} on {last['retrieved_at'][:10]}")
    say("\nMade from:")
    table(
        [
            (
                "stored page",
                suggestion("page", account["id"])
                if audit["page_intact"]
                else f"{audit['page']}  MISSING OR DAMAGED",
            ),
            (
                "versions",
                f"schema {provenance['schema_version']}, extractor {provenance['extractor_version']}",
            ),
            *_extractor_lines(audit["extractor"]),
        ],
        indent=2,
    )


def _extractor_lines(made: dict[str, Any] | None) -> list[tuple[str, str]]:
    if made is None:
        return [("extractor", "Its account is MISSING OR DAMAGED, so the evidence could not be checked.")]
    told = {
        key: made[key] for key in made if key not in ("recipe", "version", "schema_version") and made[key]
    }
    if isinstance(made["recipe"]["record_schema"], str):
        told["schema"] = made["recipe"]["record_schema"]  # a built-in one, which --json spells out
    return [(key, json.dumps(value, ensure_ascii=False)) for key, value in told.items()]
