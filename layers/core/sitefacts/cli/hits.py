"""What `search` and `ask` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sitefacts.api import Dataset
from sitefacts.api.display import WHY_UNKNOWN, plain_text
from sitefacts.cli.options import suggestion
from sitefacts.cli.output import cell, say, shortened, warn

if TYPE_CHECKING:
    from sitefacts.api.results import Answer, Cited, Hit


group_option = click.option(
    "--group",
    "--groups",
    "groups",
    metavar="NAME",
    multiple=True,
    callback=lambda _, __, given: [name.strip() for names in given for name in names.split("|")],
    help="Also see this group's documents. May be repeated.",
)


def _where(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for each in given:
        name, _, value = (part.strip() for part in each.partition("="))
        if not (name and value):
            raise click.BadParameter(f"write it as LABEL=VALUE, such as supplier=acme, not {each!r}.")
        where.setdefault(name, []).append(value)
    return where


where_option = click.option(
    "--where",
    metavar="LABEL=VALUE",
    multiple=True,
    callback=_where,
    help="Only sources with this label. Repeat it: other labels narrow, other values widen.",
)


def show_hits(hits: list[Hit]) -> None:
    if not hits:
        warn("Nothing was found.")
    for number, hit in enumerate(hits, 1):
        say(f"[{number}] {_citation(hit)}\n    {shortened(plain_text(hit.text), 1000)}\n")


def show_answer(answer: Answer) -> None:
    if answer.reason:
        say(f"unknown: {WHY_UNKNOWN[answer.reason]}.")
    if answer.status == "closest_passages":
        say("The closest passages, which may not answer the question (no [model] is set):\n")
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


def warn_of_gaps(dataset: Dataset, where: dict[str, list[str]], groups: list[str]) -> None:
    for note in dataset.where_notes(where, groups=groups):
        warn(note)
    if dataset.index_state().behind:
        warn(f"Some changes are not indexed yet. If no run is under way, start one: {suggestion('run')}")
