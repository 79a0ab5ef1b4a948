import click

from sitefacts.api import Dataset
from sitefacts.cli.hits import group_option, show_answer, warn_of_gaps, where_option
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit


@click.command("ask")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@where_option
@group_option
@on_dataset
def command(
    dataset: Dataset, words: tuple[str, ...], where: dict[str, list[str]], groups: list[str], as_json: bool
) -> None:
    """Answer from the dataset's passages, with a quote for each claim, or say "unknown".

    With no [model] in the settings it does not answer, but shows the closest passages.

    \b
    sitefacts ask "How long do I have to return an order?"
    """
    answer = dataset.ask(" ".join(words), groups=groups, where=where)
    warn_of_gaps(dataset, where, groups)
    if as_json:
        return emit([answer])
    return show_answer(answer)
