"""What `search` and `ask` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sitefacts.api import Dataset
from sitefacts.api.display import plain_text
from sitefacts.cli.options import suggestion
from sitefacts.cli.output import cell, say, shortened, warn

if TYPE_CHECKING:
    from sitefacts.api.results import Answer, Cited, Hit

_REASONS = {
    "nothing_found": "there is no passage that you may see",
    "weak_evidence": "no passage is close enough to the question",
    "code_not_found": "the passages are about other codes than the one that you named",
    "not_in_passages": "the model found no answer in the passages",
    "no_quote_found": "no claim had a quote that was found",
    "model_reply_invalid": "the model did not reply with claims",
}


group_option = click.option(
    "--group",
    "--groups",
    "groups",
    metavar="NAME",
    multiple=True,
    callback=lambda _, __, given: [name.strip() for names in given for name in names.split("|")],
    help="Also see this group's documents. May be repeated.",
)


def show_hits(hits: list[Hit]) -> None:
    if not hits:
        warn("Nothing was found.")
    for number, hit in enumerate(hits, 1):
        say(f"[{number}] {_citation(hit)}\n    {shortened(plain_text(hit.text), 1000)}\n")


def show_answer(answer: Answer) -> None:
    if answer.reason:
        say(f"unknown: {_REASONS[answer.reason]}.")
    for number, claim in enumerate(answer.claims, 1):
        quote = f': "{cell(claim.quote)}"' if answer.method == "model" else ""
        say(f"{cell(claim.text)}\n[{number}] {_citation(claim)}\n    {claim.check}{quote}\n")
    for dropped in answer.dropped:
        warn(f"Dropped ({dropped.reason}): {shortened(dropped.text, 200)}")


def _citation(cited: Cited) -> str:
    names = " > ".join(dict.fromkeys(filter(None, (cited.title, *cited.heading.split(" > ")))))
    page = "" if cited.page is None else f", page {cited.page}"
    freshness = f"{'stale, ' if cited.stale else ''}retrieved {cited.retrieved_at[:10]}"
    return f"{cell(names)}{page} ({freshness})\n    {cell(cited.url)}"


def warn_if_behind(dataset: Dataset) -> None:
    if dataset.index_state().behind:
        warn(f"Some changes are not indexed yet. If no run is under way, start one: {suggestion('run')}")
