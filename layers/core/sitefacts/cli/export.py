import sys

import click

from sitefacts.api import Dataset
from sitefacts.api.exports import FORMATS, Rows
from sitefacts.cli.options import on_dataset


@click.command("export")
@click.option("--format", "chosen", type=click.Choice(FORMATS), help="[default: by extension, or jsonl]")
@click.option("--output", metavar="PATH", default="-", help="A file or s3://BUCKET/KEY.  [default: stdout]")
@click.option("--observations", is_flag=True, help="One row for each observation, instead of each source.")
@click.option("--as-of", metavar="TIME", help="As things stood at this time (UTC).")
@click.option("--chunks", is_flag=True, help="The search index's passages, each with its groups.")
@click.option("--documents", is_flag=True, help="Each document's Markdown, which passages' offsets refer to.")
@click.option(
    "--group", "groups", metavar="NAME", multiple=True, help="Only the text that this group may find."
)
@click.option("--vectors", is_flag=True, help="With --chunks: give each passage its vector.")
@on_dataset
def command(
    dataset: Dataset,
    chosen: str | None,
    output: str,
    observations: bool,
    as_of: str | None,
    chunks: bool,
    documents: bool,
    groups: tuple[str, ...],
    vectors: bool,
    as_json: bool,
) -> None:
    """Write one row for each source, accepted or not.

    \b
    sitefacts export --output records.csv
    sitefacts export --observations --output s3://warehouse/prices.parquet
    """
    flags: dict[Rows, bool] = {"observations": observations, "chunks": chunks, "documents": documents}
    rows, *others = [name for name, is_given in flags.items() if is_given] or ["records"]
    if others:
        raise click.UsageError(f"Give --{rows} or --{others[0]}, not both.")
    if chosen == "parquet" and output == "-" and sys.stdout.isatty():
        raise click.UsageError("Parquet is not text. Give --output, or redirect it.")
    target = sys.stdout.buffer if output == "-" else output
    dataset.export(target, format=chosen, rows=rows, as_of=as_of, groups=groups or None, vectors=vectors)
    sys.stdout.buffer.flush()  # here, where a closed pipe ends the command quietly
