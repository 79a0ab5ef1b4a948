import click

from sitefacts.api import Dataset, needs_extra
from sitefacts.cli.hits import group_option
from sitefacts.cli.options import on_dataset


@click.command("mcp")
@group_option
@on_dataset
def command(dataset: Dataset, groups: list[str], as_json: bool) -> None:
    """Let an agent search and read the dataset: a read-only MCP server on standard input and output.

    \b
    sitefacts mcp --store /srv/sitefacts-data --group support
    """
    from sitefacts.api.view import View

    with needs_extra("mcp"):
        from sitefacts.mcp.server import build_server

    build_server(View(dataset, groups)).run()
