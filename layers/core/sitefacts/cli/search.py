import click

from sitefacts.api import Dataset
from sitefacts.cli.hits import group_option, show_hits, warn_of_gaps, where_option
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit


@click.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", default=10, show_default=True, help="The most passages to show.")
@where_option
@group_option
@on_dataset
def command(
    dataset: Dataset,
    words: tuple[str, ...],
    limit: int,
    where: dict[str, list[str]],
    groups: list[str],
    as_json: bool,
) -> None:
    """Find passages by meaning and by their exact words, each with where it is from.

    \b
    sitefacts search "maximum torque"
    sitefacts search E-4012 --group engineering --limit 3
    sitefacts search warranty --where supplier=acme --where year=2026 --where year=2027
    """
    hits = dataset.search(" ".join(words), limit=limit, groups=groups, where=where)
    warn_of_gaps(dataset, where, groups)
    if as_json:
        return emit(hits)
    return show_hits(hits)
