from __future__ import annotations

import shlex
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitefacts.api import Dataset, SitefactsError
from sitefacts.api.adding import can_search
from sitefacts.cli.add import show_plan
from sitefacts.cli.hits import show_answer, show_hits
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, say, table, warn
from sitefacts.cli.summary import describe_outcomes
from sitefacts.demo import library, lists, practice, shop
from sitefacts.demo.server import Answer, serving
from sitefacts.demo.stage import ID_PREFIX, Stage

if TYPE_CHECKING:
    from sitefacts.api.results import RunSummary

DEMO_STORE = "sitefacts-demo"

_TO_TRY = ("status", "explain demo:valve", "history demo:gauge", "changes", "review list", "export")
_SECOND_DAY = """
2. A refresh. The valve is on sale and the gauge has sold out.
   The pump's page fails, and the hose's is a bot challenge."""
_MORAL = """
Each id still has one record, and each accepted page added to its history. The gauge's price is
null, not zero. The pump and the hose keep their last good record, labelled stale."""


@click.command("demo")
@click.option("--serve", is_flag=True, help="Only serve the practice shop of the tutorials, until Ctrl-C.")
@click.option("--day", type=click.IntRange(1, 2), help="With --serve: the shop on this day.  [default: 1]")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"With --serve. 0 takes any free one.  [default: {practice.PORT}]",
)
@on_dataset
def command(dataset: Dataset, serve: bool, day: int | None, port: int | None, as_json: bool) -> None:
    """Take a small shop on loopback through a first run and a refresh.

    The store is left in ./sitefacts-demo, unless you give --store. With --serve, you type the commands
    yourself, in another terminal.

    \b
    sitefacts demo
    sitefacts demo --serve --day 2
    """
    if serve:
        _serve(day or 1, practice.PORT if port is None else port, as_json)
    elif day is not None or port is not None:
        raise click.UsageError("--day and --port go with --serve.")
    else:
        _tour(dataset, as_json)


def _serve(day: int, port: int, as_json: bool) -> None:
    pages: dict[str, Answer] = {}
    with suppress(KeyboardInterrupt), serving(pages, port, on_post=_show_alert) as address:
        pages |= practice.pages(address, day)
        if as_json:
            emit([{"url": f"{address}/"}])
        else:
            say(f"The practice shop is at {address}/, on day {day}.")
        warn("Ctrl-C stops it.")
        while True:
            time.sleep(3600)


def _show_alert(body: bytes) -> None:
    warn(f"An alert has arrived: {body.decode(errors='replace')}")


def _tour(dataset: Dataset, as_json: bool) -> None:
    given = click.get_current_context().params
    if given["stack"]:
        raise click.UsageError("The demo's shop is on this machine, where a stack cannot reach it.")
    folder = given["store"] or DEMO_STORE
    with tempfile.TemporaryDirectory() as scratch:
        stage = Stage(Path(folder), Path(scratch))
        _visit_shop(stage, dataset.name, as_json)
        if as_json:
            return
        ideas = [(dataset.name, words) for words in _TO_TRY]
        _add_lists(stage, name := f"{dataset.name[:50]}-lists")
        ideas.append((name, "export --format csv"))
        if _search_library(stage, name := f"{dataset.name[:50]}-help"):
            ideas.append((name, "search E-4012"))
    say("\nThe store is left for you to try:")
    for name, words in ideas:
        place = ["--store", folder, *(["--dataset", name] if name != "default" else [])]
        say(f"  sitefacts {words} {shlex.join(place)}")


def _visit_shop(stage: Stage, name: str, as_json: bool) -> None:
    dataset, pages = stage.dataset(name), shop.first_day()
    with serving(pages) as address:
        urls = {slug: f"{address}/products/{slug}" for slug in shop.PRODUCTS}
        _show(f"1. A first run on the shop at {address}.", stage.observe(dataset, urls), dataset, as_json)
        pages |= shop.second_day()
        _show(_SECOND_DAY, stage.observe(dataset, urls), dataset, as_json)
    if not as_json:
        say(_MORAL)


def _show(heading: str, summary: RunSummary, dataset: Dataset, as_json: bool) -> None:
    if as_json:
        return emit([summary.model_dump(exclude_none=True)])
    say(f"{heading}\n   {describe_outcomes(summary.outcomes, summary.new)}\n")
    rows = [("id", "status", "price", "availability", "observations", "reason")]
    for record in dataset.records():
        data, seen = record["data"] or {}, str(len(dataset.history(record["id"])))
        price = f"{data['price']} {data['currency']}" if data.get("price") else "null"
        rows.append(
            (
                record["id"],
                record["status"],
                price,
                data.get("availability", ""),
                seen,
                record["reason"] or "",
            )
        )
    return table(rows, indent=3)


def _add_lists(stage: Stage, name: str) -> None:
    dataset = stage.dataset(name)
    say("\n3. `sitefacts add` works out what an address is. A list gives many records for few requests.\n")
    with serving(lists.pages()) as address:
        for list_id, path in lists.PATHS.items():
            plan = dataset.plan(address + path, id=ID_PREFIX + list_id)
            show_plan(plan, in_full=True)
            summary = dataset.add(plan)
            say(f"  Added: {describe_outcomes(summary.outcomes, summary.new)}.")


def _search_library(stage: Stage, name: str) -> bool:
    if not can_search():
        say('\nWith the search extra (pip install ".[search]") the demo also searches help pages and a PDF.')
        return False
    say(f"\n4. The shop's help pages and a PDF manual, searched for: {library.QUERY}\n")
    try:
        dataset = library.build(stage, name)
    except SitefactsError as error:  # the model is downloaded on first use, and the rest needs no network
        say(f"This part has to be left out. {error}")
        return False
    show_hits(dataset.search(library.QUERY, limit=1))
    for question in library.QUESTIONS:
        say(f"Asked: {question}")
        show_answer(dataset.ask(question))
    return True
