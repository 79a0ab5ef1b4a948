import click

from sitefacts.api import Dataset
from sitefacts.cli.hits import group_option, show_answer, warn_if_behind
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit


@click.command("ask")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@group_option
@on_dataset
def command(dataset: Dataset, words: tuple[str, ...], groups: list[str], as_json: bool) -> None:
    """Answer from the dataset's passages, with a quote for each claim, or say "unknown".

    \b
    sitefacts ask "How long do I have to return an order?"
    """
    answer = dataset.ask(" ".join(words), groups=groups)
    warn_if_behind(dataset)
    if as_json:
        return emit([answer])
    return show_answer(answer)
